import contextlib
import random
import re
import socket
import subprocess
import time
from pathlib import Path

import grpc
import pytest
from harness import ROOT, TIMEOUT, pb, wait_until


def submit_sleeps(d, count):
    """The long sleeps that were accepted."""
    jobs = []
    for _ in range(count):
        try:
            jobs.append(d.submit("sleep", "1h"))
        except grpc.RpcError as refusal:
            assert refusal.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    return jobs


def test_a_thread_pool_fills_grows_rejects_and_shrinks(daemon):
    d = daemon("""
        pools:
          io: {core_threads: 10, max_threads: 20, keep_alive: 100ms, queue: {capacity: 20}}
        """)
    jobs = []
    for more, threads, queued, rejected in [
        (5, 5, 0, 0),
        (15, 10, 10, 0),
        (15, 15, 20, 0),
        (10, 20, 20, 5),
    ]:
        jobs += submit_sleeps(d, more)
        d.wait_for_metric("cleave_pool_active_threads", threads, pool="io")
        d.wait_for_metric("cleave_pool_queued_jobs", queued, pool="io")
        metrics = d.metrics()
        assert metrics("cleave_pool_threads", pool="io") == threads
        assert metrics("cleave_pool_rejected_total", pool="io") == rejected

    assert metrics("cleave_pool_core_threads", pool="io") == 10
    assert metrics("cleave_pool_max_threads", pool="io") == 20
    assert metrics("cleave_pool_queue_capacity_jobs", pool="io") == 20
    assert metrics("cleave_pool_oldest_queued_seconds", pool="io") > 0
    assert metrics("cleave_pool_busy_seconds_total", pool="io") > 0

    for job in jobs:
        d.cancel(job.id)
    d.wait_for_metric("cleave_pool_threads", 10, pool="io")
    d.wait_for_metric("cleave_pool_active_threads", 0, pool="io")
    assert d.metrics()("cleave_pool_oldest_queued_seconds", pool="io") == 0


def test_a_full_pool_holds_up_neither_other_pools_nor_a_scrape(daemon):
    d = daemon("pools: {io: {queue: {capacity: 10}}}")
    assert len(submit_sleeps(d, 80)) == 74
    d.wait_for_metric("cleave_pool_running_jobs", 64, pool="io")
    assert d.submit("fib", "20", wait=True).output.strip() == b"6765"
    assert d.submit("wordcount", "a b a", wait=True).output == b"a\t2\nb\t1\n"
    metrics = d.metrics()
    assert metrics("cleave_pool_queued_jobs", pool="io") == 10
    assert metrics("cleave_jobs_finished_total", pool="io") == 0


def test_the_series_are_those_of_the_manual_and_pass_promtool(daemon):
    metrics = daemon().metrics()
    manual = (ROOT / "docs/metrics.md").read_text()
    assert metrics.types == dict(re.findall(r"^\| `(\w+)` \| (\w+) \|", manual, re.MULTILINE))
    lint = subprocess.run(
        ["promtool", "check", "metrics"], input=metrics.text, text=True, capture_output=True
    )
    assert (lint.returncode, lint.stdout, lint.stderr) == (0, "", "")


def test_jobs_items_calls_and_commits_are_counted(daemon):
    d = daemon("retry_delay: 1ms\nkinds: {fail: {command: ['false'], retries: 2}}")
    d.submit("echo", wait=True)
    d.submit("fail", wait=True)
    d.submit("sleep", batch=pb.Batch(items=[b"0", b"never", b"0"]), wait=True)
    with pytest.raises(grpc.RpcError):
        d.submit("no-such-kind", labels={"secret": "x"})

    d.wait_for_metric("cleave_rpcs_total", 4, method="SubmitJob")
    d.wait_for_metric("cleave_jobs_finished_total", 3)
    metrics = d.metrics()
    assert metrics("cleave_rpcs_total", method="SubmitJob", code="OK") == 3
    assert metrics("cleave_jobs_finished_total", pool="io", kind="echo", state="succeeded") == 1
    assert metrics("cleave_jobs_finished_total", pool="cpu", kind="fail", state="failed") == 1
    assert metrics("cleave_job_retries_total", kind="fail") == 2
    assert metrics("cleave_batch_items_total", kind="sleep", state="succeeded") == 2
    assert metrics("cleave_batch_items_total", kind="sleep", state="failed") == 1
    for histogram in ["cleave_job_wait_seconds", "cleave_job_run_seconds"]:
        assert metrics(f"{histogram}_count", pool="io") == 2
        assert metrics(f"{histogram}_bucket", pool="io", le="+Inf") == 2
    assert metrics("cleave_store_commit_seconds_count") > 0
    assert metrics("cleave_store_writes_total") >= 3
    assert metrics("cleave_store_size_bytes") > 0
    assert 0 < metrics("cleave_disk_free_bytes") <= metrics("cleave_disk_size_bytes")
    assert metrics("cleave_accepting_jobs") == 1
    assert "no-such-kind" not in metrics.text and "secret" not in metrics.text


def test_submitted_is_finished_plus_in_flight(daemon):
    d = daemon("pools: {io: {core_threads: 4, queue: {capacity: 30}, rejection: discard_oldest}}")
    rng = random.Random(1)
    ids = [d.submit("sleep", "1h").id]
    ids.append(d.submit("echo", after=ids).id)
    for _ in range(150):
        timeout = {"nanos": 1_000_000} if rng.random() < 0.3 else None
        length = rng.choice(["0", "1ms", "2ms", "nonsense"] + ["1h"] * bool(timeout))
        ids.append(d.submit("sleep", length, timeout=timeout).id)
        if rng.random() < 0.3:
            with contextlib.suppress(grpc.RpcError):
                d.cancel(ids[-1])
    states = [d.wait_job(id).state for id in ids[2:]]
    ids += [job.id for job in submit_sleeps(d, 10)]

    def in_flight():
        metrics = d.metrics()
        return [metrics(f"cleave_pool_{state}_jobs") for state in ["waiting", "queued", "running"]]

    wait_until(lambda: in_flight() == [1, 7, 4], in_flight)
    metrics = d.metrics()
    assert metrics("cleave_jobs_submitted_total") == len(ids)
    assert metrics("cleave_jobs_finished_total") == len(ids) - 12
    for state in set(states):
        name = pb.JobState.Name(state).removeprefix("JOB_STATE_").lower()
        assert metrics("cleave_jobs_finished_total", state=name) == states.count(state)


def test_the_process_series_agree_with_the_kernel(daemon):
    before = time.time()
    d = daemon(wrapper=["prlimit", "--nofile=256:4096"])
    metrics = d.metrics()
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{d.pid}/status").read_text().splitlines()
    )
    resident = int(status["VmRSS"].split()[0]) * 1024
    assert metrics("process_resident_memory_bytes") == pytest.approx(resident, rel=0.25)
    assert metrics("process_threads") == pytest.approx(int(status["Threads"]), abs=4)
    assert metrics("process_max_fds") == 4096
    assert 3 < metrics("process_open_fds") < 256
    assert before <= metrics("process_start_time_seconds") <= time.time()


def test_a_silent_connection_does_not_block_a_scrape(daemon):
    d = daemon()
    host, port = d.metrics_address.split(":")
    with socket.create_connection((host, int(port)), TIMEOUT):
        assert d.metrics()("cleave_build_info") == 1


def test_metrics_can_be_off(daemon):
    d = daemon(args=["--metrics-listen", "off"])
    assert d.metrics_address is None
    assert d.submit("echo", "on", wait=True).output == b"on"
