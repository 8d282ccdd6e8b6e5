"""Changing a running daemon: `cleave pool`, and SIGHUP."""

import contextlib
import itertools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from harness import ROOT, TIMEOUT, pb, wait_until
from harness.gate import Gates


@contextlib.contextmanager
def load(d, kind, input, output):
    """Keeps jobs flowing, and requires that each succeeds and is counted once."""
    done = threading.Event()

    def client():
        request = pb.StreamJobsRequest(specs=[pb.JobSpec(kind=kind, input=input)] * 10, wait=True)
        for rounds in itertools.count(1):
            replies = d.jobs.StreamJobs(iter([request]), timeout=TIMEOUT)
            results = [(o.state, o.output.strip()) for reply in replies for o in reply.outcomes]
            assert results == [(pb.JOB_STATE_SUCCEEDED, output)] * 10
            if done.is_set():
                return rounds * 10

    with ThreadPoolExecutor() as threads:
        clients = [threads.submit(client) for _ in range(3)]
        try:
            yield
        finally:
            done.set()
    total = sum(client.result() for client in clients)
    d.wait_for_metric("cleave_jobs_finished_total", total, kind=kind)
    assert d.metrics()("cleave_jobs_submitted_total", kind=kind) == total


def settings(d, name):
    pool = d.pool(name)
    pool.ClearField("stats")
    return pool


def kind_names(d):
    return {kind.name for kind in d.jobs.ListKinds(pb.ListKindsRequest()).kinds}


def test_pool_set_under_load_loses_no_job(daemon):
    d = daemon("pools: {io: {rejection: block}}")
    with load(d, "sleep", b"1ms", b""), load(d, "fib", b"18", b"2584"):
        for core, most, capacity, policy in [
            (1, 1, 2, "block"),
            (8, 16, 500, "abort"),
            (0, 3, 1, "block"),
            (2, 5, 40, "caller_runs"),
        ]:
            changes = [f"core_threads={core}", f"max_threads={most}", "keep_alive=1ms"]
            d.cleave(
                "pool", "set", "io", *changes, f"queue_capacity={capacity}", f"rejection={policy}"
            )
            d.cleave("pool", "set", "cpu", f"parallelism={most}")

    io = d.pool("io")
    assert (io.core_threads, io.max_threads, io.queue_capacity) == (2, 5, 40)
    assert (io.rejection, io.keep_alive.ToMilliseconds()) == (pb.REJECTION_CALLER_RUNS, 1)
    assert d.metrics()("cleave_pool_parallelism", pool="cpu") == d.pool("cpu").core_threads == 5
    d.wait_for_metric("cleave_pool_threads", lambda threads: threads <= 2, pool="io")
    d.wait_for_log(r'pool "io".*core_threads 64 -> 1')


def test_more_threads_take_up_the_queue_and_a_smaller_queue_keeps_its_jobs(daemon):
    gates = Gates(daemon)
    gates.start("a")
    jobs = [gates.submit(name) for name in "bcd"]
    gates.daemon.cleave("pool", "set", "p", "core_threads=2", "queue_capacity=1")
    for name, job in zip("bcd", jobs, strict=True):
        gates.open(name)
        assert gates.daemon.wait_job(job.id).state == pb.JOB_STATE_SUCCEEDED


def test_an_invalid_change_alters_nothing(daemon):
    d = daemon()
    before = settings(d, "io")
    for change, message in [
        ("max_threads=4", "max_threads (4) is less than core_threads (10)"),
        ("parallelism=2", "only a fork_join pool has parallelism"),
        ("queue_capacity=0", "must be at least 1"),
        ("max_threads=1000000", "is above 10000"),
    ]:
        result = d.cleave(
            "pool", "set", "io", "core_threads=10", "rejection=block", change, status=2
        )
        assert message in result.stderr
        assert settings(d, "io") == before


def test_a_pause_outlasts_a_reload_and_a_restart_but_pool_set_does_not(daemon):
    d = daemon("")
    d.cleave("pool", "pause", "io")
    d.cleave("pool", "set", "io", "core_threads=3")
    job = d.submit("echo", "held")
    assert d.reload("pools: {text: {parallelism: 1}}")
    assert (d.pool("io").paused, d.pool("io").core_threads) == (True, 3)

    d.restart(kill=True)
    assert (d.pool("io").paused, d.pool("io").core_threads) == (True, 64)
    assert d.submit("fib", "1", wait=True).state == pb.JOB_STATE_SUCCEEDED
    assert d.job(job.id).state == pb.JOB_STATE_QUEUED
    assert d.metrics()("cleave_pool_paused", pool="io") == 1

    d.cleave("pool", "resume", "io")
    assert d.wait_job(job.id).output == b"held"
    d.restart()
    assert not d.pool("io").paused


def test_a_pause_lets_running_jobs_finish(daemon):
    gates = Gates(daemon)
    running, queued = gates.start("a"), gates.submit("b")
    gates.daemon.cleave("pool", "pause", "p")
    gates.open("a")
    assert gates.daemon.wait_job(running.id).state == pb.JOB_STATE_SUCCEEDED
    gates.daemon.wait_for_metric("cleave_pool_active_threads", 0, pool="p")
    assert gates.daemon.job(queued.id).state == pb.JOB_STATE_QUEUED


def test_sighup_adds_changes_and_removes_pools_and_kinds(daemon):
    d = daemon("""
        pools: {old: {}, kept: {core_threads: 1}}
        kinds:
          gone: {pool: old, command: [cat]}
          shift: {pool: kept, command: [tr, a, b]}
        """)
    d.cleave("pool", "set", "kept", "rejection=block")
    assert d.reload("""
        retention: 1h
        limits: {input_size: 3}
        pools: {new: {parallelism: 1}, kept: {core_threads: 3}}
        kinds:
          fresh: {pool: new, command: [tr, a, A]}
          shift: {pool: kept, command: [tr, a, c]}
        """)

    assert d.submit("fresh", "a", wait=True).output == b"A"
    assert d.submit("shift", "a", wait=True).output == b"c"
    assert "gone" not in kind_names(d)
    assert (d.pool("kept").core_threads, d.pool("kept").rejection) == (3, pb.REJECTION_ABORT)
    assert not d.metrics().series("cleave_pool_threads", pool="old")
    with pytest.raises(grpc.RpcError, match="input_size"):
        d.submit("echo", "four")
    d.wait_for_log("reloaded")
    for line in [
        'pool "new" added',
        'pool "kept" changed: core_threads 1 -> 3, max_threads 1 -> 3',
        'pool "old" removed',
        'kind "fresh" added',
        'kind "shift" changed: what it runs',
        'kind "gone" removed',
        "retention changed",
    ]:
        assert f"reload: {line}\n" in d.log


@pytest.mark.parametrize(
    "fault",
    [
        "kinds: {k: {comand: [cat]}}",
        "kinds: {k: {command: [no-such-program]}}",
        "kinds: {fib: {pool: io}}",
        "auth: {admin_tokens: no-such-file}",
    ],
)
def test_a_refused_reload_changes_nothing(daemon, fault):
    d = daemon("")
    before = settings(d, "io")
    good = "pools: {io: {core_threads: 1}, new: {}}\n"
    assert not d.reload(good + fault)
    d.wait_for_log("reload refused, nothing changed: .+")
    assert settings(d, "io") == before
    assert not d.metrics().series("cleave_pool_threads", pool="new")
    assert d.metrics()("cleave_config_last_reload_successful") == 0

    assert d.reload(good)
    assert d.pool("io").core_threads == 1
    assert d.metrics()("cleave_config_last_reload_successful") == 1


def test_jobs_outlive_the_removal_of_their_pool_and_kind(daemon):
    gates = Gates(daemon)
    d = gates.daemon
    running, queued = gates.start("a"), gates.submit("b")
    assert d.reload("")
    gates.open("a")
    assert d.wait_job(running.id).state == pb.JOB_STATE_SUCCEEDED
    assert d.reload(gates.config)
    gates.open("b")
    assert d.wait_job(queued.id).state == pb.JOB_STATE_SUCCEEDED


def test_reloads_under_load_lose_no_job(daemon):
    d = daemon("")
    configs = [
        "pools: {io: {core_threads: 1, queue: priority}}",
        "pools: {io: {parallelism: 2, queue: linked}}",
        "pools: {io: {core_threads: 3}, other: {}}\nkinds: {sleep: {pool: other}}",
        "pools: {other: {}}",
    ]
    with load(d, "sleep", b"1ms", b""):
        for config in configs * 3:
            assert d.reload(config)
            d.submit("echo", wait=True)


def test_a_reload_keeps_the_workers_of_a_kind_that_runs_the_same(daemon):
    script = "import os, cleave_worker; cleave_worker.serve(lambda task: str(os.getpid()))"
    kind = "kinds: {pid: {worker: [%s, -B, pid.py], env: {PYTHONPATH: '%s', V: %d}, retries: %d}}"

    def config(version, retries):
        return kind % (sys.executable, ROOT / "client/python", version, retries)

    d = daemon(config(1, retries=0), files={"pid.py": script})
    first = int(d.submit("pid", wait=True).output)
    assert d.reload("\n\n" + config(1, retries=1))
    assert int(d.submit("pid", wait=True).output) == first
    assert d.reload(config(2, retries=1))
    assert int(d.submit("pid", wait=True).output) != first
    wait_until(lambda: not Path(f"/proc/{first}").exists(), "the old worker to end")


def test_a_reload_says_what_needs_a_restart(daemon):
    d = daemon("")
    for _ in range(2):
        assert d.reload("listen: [unix:extra.sock]\nlimits: {calls: 99}")
    d.wait_for_log(r"(?s)(listen needs a restart.*limits\.calls needs a restart.*){2}")
    assert not (d.dir / "extra.sock").exists()
    d.restart()
    assert (d.dir / "extra.sock").is_socket()
