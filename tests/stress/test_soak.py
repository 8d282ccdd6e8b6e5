"""Under lasting overload, with cancels, resizes and reloads, nothing grows and no job is lost."""

import collections
import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import api
import soak
from harness import pb, wait_until

OVERLOAD = 2
# A pool that makes its clients wait holds back their further jobs once this many are unanswered.
WINDOW = 48
GAUGES = {
    "memory": "process_resident_memory_bytes",
    "threads": "process_threads",
    "descriptors": "process_open_fds",
}
# Besides a tenth, by how much a median may rise from one third of the run to the next.
SLACK = {"memory": 0, "threads": 2, "descriptors": 5, "disk": 2_000_000}


class Operator:
    """Moves threads between pools, so that their sum is constant, and edits the configuration."""

    def __init__(self, daemon, rng, retention):
        self.rng, self.retention, self.reloads, self.resizes = rng, retention, 0, 0
        self.sizes = dict(zip(soak.POOLS, [2, 1, 2, 2, 3], strict=True))
        self.queues = dict.fromkeys(soak.POOLS, "array")
        self.d = daemon(self._configuration(), files={"worker.py": soak.WORKER})

    def capacity(self, pool):
        return self.sizes[pool] + (soak.STAND_INS if pool == "caller_runs" else 0)

    def set_threads(self, name, count):
        keys = ["core_threads", "max_threads"] + ["parallelism"] * (name in soak.FORK_JOIN)
        pool = pb.Pool(name=name, **dict.fromkeys(keys, count))
        self.d.pools.UpdatePool(pb.UpdatePoolRequest(pool=pool, update_mask={"paths": keys}))

    def resize(self):
        one, other = self.rng.sample(soak.POOLS, 2)
        self.sizes[one], self.sizes[other] = self.sizes[other], self.sizes[one]
        for name in one, other:
            self.set_threads(name, self.sizes[name])
        self.resizes += 1

    def reload(self):
        """Another type of queue replaces the pool."""
        self.queues[self.rng.choice(soak.POOLS)] = self.rng.choice(["array", "linked", "priority"])
        self.reloads += 1
        assert self.d.reload(self._configuration())

    def _configuration(self):
        return json.dumps(soak.configuration(self.sizes, self.queues, self.retention, self.reloads))


def size_on_disk(d):
    total = 0
    for file in d.data_dir.rglob("*"):
        try:
            total += file.stat().st_size if file.name != "reserve" else 0
        except FileNotFoundError:
            continue
    return total


def overload(operator, clients, rng, seconds, reload_every):
    """Returns a sample for each second, and the count of jobs sent, once all are answered."""
    d, samples, sent = operator.d, [], 0
    owed = dict.fromkeys(soak.POOLS, 0.0)
    unanswered = {pool: [] for pool in soak.POOLS}
    with ThreadPoolExecutor(WINDOW * len(soak.POOLS)) as threads:
        for second in range(1, seconds + 1):
            start, useful = time.monotonic(), clients.useful_seconds
            for tenth in range(1, 11):
                for pool, calls in unanswered.items():
                    for call in [call for call in calls if call.done()]:
                        call.result()
                        calls.remove(call)
                    owed[pool] += OVERLOAD * operator.capacity(pool) / 10
                    while owed[pool] > 0:
                        order = soak.make_order(rng, pool)
                        owed[pool] -= order.seconds
                        if len(calls) < WINDOW:
                            calls.append(threads.submit(clients.send, order))
                            sent += 1
                time.sleep(max(0, start + tenth / 10 - time.monotonic()))
            if second % reload_every == 0:
                operator.reload()
            elif second % 2:
                operator.resize()
            metrics = d.metrics()
            samples.append({name: metrics(gauge) for name, gauge in GAUGES.items()})
            samples[-1]["disk"] = size_on_disk(d)
            samples[-1]["useful"] = (clients.useful_seconds - useful) / (time.monotonic() - start)
            if second % 60 == 0:
                print(f"{second // 60} min: {summary(samples[-60:])}", flush=True)
        for pool in soak.POOLS:
            operator.set_threads(pool, 16)
    for calls in unanswered.values():
        for call in calls:
            call.result()
    return samples, sent


def summary(samples):
    medians = {name: round(statistics.median(s[name] for s in samples)) for name in SLACK}
    return medians | {"useful": round(statistics.mean(s["useful"] for s in samples), 1)}


def check_accounts(d, ended):
    """The daemon counted what the clients saw, and nothing else."""
    for pool in soak.POOLS:
        for state in ["succeeded", "failed", "cancelled", "timed_out", "discarded"]:
            d.wait_for_metric(
                "cleave_jobs_finished_total", ended[pool, state], pool=pool, state=state
            )
        metrics = d.metrics()
        finished = metrics("cleave_jobs_finished_total", pool=pool)
        assert metrics("cleave_jobs_submitted_total", pool=pool) == finished
        assert metrics("cleave_pool_rejected_total", pool=pool) > 0, f"{pool} was never full"


def check_nothing_is_left(d):
    for gauge in ["queued_jobs", "running_jobs", "waiting_jobs", "active_threads"]:
        d.wait_for_metric(f"cleave_pool_{gauge}", 0)
    wait_until(lambda: not any(api.list_jobs(d)), "retention to remove every job")
    folders = [d.data_dir / name for name in ["blobs", "lent", "scratch"]]
    wait_until(lambda: not any(any(folder.iterdir()) for folder in folders), "files to go")


def test_soak(daemon, rng, length):
    operator = Operator(daemon, rng, retention=length("2s", "10s"))
    d, clients = operator.d, soak.Clients(operator.d)
    samples, sent = overload(operator, clients, rng, length(5, 1800), reload_every=length(2, 20))

    states = collections.Counter()
    for (_, state), count in clients.ended.items():
        states[state] += count
    capacity = sum(map(operator.capacity, soak.POOLS))
    print(f"{sent} jobs, {operator.resizes} resizes, {operator.reloads} reloads: {dict(states)}")
    print(f"{capacity} threads; daemon's CPU time: {d.metrics()('process_cpu_seconds_total')} s")
    third = len(samples) // 3
    first, middle, last = (summary(samples[at * third :][:third]) for at in range(3))
    print(f"thirds:\n{first}\n{middle}\n{last}")

    assert states.total() == sent
    check_accounts(d, clients.ended)
    check_nothing_is_left(d)
    # A few seconds show no trend.
    if length(False, True):
        for name, slack in SLACK.items():
            assert last[name] <= 1.1 * middle[name] + slack, f"{name} is still growing"
        assert min(first["useful"], middle["useful"], last["useful"]) > 0.8 * capacity
