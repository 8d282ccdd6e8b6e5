"""A disk that is really full. test_full_disk.py mounts it and names it in SMALL_DISK."""

import errno
import os
import shutil
import time
from pathlib import Path

import api
import pytest
from harness import pb, wait_until
from harness.calls import refused, stream
from ledger import CONFIG, Ledger

DISK = Path(os.environ["SMALL_DISK"])
FILLER = DISK / "filler"


@pytest.fixture
def d(daemon):
    FILLER.unlink(missing_ok=True)
    shutil.rmtree(DISK / "data", ignore_errors=True)
    return daemon(CONFIG, data_dir=DISK / "data")


def fill_disk():
    with FILLER.open("ab", buffering=0) as filler, pytest.raises(OSError) as full:
        while True:
            filler.write(bytes(1 << 16))
    assert full.value.errno == errno.ENOSPC


def fill_until_reported(d):
    def reported():
        # Again each time, since the daemon frees a little as its jobs end.
        fill_disk()
        return "full" in api.problem(d)

    wait_until(reported, "health to report the disk")


def require_refusals(d):
    fill_until_reported(d)
    assert d.metrics()("cleave_accepting_jobs") == 0
    with refused("RESOURCE_EXHAUSTED", "DISK_FULL", saying="disk"):
        d.submit("echo")


def wait_for_service(d):
    wait_until(lambda: not api.problem(d), lambda: f"an end to: {api.problem(d)}")


def test_another_program_fills_the_disk_under_load(d, rng, length):
    for _ in range(length(2, 30)):
        ledger = Ledger(d)
        with ledger.load(rng):
            time.sleep(rng.uniform(0.01, 0.2))
            fill_until_reported(d)
            if rng.random() < 0.5:
                d.kill()
            else:
                d.stop(hurry=True)
        FILLER.unlink()
        d.start()
        ledger.audit()
        for job in api.list_jobs(d):
            api.delete(d, job.id)


def test_service_resumes_by_itself(d, rng):
    ledger = Ledger(d)
    ledger.run_each_task_once(rng)
    require_refusals(d)
    assert not ledger.attempt(ledger.large(rng))
    FILLER.unlink()
    wait_for_service(d)
    ledger.audit()


@pytest.mark.parametrize("restart", [False, True])
def test_accepted_jobs_finish_on_a_full_disk(d, restart):
    d.pools.PausePool(pb.PausePoolRequest(name="io"))
    inputs = [b"%d " % number * 50 for number in range(500)]
    accepted = stream(d.jobs, [pb.JobSpec(kind="echo", input=data) for data in inputs], wait=False)
    if restart:
        d.stop()
        fill_disk()
        d.start()
    require_refusals(d)
    d.pools.ResumePool(pb.ResumePoolRequest(name="io"))
    assert [d.wait_job(outcome.id).output for outcome in accepted] == inputs


@pytest.mark.parametrize("size", [200_000, 1_500_000])
def test_deleting_makes_room_on_a_disk_that_jobs_filled(d, size):
    ids = []
    with refused("RESOURCE_EXHAUSTED", "DISK_FULL"):
        while True:
            ids.append(api.upload(d, pb.JobSpec(kind="echo"), bytes(size)).id)
    require_refusals(d)
    for id in ids:
        api.once_available(d.cancel, id)
        api.delete(d, id)
    wait_for_service(d)
    assert d.submit("echo", "again", wait=True).output == b"again"
