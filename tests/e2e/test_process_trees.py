"""Nothing that a job starts is left behind."""

import subprocess
from pathlib import Path

import pytest
from harness import pb, wait_until
from harness.processes import is_running, process_state, wait_for_pids, wait_until_ended

CONFIG = """
kinds:
  sh: {pool: io, command: [sh, -s], kill_after: 200ms}
  patient: {pool: io, command: [sh, -s], kill_after: 50s}
  worker: {pool: io, worker: [sh, tree], kill_after: 200ms}
"""

FILES = {
    "stay": "#!/bin/sh\necho $$ >> pids\nexec sleep 600\n",
    "tree": """
        ./stay &
        (./stay &)             # An orphan.
        timeout 600 ./stay &   # In another process group.
        setsid ./stay &        # In another session.
        env -i setsid -f ./stay  # Both, and without the environment.
        (trap '' TERM; ./stay) &
        exec ./stay
    """,
}
TREE_SIZE = 7
AS_PID_1 = ["unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc"]


@pytest.fixture
def d(daemon):
    return daemon(CONFIG, files=FILES)


@pytest.mark.parametrize("kind", ["sh", "worker"])
def test_cancel_ends_the_whole_tree(d, kind):
    job = d.submit(kind, ". ./tree")
    pids = wait_for_pids(d.dir / "pids", TREE_SIZE)
    d.cancel(job.id)
    assert d.wait_job(job.id).state == pb.JOB_STATE_CANCELLED
    wait_until_ended(pids)


@pytest.mark.parametrize("kind", ["sh", "worker"])
@pytest.mark.parametrize("how", ["kill", "stop"])
def test_no_child_outlives_the_daemon(d, kind, how):
    d.submit(kind, ". ./tree")
    pids = wait_for_pids(d.dir / "pids", TREE_SIZE)
    if how == "kill":
        d.kill()
    else:
        d.stop(hurry=True)
    wait_until_ended(pids)


def test_a_time_out_ends_a_command_that_ignores_term(d):
    result = d.cleave("run", "sh", "--timeout", "200ms", input="trap '' TERM; ./stay", status=1)
    assert "time" in result.stderr


def test_term_comes_first_and_its_handler_is_heard(d):
    job = d.submit("patient", "trap 'echo tidied up >&2; touch tidy; exit' TERM; ./stay & wait")
    wait_for_pids(d.dir / "pids", 1)
    d.cancel(job.id)
    d.wait_job(job.id)
    assert (d.dir / "tidy").exists()
    assert b"tidied up" in d.cleave("logs", job.id).stdout


@pytest.mark.parametrize("redirect", ["", ">/dev/null 2>&1"], ids=["holding-output", "silent"])
def test_a_background_process_does_not_hold_up_the_job(d, redirect):
    script = f"./stay {redirect} & until [ -s pids ]; do sleep 0.01; done; echo done"
    assert d.cleave("run", "sh", input=script).stdout == b"done\n"
    wait_until_ended(wait_for_pids(d.dir / "pids", 1))


def test_late_output_from_the_background_is_kept(d):
    script = "(until grep -q ') Z' /proc/$$/stat; do sleep 0.01; done; echo late) & echo early"
    assert d.cleave("run", "patient", input=script).stdout == b"early\nlate\n"


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def test_many_commands_leave_no_zombie_or_descriptor(d):
    def pipes():
        links = [path.resolve().name for path in Path(f"/proc/{d.pid}/fd").iterdir()]
        return [link for link in links if link.startswith("pipe") or "pidfd" in link]

    before = len(pipes())
    d.cleave("batch", "sh", input="true\nfalse\n" * 100, status=1)
    assert len(pipes()) == before
    assert all(map(is_running, children_of(d.pid)))


def test_as_pid_1_orphans_are_reaped_and_signals_work(daemon):
    if subprocess.run([*AS_PID_1, "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot make a PID namespace here")
    d = daemon(CONFIG, files=FILES, wrapper=AS_PID_1)
    [init] = children_of(d.process.pid)
    d.cleave("batch", "sh", input="(true &); (sleep 600 >/dev/null 2>&1 &)\n" * 10)
    wait_until(lambda: children_of(init) == [d.pid], "the orphans to be reaped")
    assert process_state(d.pid) != "Z"

    d.pid = init
    d.stop()
