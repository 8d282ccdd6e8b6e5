"""What a daemon does with the jobs that it finds when it starts."""

import contextlib
import fcntl
import os
import shutil
import signal
import time
from pathlib import Path

import api
import pytest
from harness import TIMEOUT, Daemon, pb, wait_until
from harness.gate import Gates
from ledger import CONFIG, Ledger


def kill(gates):
    """From here on, `gates` knows only of what the next daemon starts."""
    gates.daemon.kill()
    (gates.daemon.dir / "started").write_text("")


def test_more_jobs_than_the_queue_holds_return_in_order(daemon):
    gates = Gates(daemon, "{core_threads: 1, queue: {type: array, capacity: 100}}")
    d = gates.daemon
    names = [f"job{number}" for number in range(30)]
    jobs = [gates.start(names[0]), *map(gates.submit, names[1:])]
    kill(gates)
    d.write_config(gates.config.replace("100", "3"))
    d.start()

    for name in names:
        gates.open(name)
    assert all(d.wait_job(job.id).state == pb.JOB_STATE_SUCCEEDED for job in jobs)
    assert gates.started() == names
    [interrupted] = d.job(jobs[0].id).failed_attempts
    assert "crash" in interrupted.error


def test_a_kind_may_refuse_to_run_twice(daemon):
    once = '  once: {pool: p, command: [./gate, "{}"], on_interrupt: fail}'
    gates = Gates(daemon, more=once)
    d = gates.daemon
    started, queued = d.submit("once", "started"), d.submit("once", "queued")
    gates.wait_for_start("started")
    kill(gates)
    d.start()

    gates.open("queued")
    assert d.wait_job(queued.id).state == pb.JOB_STATE_SUCCEEDED
    job = d.wait_job(started.id)
    assert job.state == pb.JOB_STATE_FAILED
    assert "crash" in job.failure.message
    assert gates.started() == ["queued"]


def test_a_batch_keeps_its_finished_items(daemon):
    gates = Gates(daemon)
    d = gates.daemon
    job = d.submit("gate", batch={"items": [b"a", b"b", b"c", b"d"]})
    for name in "ab":
        gates.open(name)
    wait_until(lambda: d.job(job.id).progress.done == 2, "two items")
    gates.wait_for_start("c")
    kill(gates)
    d.start()

    for name in "cd":
        gates.open(name)
    assert len(api.output(d, d.wait_job(job.id))) == 4
    assert gates.started() == ["c", "d"]


@pytest.mark.parametrize(
    ("without", "missing"),
    [
        ("pools: {p: {core_threads: 1}}", '"gate"'),
        ("kinds: {gate: {pool: io, command: [cat]}}", '"p"'),
    ],
    ids=["kind", "pool"],
)
def test_a_job_waits_for_its_kind_and_pool_to_return(daemon, without, missing):
    gates = Gates(daemon)
    d = gates.daemon
    jobs = {"started": gates.start("started"), "queued": gates.submit("queued")}
    kill(gates)
    d.write_config(without)
    d.start()

    for _ in range(2):
        # Each start passes them through the queue, in case what they lack has come back.
        wait_until(lambda: all(missing in d.job(job.id).wait_reason for job in jobs.values()))
        d.restart(kill=True)
    assert d.reload(gates.config)
    for name, job in jobs.items():
        gates.open(name)
        assert d.wait_job(job.id).state == pb.JOB_STATE_SUCCEEDED


def test_a_job_that_kills_the_daemon_fails_alone(daemon):
    # Whenever both run at once, the culprit strikes while the bystander is at work.
    config = """
        kinds:
          culprit: {pool: io, command: [sh, -c, 'sleep 0.1; kill -9 "$(cat "$0")"', "{}"]}
          bystander: {pool: io, command: [sleep, "0.5"]}
    """
    d = daemon(config, start=False)
    pid_file = d.dir / "pid"
    d.wrapper = ["sh", "-c", 'echo $$ >"$0"; exec "$@"', pid_file]
    d.start()
    d.pools.PausePool(pb.PausePoolRequest(name="io"))
    before = d.submit("bystander")
    culprit = d.submit("culprit", str(pid_file))
    after = d.submit("bystander")
    d.pools.ResumePool.future(pb.ResumePoolRequest(name="io")).exception(TIMEOUT)
    for _ in range(2):
        d.wait(status=-signal.SIGKILL)
        d.launch()
    d.wait(status=-signal.SIGKILL)
    d.start()

    job = d.wait_job(culprit.id)
    assert (job.state, job.attempts) == (pb.JOB_STATE_FAILED, 3)
    assert "crashed 3 times" in job.failure.message
    for bystander in (before, after):
        assert d.wait_job(bystander.id).state == pb.JOB_STATE_SUCCEEDED


def test_a_node_restarts_after_a_kill_that_left_scratch_files(cluster):
    node = cluster.node()
    node.kill()
    left = node.data_dir / "scratch/spool-left"
    left.touch()
    node.start()
    assert not left.exists()


def test_a_second_daemon_is_refused(daemon):
    d = daemon()
    second = daemon(data_dir=d.data_dir, start=False)
    second.launch()
    second.wait(status=1)
    assert "in use by another cleaved" in second.log
    assert d.submit("echo", "still here", wait=True).output == b"still here"


def test_a_start_waits_for_a_lock_that_is_about_to_go(daemon):
    def has_opened_the_folder():
        with contextlib.suppress(FileNotFoundError):
            return any(fd.samefile(d.data_dir) for fd in Path(f"/proc/{d.pid}/fd").iterdir())

    d = daemon(start=False)
    d.data_dir.mkdir(mode=0o700)
    left_over = os.open(d.data_dir, os.O_RDONLY)
    fcntl.flock(left_over, fcntl.LOCK_EX)
    d.launch()
    wait_until(has_opened_the_folder, "the daemon to reach the lock")
    os.close(left_over)
    d.wait_for_notice("READY")


def test_a_backup_of_a_busy_daemon_restores(daemon, rng):
    d = daemon(CONFIG)
    ledger = Ledger(d)
    ledger.run_each_task_once(rng)
    backup = d.dir / "backup"
    with ledger.load(rng):
        wait_until(lambda: len(ledger.entries) > 100, "some load")
        began_ns = time.time_ns()
        accepted = {entry.spec.request_id for entry in ledger.entries if entry.id}
        d.server.Backup(pb.BackupRequest(directory=str(backup)), timeout=TIMEOUT)
        d.kill()
    shutil.rmtree(d.data_dir)

    with Daemon(CONFIG, data_dir=backup) as restored:
        kept = {job.request_id for job in api.list_jobs(restored)}
        assert accepted <= kept
        ledger.rewind(restored, kept, began_ns)
        ledger.audit()
