"""Commands that misbehave, all at once, while ordinary jobs go on beside them."""

import os

from harness import pb, wait_until
from harness.processes import wait_for_pids, wait_until_ended

# A script, how its job ends, and a part of the error.
SCRIPTS = [
    ("exec yes", "FAILED", "output"),
    ("yes >&2", "TIMED_OUT", ""),
    ("trap '' TERM PIPE; while :; do echo a line; done", "FAILED", "output"),
    ("kill -STOP $$", "TIMED_OUT", ""),
    ("trap '' TERM; exec <&- >&- 2>&-; sleep 600", "TIMED_OUT", ""),
    ("kill -KILL 0", "FAILED", "SIGKILL"),
    ("ulimit -c 0; kill -SEGV $$", "FAILED", "SIGSEGV"),
    (r"printf '\033[2J\377\0' >&2; exit 1", "FAILED", r"\x1b[2J\xff"),
    ("head -c 1 >/dev/null; sleep 600", "TIMED_OUT", ""),
    ("for i in $(seq 50); do sleep 600 & echo $! >> pids; done", "SUCCEEDED", ""),
    ("sh -c 'kill -STOP $$' & echo $! >> pids", "SUCCEEDED", ""),
    ("read answer </dev/tty", "FAILED", "/dev/tty"),
]


def test_bad_commands_harm_only_their_own_jobs(daemon):
    files = {
        f"bad{i}": f"#!/bin/sh\necho $$ >> pids\n{script}\n"
        for i, (script, _, _) in enumerate(SCRIPTS)
    }
    kinds = "".join(
        f"  {name}: {{pool: io, command: [./{name}], kill_after: 100ms}}\n" for name in files
    )
    d = daemon(
        f"limits: {{output_size: 200KiB}}\nkinds:\n  cat: {{command: [cat]}}\n{kinds}", files=files
    )

    def descriptors():
        return len(os.listdir(f"/proc/{d.pid}/fd"))

    d.submit("cat", wait=True)
    before = descriptors()
    jobs = [
        d.submit(name, bytes(500_000), timeout={"seconds": 1 if state == "TIMED_OUT" else 600})
        for name, (_, state, _) in zip(files, SCRIPTS, strict=True)
    ]
    assert d.submit("cat", "good", wait=True).output == b"good"
    for job, (script, state, error) in zip(jobs, SCRIPTS, strict=True):
        job = d.wait_job(job.id)
        assert pb.JobState.Name(job.state) == f"JOB_STATE_{state}", (script, job.failure)
        assert error in job.failure.message, script
    wait_until_ended(wait_for_pids(d.dir / "pids", 50))
    # The store opens a few for its readers.
    wait_until(lambda: descriptors() <= before + 4, lambda: f"{descriptors()} to be {before}")
