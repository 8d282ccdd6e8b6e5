"""A load of every kind of job, at twice what the pools can serve, and a count of what became of it.

The jobs mostly sleep, so the pools' capacity is the same on any machine and takes little CPU.
"""

import collections
import dataclasses
import sys
import threading
import time

import grpc
from harness import BIN_DIR, ROOT, pb
from harness.calls import MIB

# Each pool is named after its rejection policy.
POOLS = ["abort", "discard", "discard_oldest", "caller_runs", "block"]
FORK_JOIN = {"abort", "block"}
STAND_INS = 16
# In seconds. A priority queue under overload can keep a job for as long as the overload lasts.
LONG = 3600

WORKER = """
    import os, time
    from cleave_worker import Split, serve

    def nap(task):
        if task.text == "die":
            os._exit(1)
        if " " in task.text:
            return Split(task.text.split())
        time.sleep(float(task.text))
        return "z"

    serve(nap)
"""


def configuration(sizes, queues, retention, generation):
    """A new `generation` replaces the warm workers."""
    pools = {
        name: {
            "parallelism" if name in FORK_JOIN else "core_threads": sizes[name],
            "queue": {"type": queues[name], "capacity": 8},
            "rejection": name,
        }
        for name in POOLS
    }
    python = {"PYTHONPATH": f"{ROOT}/client/python", "PYTHONDONTWRITEBYTECODE": "1"}
    kinds = {
        "command": {"command": ["sleep", "--", "{}"]},
        "failing": {"command": ["false"], "retries": 1},
        "split": {"command": ["sh", "-c", "sleep 0.05; exec cat"], "split": "lines"},
        "worker": {
            "worker": [sys.executable, "worker.py"],
            "env": python | {"GENERATION": str(generation)},
        },
        "queens": {"plugin": str(BIN_DIR.parent / "examples/queens/libqueens.so")},
    }
    return {"retention": retention, "retry_delay": "50ms", "pools": pools, "kinds": kinds}


@dataclasses.dataclass
class Order:
    """A job, how it ends unless it is discarded or cancelled, and the thread time that it takes."""

    spec: pb.JobSpec
    output: bytes | list[bytes] = b""
    seconds: float = 0
    state: str = "succeeded"
    call: str = "upload"
    cancel_after: float | None = None


def make_order(rng, pool):
    # Longer where there are many threads to fill.
    seconds = 2.0 if pool == "caller_runs" else 0.4
    quarter = seconds / 4

    def spec(kind, text="", **fields):
        return pb.JobSpec(kind=kind, pool=pool, input=text.encode(), **fields)

    def batch(kind, item, output):
        return Order(spec(kind, batch={"items": [item.encode()] * 4}), [output] * 4, seconds)

    def echo(size):
        data = rng.randbytes(size)
        return Order(pb.JobSpec(kind="echo", pool=pool, input=data), data)

    forks = pool in FORK_JOIN
    lines = f"{rng.random()}\n" * 400
    menu = [
        (40, lambda: Order(spec("sleep", f"{seconds}s"), seconds=seconds)),
        (12, lambda: Order(spec("sleep", f"{seconds}s", ephemeral=True), seconds=seconds)),
        (8, lambda: Order(spec("command", f"{seconds}"), seconds=seconds)),
        (8, lambda: Order(spec("worker", f"{quarter} " * 4), b"zzzz", seconds)),
        (8, lambda: batch("sleep", f"{quarter}s", b"")),
        (2, lambda: batch("worker", f"{quarter}", b"z")),
        (2, lambda: batch("command", f"{quarter}", b"")),
        (2, lambda: Order(spec("split", lines), lines.encode(), 0.05)),
        (3 * forks, lambda: Order(spec("queens", "6"), b"4\n")),
        (2 * forks, lambda: Order(spec("sort", "b\nc\na\n"), b"a\nb\nc\n")),
        (2 * forks, lambda: Order(spec("wordcount", "b a b"), b"b\t2\na\t1\n")),
        (2, lambda: echo(20_000)),
        (0.2, lambda: echo(MIB + 1)),
        (2 * forks, lambda: Order(spec("fib", "many"), state="failed")),
        (1, lambda: Order(spec("failing"), state="failed")),
        (0.2, lambda: Order(spec("worker", "die"), state="failed")),
        (2, lambda: Order(spec("command", "60", timeout={"nanos": 10**7}), state="timed_out")),
    ]
    weights, makers = zip(*menu, strict=True)
    order = rng.choices(makers, weights)[0]()
    order.spec.priority = rng.randrange(3)
    if rng.random() < 0.05 and not order.spec.ephemeral:
        order.cancel_after = rng.uniform(0, 1.5)
    elif not order.spec.HasField("batch") and len(order.spec.input) < MIB:
        order.call = rng.choice(["submit", "submit", "stream"])
    return order


class Clients:
    """Sends orders, from any number of threads, and checks and counts each answer."""

    def __init__(self, d):
        self.d = d
        self.ended = collections.Counter()  # By pool and state, or "refused".
        self.useful_seconds = 0.0
        self._lock = threading.Lock()

    def send(self, order):
        try:
            state, output, failure = getattr(self, f"_{order.call}")(order)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED, error
            state, output, failure = None, None, error.details()
        state = pb.JobState.Name(state).removeprefix("JOB_STATE_").lower() if state else "refused"

        pool = order.spec.pool
        allowed = {order.state}
        allowed |= {"cancelled"} if order.cancel_after is not None else set()
        allowed |= {"discarded"} if pool.startswith("discard") else set()
        allowed |= {"refused"} if pool in ("abort", "discard_oldest") else set()
        assert state in allowed, f"{order.spec.kind} on {pool} ended {state}: {failure}"
        assert state != "succeeded" or output == order.output, f"{order.spec.kind} on {pool}"
        with self._lock:
            self.ended[pool, state] += 1
            self.useful_seconds += order.seconds if state == "succeeded" else 0

    def _submit(self, order):
        job = self.d.jobs.SubmitJob(pb.SubmitJobRequest(spec=order.spec, wait=True), timeout=LONG)
        return job.state, job.output, job.failure

    def _stream(self, order):
        request = pb.StreamJobsRequest(specs=[order.spec], wait=True)
        [reply] = self.d.jobs.StreamJobs(iter([request]), timeout=LONG)
        [outcome] = reply.outcomes
        if outcome.HasField("refusal"):
            assert outcome.refusal.reason == "QUEUE_FULL", outcome
        return outcome.state, outcome.output, outcome.failure

    def _upload(self, order):
        request = pb.UploadJobRequest(spec=order.spec, wait=True)
        replies = self.d.jobs.UploadJob(iter([request]), timeout=LONG)
        events = [next(replies)]
        if order.cancel_after is not None:
            time.sleep(order.cancel_after)
            self._cancel(events[0].job.id)
        events += replies
        job = events[-1].job
        if job.batch:
            return job.state, [item.output for e in events for item in e.items], job.failure
        return job.state, b"".join(event.output for event in events), job.failure

    def _cancel(self, id):
        try:
            self.d.cancel(id)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.NOT_FOUND, "only retention may come first"
