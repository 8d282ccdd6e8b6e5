"""A client's own record of what it asked for and was told, to hold a daemon to afterwards."""

import collections
import contextlib
import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import SimpleNamespace

import api
import grpc
from harness import TIMEOUT, pb, wait_until
from harness.calls import MIB, stream

# `relay` is not pure, so it is marked as running on disk before it runs, unlike the built-in kinds.
CONFIG = "kinds: {relay: {pool: io, command: [cat]}}"


@dataclass
class Entry:
    spec: pb.JobSpec
    # What must become of it. The output is a function so that large ones are not kept.
    state: int = pb.JOB_STATE_SUCCEEDED
    output: object = None
    large_input: object = None
    parent: "Entry | None" = None
    # Whether the client stays for the result.
    wait: bool = False

    # What the daemon has said, and when it first reported the end.
    id: str = ""
    final_state: int = 0
    told_at_ns: int = 0

    def note(self, reply, asked_at_ns=None):
        """Takes a Job or an Outcome. One that need not be final comes with when it was asked."""
        assert self.id in ("", reply.id), f"{self.spec.request_id} was job {self.id}, then {reply}"
        self.id = reply.id
        # Two clients may have the same entry, and the one that asked first may hear last.
        if asked_at_ns and asked_at_ns < self.told_at_ns and reply.state < pb.JOB_STATE_SUCCEEDED:
            return
        if self.final_state:
            assert reply.state == self.final_state, f"a final state changed: {reply}"
        elif reply.state >= pb.JOB_STATE_SUCCEEDED:
            self.told_at_ns, self.final_state = time.time_ns(), reply.state


class Ledger:
    """A task is a list of entries that are sent together. One that a fault cuts off is taken up
    again later with the same request ids, so in the end each entry is exactly one job."""

    def __init__(self, daemon):
        self.d = daemon
        self.entries = []
        self._unsettled = collections.deque()
        self._numbers = itertools.count()
        # Each way to make a task, and how often.
        self._mix = {
            self.small: 10,
            self.many: 4,
            self.crowd: 4,
            self.command: 4,
            self.batch: 3,
            self.dependant: 4,
            self.cancelled: 2,
            self.timed_out: 1,
            self.repeated: 3,
            self.large: 0.5,
        }

    # The tasks.

    def small(self, rng, kind="echo", sizes=(0, 32, 32, 5000)):
        data = rng.randbytes(rng.choice(sizes))
        return [self._add(rng, {"kind": kind, "input": data}, output=lambda: data)]

    def many(self, rng):
        return [entry for _ in range(rng.randint(2, 20)) for entry in self.small(rng)]

    def crowd(self, rng):
        """Alike and tiny, so they get a head start and go to the daybook."""
        return [self.small(rng, sizes=[32])[0] for _ in range(rng.randint(8, 40))]

    def command(self, rng):
        return self.small(rng, "relay")

    def large(self, rng):
        seed = rng.random()

        def data():
            return random.Random(seed).randbytes(MIB + 5000)

        return [self._add(rng, {"kind": "echo"}, large_input=data, output=data)]

    def batch(self, rng):
        kind, count = rng.choice([("echo", 300), ("relay", 6)])
        items = [rng.randbytes(rng.randrange(40)) for _ in range(count)]
        return [self._add(rng, {"kind": kind, "batch": {"items": items}}, output=lambda: items)]

    def cancelled(self, rng):
        return [self._add(rng, {"kind": "sleep", "input": b"1h"}, state=pb.JOB_STATE_CANCELLED)]

    def timed_out(self, rng):
        spec = {"kind": "sleep", "input": b"1h", "timeout": {"nanos": 20_000_000}}
        return [self._add(rng, spec, state=pb.JOB_STATE_TIMED_OUT)]

    def dependant(self, rng):
        parent = self._recent(rng)
        if not parent or parent.spec.HasField("batch"):
            return self.small(rng)
        succeeds = parent.state == pb.JOB_STATE_SUCCEEDED
        state = pb.JOB_STATE_SUCCEEDED if succeeds else pb.JOB_STATE_FAILED
        spec = {"kind": "echo", "input_from": [parent.id]}
        entry = self._add(rng, spec, state=state, output=parent.output, parent=parent)
        # The parent's cancel may be waiting behind this very task.
        entry.wait &= succeeds
        return [entry]

    def repeated(self, rng):
        entry = self._recent(rng)
        return [entry] if entry else self.small(rng)

    def _add(self, rng, spec, **expected):
        spec = pb.JobSpec(request_id=f"ledger-{next(self._numbers)}", **spec)
        entry = Entry(spec, wait=rng.random() < 0.5, **expected)
        self.entries.append(entry)
        return entry

    def _recent(self, rng):
        accepted = [entry for entry in self.entries[-50:] if entry.id]
        return rng.choice(accepted) if accepted else None

    # Sending them.

    def attempt(self, task, node=None):
        """Returns whether the task was carried through."""
        try:
            if self._send(task, node or self.d):
                return True
        except grpc.RpcError as error:
            if error.code() not in api.PASSING_FAULTS:
                raise
        self._unsettled.append(task)
        return False

    def _send(self, task, node):
        now = time.time_ns()
        if len(task) > 1:
            outcomes = stream(node.jobs, [entry.spec for entry in task], task[0].wait)
            for entry, outcome in zip(task, outcomes, strict=True):
                if not outcome.HasField("refusal"):
                    entry.note(outcome, now)
            return not any(outcome.HasField("refusal") for outcome in outcomes)
        [entry] = task
        if entry.large_input:
            entry.note(api.upload(node, entry.spec, entry.large_input()), now)
        else:
            entry.note(node.jobs.SubmitJob(pb.SubmitJobRequest(spec=entry.spec), TIMEOUT), now)
        if entry.state == pb.JOB_STATE_CANCELLED:
            entry.note(node.jobs.CancelJob(pb.CancelJobRequest(id=entry.id), TIMEOUT))
        elif entry.wait:
            entry.note(node.jobs.WaitJob(pb.WaitJobRequest(id=entry.id), TIMEOUT))
        return True

    def _work(self, address, rng, stop):
        # A channel of its own, which outlives the daemon and soon finds the next one.
        options = [("grpc.use_local_subchannel_pool", 1)]
        options += [(f"grpc.{bound}_reconnect_backoff_ms", 100) for bound in ("initial", "max")]
        with grpc.insecure_channel(address, options) as channel:
            node = SimpleNamespace(jobs=pb.JobsStub(channel))
            while not stop.is_set():
                try:
                    task = self._unsettled.popleft()
                except IndexError:
                    task = rng.choices(list(self._mix), list(self._mix.values()))[0](rng)
                if not self.attempt(task, node):
                    stop.wait(0.05)

    @contextlib.contextmanager
    def load(self, rng, nodes=None):
        """Keeps the daemon busy from four clients, or each of `nodes` from one."""
        nodes = nodes or [self.d] * 4
        stop = threading.Event()
        with ThreadPoolExecutor(len(nodes)) as pool:
            clients = [
                pool.submit(self._work, node.address, random.Random(rng.random()), stop)
                for node in nodes
            ]
            try:
                yield
            finally:
                stop.set()
        for client in clients:
            client.result()

    def run_each_task_once(self, rng):
        for make in self._mix:
            self.attempt(make(rng))
            self.settle()

    def settle(self):
        while self._unsettled:
            wait_until(lambda: self.attempt(self._unsettled.popleft()), "the daemon to recover")

    # Holding the daemon to them.

    def rewind(self, daemon, request_ids, time_ns):
        """Moves to a daemon restored from a backup, begun at that time, with those jobs in it."""
        self.d = daemon
        self.entries = [entry for entry in self.entries if entry.spec.request_id in request_ids]
        for entry in self.entries:
            if entry.told_at_ns >= time_ns:
                entry.final_state = entry.told_at_ns = 0
        self._unsettled = collections.deque([e] for e in self.entries if not e.final_state)

    def audit(self):
        """Returns how many jobs ended in each state."""
        self.settle()
        ended = collections.Counter()
        for entry in self.entries:
            # Raises for a job that is lost or stuck.
            job = self.d.wait_job(entry.id)
            assert job.request_id == entry.spec.request_id, f"job {entry.id} was replaced: {job}"
            entry.note(job)
            assert job.end_time.ToNanoseconds() <= entry.told_at_ns, f"it ended twice: {job}"
            if not self._was_blamed_for_crashes(entry, job):
                assert job.state == entry.state, job
            if job.state == pb.JOB_STATE_SUCCEEDED:
                assert api.output(self.d, job) == entry.output(), f"wrong output: job {job.id}"
            ended[pb.JobState.Name(job.state)] += 1
        listed = sorted(job.id for job in api.list_jobs(self.d))
        assert listed == sorted(entry.id for entry in self.entries), "a job was invented"
        return ended

    def _was_blamed_for_crashes(self, entry, job):
        """Kills can come so close together that one job is running through three of them."""
        if entry.parent and entry.parent.final_state != entry.parent.state:
            return job.state == pb.JOB_STATE_FAILED and entry.parent.id in job.failure.message
        return "crashed 3 times" in job.failure.message and job.attempts >= 3
