"""A machine short of descriptors, processes or memory, or whose disk or clock misbehaves."""

import contextlib
import os
import re
import struct
import subprocess
import time
from pathlib import Path

import api
import pytest
from disk import Disk
from harness import BIN_DIR, ROOT, TIMEOUT, pb
from harness.calls import MIB, stream
from harness.gate import Gates
from harness.processes import wait_for_pids, wait_until_ended

HOUR = 3600
KINDS = f"""
    kinds:
      cat: {{pool: io, command: [cat]}}
      chunks: {{pool: io, command: [cat], split: lines}}
      nap: {{pool: io, command: [sh, -c, "echo $$ >> pids; exec sleep 600"]}}
      worker:
        pool: io
        worker: [python3, -Bc, "from cleave_worker import serve; serve(lambda task: task.input)"]
        env: {{PYTHONPATH: {ROOT}/client/python}}
"""
ECHOES = ["echo", "cat", "chunks", "worker", "sort"]

# The limit on processes does not bind root, so there the daemon runs as nobody, with root's access.
UNPRIVILEGED = (
    ["setpriv", "--reuid=65534", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    if os.getuid() == 0
    else []
)


@contextlib.contextmanager
def limited(d, resource, value):
    """Lowers one of a running daemon's limits, by prlimit's name for it."""
    prlimit = [*d.wrapper, "prlimit", f"--pid={d.pid}"]
    show = [*prlimit, f"--{resource}", "--noheadings", "--output=SOFT"]
    before = subprocess.check_output(show, text=True).strip()
    subprocess.run([*prlimit, f"--{resource}={value}:"], check=True)
    yield
    subprocess.run([*prlimit, f"--{resource}={before}:"], check=True)


def echo_with_each_kind(d, times=1):
    """The messages of the jobs that were refused or failed. The others must be right."""
    results = stream(d.jobs, [{"kind": kind, "input": b"hi\n"} for kind in ECHOES] * times)
    assert all(r.output == b"hi\n" for r in results if r.state == pb.JOB_STATE_SUCCEEDED)
    return {r.refusal.message or r.failure.message for r in results} - {""}


def check_recovery(d):
    d.wait_for_metric("cleave_accepting_jobs", 1)
    assert not echo_with_each_kind(d)
    metrics = d.metrics()
    assert metrics("cleave_jobs_submitted_total") == metrics("cleave_jobs_finished_total")


@pytest.mark.parametrize("spare", [0, 3, 12])
def test_too_few_descriptors(daemon, spare):
    d = daemon(KINDS)
    d.submit("echo", wait=True)
    with limited(d, "nofile", len(os.listdir(f"/proc/{d.pid}/fd")) + spare):
        messages = echo_with_each_kind(d, times=4)
        assert d.submit("echo", "built in", wait=True).output == b"built in"
    assert messages or spare
    assert all("Too many open files" in message for message in messages), messages
    check_recovery(d)


@pytest.mark.parametrize("warm", [True, False], ids=["pools with a thread", "pools with none"])
def test_no_more_processes_or_threads(daemon, warm):
    d = daemon(KINDS, wrapper=UNPRIVILEGED)
    api.problem(d)
    if warm:
        stream(d.jobs, [{"kind": "echo"}, {"kind": "sort"}])
    with limited(d, "nproc", 1):
        messages = echo_with_each_kind(d, times=4)
        d.metrics()
    assert messages
    assert all("cannot start" in message for message in messages), messages
    check_recovery(d)


def test_a_job_that_finds_no_memory_fails_alone(daemon):
    d = daemon(KINDS)
    if "libasan" in Path(f"/proc/{d.pid}/maps").read_text():
        pytest.skip("AddressSanitizer cannot run under a limit on memory")
    check_recovery(d)
    d.pools.PausePool(pb.PausePoolRequest(name="text"))
    kinds = ["sort", "wordcount"]
    jobs = [api.upload(d, pb.JobSpec(kind=k, pool="text"), b"b\na\n" * (8 * MIB)) for k in kinds]
    used = int(re.search(r"VmData:\s+(\d+) kB", Path(f"/proc/{d.pid}/status").read_text())[1])
    with limited(d, "data", 1024 * used + 24 * MIB):
        d.pools.ResumePool(pb.ResumePoolRequest(name="text"))
        for job in jobs:
            assert "memory" in d.wait_job(job.id).failure.message
        assert d.submit("echo", "small", wait=True).output == b"small"
    check_recovery(d)


def test_a_stalled_disk_holds_up_only_what_must_be_stored(daemon):
    d = daemon(KINDS, start=False)
    disk = Disk(d)
    d.start()
    earlier = d.submit("echo", "earlier", wait=True)
    limited_job = d.submit("nap", timeout={"seconds": 3})
    pids = wait_for_pids(d.dir / "pids", 1)

    with disk.stalled():
        request = pb.SubmitJobRequest(spec={"kind": "echo", "input": b"kept"})
        durable = d.jobs.SubmitJob.future(request, timeout=TIMEOUT)
        wait_until_ended(pids)
        for kind in ECHOES:
            assert d.submit(kind, "hi\n", ephemeral=True, wait=True).output == b"hi\n"
        late = d.submit("sleep", "1h", timeout={"nanos": 10**7}, ephemeral=True, wait=True)
        assert late.state == pb.JOB_STATE_TIMED_OUT
        assert d.job(earlier.id).output == b"earlier"
        assert d.pool("io").stats.finished_jobs and d.metrics()("cleave_jobs_finished_total")
        api.problem(d)
        assert not durable.done(), "answered before it was on the disk"
    assert d.wait_job(durable.result().id).output == b"kept"
    assert d.wait_job(limited_job.id).state == pb.JOB_STATE_TIMED_OUT


@pytest.mark.parametrize("jump", [-24 * HOUR, 24 * HOUR], ids=["back", "forward"])
def test_a_clock_that_jumps(daemon, tmp_path, jump):
    shift = tmp_path / "shift"
    shift.write_bytes(bytes(8))
    env = {
        "LD_PRELOAD": BIN_DIR / "libshifted_clock.so",
        "CLOCK_SHIFT": shift,
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    more = "  once: {command: [sh, -c, 'test $CLEAVE_ATTEMPT = 2'], retries: 1}\n"
    gates = Gates(lambda *args, **options: daemon(*args, env=env, **options), more=more)
    d = gates.daemon
    patient = gates.start("patient", timeout={"seconds": HOUR})
    queued = d.submit("echo", pool="p")
    dependant = d.submit("echo", after=[patient.id])
    hasty = d.submit("sleep", "1h", timeout={"seconds": 1})
    retrying = d.submit("once")
    d.wait_for_metric("cleave_job_retries_total", 1)

    with shift.open("r+b") as file:
        file.write(struct.pack("q", jump))
    later = d.submit("sleep", "10ms", wait=True)
    assert abs(later.create_time.seconds - time.time() - jump) < HOUR, "the clock did not jump"
    assert d.wait_job(hasty.id).state == pb.JOB_STATE_TIMED_OUT
    assert d.job(patient.id).state == pb.JOB_STATE_RUNNING
    gates.open("patient")
    for job in patient, queued, dependant, retrying:
        assert d.wait_job(job.id).state == pb.JOB_STATE_SUCCEEDED
    assert next(api.list_jobs(d)).id == later.id
    assert not re.search(r"^cleave_\S+ -", d.metrics().text, re.MULTILINE)
