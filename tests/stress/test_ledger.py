"""No acknowledged job is lost, stuck, invented or changed, whatever happens to daemon and disk."""

import errno
import itertools
import random
import time

import api
import grpc
import pytest
from disk import FOLDER_SYNC, SYNC, Disk
from harness import Daemon, wait_until
from ledger import CONFIG, Ledger


def live_and_die(d, ledger, rng):
    """Starts the daemon and kills it at a random moment, now and then before it is ready."""
    if rng.random() < 0.1:
        d.launch()
        time.sleep(rng.uniform(0, 0.05))
        d.kill()
        return
    d.start()
    with ledger.load(rng):
        time.sleep(rng.uniform(0.01, 0.4))
        d.kill()


def audit_after_restart(d, ledger):
    d.start()
    print(dict(ledger.audit()))
    assert ledger.entries

    # Each large input and output is one file, and those that the kills orphaned are swept.
    large = sum(
        (job.input_size > 1 << 20 and not job.input_from) + (job.output_size > 1 << 20)
        for job in api.list_jobs(d)
    )
    wait_until(lambda: len(list((d.data_dir / "blobs").iterdir())) == large, "the sweep")


def test_kills(daemon, rng, length):
    d = daemon(CONFIG, start=False)
    ledger = Ledger(d)
    for _ in range(length(10, 200)):
        live_and_die(d, ledger, rng)
    audit_after_restart(d, ledger)


def test_power_cuts(daemon, rng, length):
    d = daemon(CONFIG, start=False)
    disk = Disk(d)
    ledger = Ledger(d)
    for _ in range(length(10, 200)):
        # What a killed daemon left unsynced is still at risk under the next one.
        if rng.random() < 0.2:
            live_and_die(d, ledger, rng)
            disk.catch_up()
        live_and_die(d, ledger, rng)
        disk.cut_power(rng)
    audit_after_restart(d, ledger)


def test_a_power_cut_straight_after_the_replies(daemon, rng):
    d = daemon(CONFIG, start=False)
    disk = Disk(d)
    ledger = Ledger(d)
    for _ in range(3):
        d.start()
        for _ in range(20):
            assert ledger.attempt(ledger.crowd(rng))
        d.kill()
        disk.cut_power(rng, survival=0)
    d.start()
    ledger.audit()


@pytest.mark.parametrize("ignored", [SYNC, FOLDER_SYNC], ids=["file", "folder"])
def test_the_audit_catches_a_missing_sync(daemon, rng, ignored):
    class LyingDisk(Disk):
        def apply(self, event, *details):
            if event != ignored:
                super().apply(event, *details)

    d = daemon(CONFIG)
    d.stop()
    disk = LyingDisk(d)
    ledger = Ledger(d)
    d.start()
    assert ledger.attempt(ledger.large(rng))
    d.kill()
    disk.cut_power(rng, survival=0)
    d.start()
    with pytest.raises((grpc.RpcError, AssertionError), match="no job|is gone"):
        ledger.audit()


def run_with_one_fault(d, number, load_seed, rng):
    """Returns whether there were that many writes."""
    disk = Disk(d)
    ledger = Ledger(d)
    disk.fail_at(number, rng.choice([errno.EIO, errno.ENOSPC]))
    try:
        d.start()
    except AssertionError:
        # A fault at start-up may stop the daemon, with an error and no harm to the next start.
        d.wait(status=1)
        disk.catch_up()
        assert disk.has_failed
        disk.fail_at(0)
        d.start()
    ledger.run_each_task_once(random.Random(load_seed))
    d.kill()
    disk.cut_power(rng)
    disk.fail_at(0)
    d.start()
    ledger.audit()
    return disk.has_failed


def test_a_fault_at_each_write(rng, length):
    step = length(50, 1)
    load_seed = rng.random()
    for number in itertools.count(rng.randint(1, step), step):
        with Daemon(CONFIG, start=False) as d:
            print(f"write {number} fails")
            if not run_with_one_fault(d, number, load_seed, rng):
                break
    assert number > 100, "the layer saw too few writes to be in the daemon's path"
