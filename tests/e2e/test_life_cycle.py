"""A job's life, as the cleave command sees it."""

import pytest
from harness import pb, wait_until
from harness.command import finish, listed, status, submit
from harness.gate import Gates

# Fails until it has been run as often as its input says.
FLAKY = {
    "config": 'kinds: {flaky: {pool: io, command: [./flaky, "{}"]}}',
    "files": {
        "flaky": """
            #!/bin/sh
            echo >> "tries-$1"
            tries=$(wc -l < "tries-$1")
            echo "try $tries" >&2
            [ "$tries" -ge "$1" ] && echo "done $1"
            """
    },
}


def test_a_request_id_names_one_job_across_restarts(daemon):
    d = daemon()
    first = submit(d, "echo", "a", "--request-id", "r")
    assert submit(d, "echo", "a", "--request-id", "r") == first
    d.restart(kill=True)
    assert submit(d, "echo", "a", "--request-id", "r") == first
    assert d.cleave("run", "echo", "--request-id", "r", input="a").stdout == b"a"
    assert '"r"' in d.cleave("run", "echo", "-i", "b", "--request-id", "r", status=2).stderr
    assert listed(d) == [first]


def test_without_a_request_id_equal_jobs_are_distinct(daemon):
    d = daemon()
    jobs = [status(d, submit(d, "echo", "a")) for _ in range(2)]
    assert len({job["request_id"] for job in jobs} - {""}) == 2


def test_priorities_order_a_priority_queue(daemon):
    gates = Gates(daemon, "{core_threads: 1, queue: {type: priority}}")
    gates.start("first")
    for name, priority in [("low", -5), ("usual", 0), ("high", 9), ("high-too", 9)]:
        submit(gates.daemon, "gate", name, "--priority", priority)
    order = ["first", "high", "high-too", "usual", "low"]
    for name in order:
        gates.open(name)
    assert gates.started() == order


def test_a_time_out_fires_in_a_full_pool_and_counts_only_running_time(daemon):
    gates = Gates(daemon, "{core_threads: 1, queue: {capacity: 2}}")
    d = gates.daemon
    gates.start("first")
    slow = submit(d, "gate", "slow", "--timeout", "50ms")
    behind = submit(d, "gate", "behind")
    d.cleave("run", "sleep", "-i", "100ms")
    assert status(d, slow)["state"] == "queued"
    gates.open("first")
    assert d.cleave("wait", slow, status=1).stdout.decode() == f"{slow} timed_out\n"
    gates.open("behind")
    d.cleave("wait", behind)


def test_retries_keep_every_attempt_and_its_log(daemon):
    d = daemon(**FLAKY)
    [job] = d.cleave_json("run", "flaky", "-i", 3, "--retries", 2)
    assert (job["output"], job["attempts"]) == ("done 3\n", 3)
    assert [attempt["number"] for attempt in job["failed_attempts"]] == [1, 2]
    assert "try 2" in job["failed_attempts"][1]["error"]
    log = d.cleave("logs", job["id"]).stdout
    assert log == b"try 1\n[attempt 2]\ntry 2\n[attempt 3]\ntry 3\n"

    [job] = d.cleave_json("run", "flaky", "-i", 9, "--retries", 1, status=1)
    assert (job["state"], job["attempts"]) == ("failed", 2)


def test_bad_input_is_not_retried(daemon):
    [job] = daemon().cleave_json("run", "fib", "-i", "x", "--retries", 5, status=2)
    assert (job["state"], job["attempts"], job["bad_input"]) == ("failed", 1, True)


def test_cancel_frees_a_queue_slot_at_once(daemon):
    gates = Gates(daemon, "{core_threads: 1, queue: {capacity: 1}}")
    d = gates.daemon
    running = gates.start("running").id
    queued = submit(d, "gate", "queued")
    assert '"p"' in d.cleave("submit", "gate", "-i", "extra", status=3).stderr
    assert d.cleave("cancel", queued).stdout.decode() == f"{queued} cancelled\n"
    extra = submit(d, "gate", "extra")
    d.cleave("cancel", running)
    gates.open("extra")
    d.cleave("wait", extra)
    assert gates.started() == ["running", "extra"]
    assert "already ended" in d.cleave("cancel", extra).stderr
    assert status(d, extra)["state"] == "succeeded"


def test_retry_makes_a_new_job(daemon):
    d = daemon(**FLAKY)
    failed = submit(d, "flaky", 2, "--label", "a=b")
    d.cleave("wait", failed, status=1)
    [again] = d.cleave_json("retry", failed)
    assert (again["retry_of"], again["labels"]) == (failed, {"a": "b"})
    assert d.cleave("result", again["id"]).stdout == b"done 2\n"
    assert status(d, failed)["state"] == "failed"
    d.cleave("retry", again["id"], status=2)


@pytest.mark.parametrize("cancelled_retries", [0, 2])
def test_retry_of_a_batch_runs_only_what_did_not_succeed(daemon, cancelled_retries):
    d = daemon(**FLAKY)
    *_, batch = d.cleave_json("batch", "flaky", input="1\n2\n0\n", status=1)
    d.cleave("pool", "pause", batch["pool"])
    for _ in range(cancelled_retries):
        [batch] = d.cleave_json("retry", batch["id"])
        d.cancel(batch["id"])
    d.cleave("pool", "resume", batch["pool"])
    again = d.cleave("retry", batch["id"]).stdout.decode().strip()
    assert d.cleave("result", again).stdout == b"done 1\ndone 2\ndone 0\n"
    assert [len((d.dir / f"tries-{n}").read_text()) for n in (1, 2, 0)] == [1, 2, 1]


def test_after_waits_visibly_and_across_a_restart(daemon):
    d = daemon()
    d.cleave("pool", "pause", "cpu")
    first = submit(d, "fib", 10)
    second = submit(d, "echo", "second", "--after", first)
    d.restart(kill=True)
    assert status(d, second)["state"] == "waiting"
    assert f"waiting for job {first}" in d.cleave("status", second).stdout.decode()
    d.cleave("pool", "resume", "cpu")
    assert d.cleave("result", second).stdout == b"second"


def test_input_from_joins_outputs_and_leaves_standard_input_alone(daemon):
    d = daemon()
    a, b = submit(d, "echo", "a\n"), submit(d, "fib", 10)
    process = d.spawn_cleave("run", "echo", "--input-from", b, "--input-from", a)
    assert process.stdout.read() == b"55\na\n"
    finish(process)


@pytest.mark.parametrize("option", ["--after", "--input-from"])
def test_a_failed_dependency_fails_its_dependants_by_name(daemon, option):
    d = daemon()
    first = submit(d, "sleep", "1h")
    second = submit(d, "echo", "", option, first)
    third = submit(d, "echo", "", option, second)
    d.cleave("cancel", first)
    assert f"job {second}" in d.cleave_json("wait", third, status=1)[0]["error"]
    assert f"job {first}" in status(d, second)["error"]
    assert "999" in d.cleave("submit", "echo", option, 999, status=2).stderr


def test_filters(daemon):
    d = daemon()
    red = submit(d, "echo", "", "--label", "colour=red", "--label", "size=a=b")
    blue = submit(d, "fib", 1, "--label", "colour=blue")
    bad = submit(d, "fib", "x", "--label", "colour=red")
    d.cleave("wait", red, blue, bad, status=2)
    assert listed(d) == [bad, blue, red]
    assert listed(d, "--label", "colour=red") == [bad, red]
    assert listed(d, "--label", "colour=red", "--label", "size=a=b") == [red]
    assert listed(d, "--kind", "fib", "--state", "Succeeded") == [blue]
    assert listed(d, "--pool", "io") == [red]
    assert "timed_out" in d.cleave("list", "--state", "faild", status=2).stderr
    assert 'did you mean "echo"' in d.cleave("list", "--kind", "ecoh").stderr
    assert 'did you mean "cpu"' in d.cleave("list", "--pool", "cpo").stderr
    assert d.cleave("list", "--kind", "sort", "--pool", "text").stderr == ""


def test_paging(daemon):
    d = daemon()
    request = pb.StreamJobsRequest(specs=[pb.JobSpec(kind="echo")] * 2100, wait=True)
    outcomes = [o for reply in d.jobs.StreamJobs(iter([request])) for o in reply.outcomes]
    newest_first = sorted((outcome.id for outcome in outcomes), key=int, reverse=True)
    assert listed(d, "--all") == newest_first
    assert listed(d, "--limit", 1001) == newest_first[:1001]
    short = d.cleave("list")
    assert len(short.stdout.splitlines()) == 51 and "--all" in short.stderr


def test_watch_shows_progress_until_the_end(daemon):
    gates = Gates(daemon)
    d = gates.daemon
    id = d.cleave("batch", "gate", "--detach", input="a\nb\n").stdout.decode().strip()
    watch = d.spawn_cleave("watch", id)
    gates.open("a")
    assert f"{id} running: 1/2 items\n".encode() in watch.stdout
    assert status(d, id)["progress"] == {"done": 1, "total": 2, "failed_items": 0}
    gates.open("b")
    assert watch.stdout.read().endswith(f"{id} succeeded: 2/2 items\n".encode())
    finish(watch)


def test_delete_takes_only_ended_jobs_and_carries_on_past_the_others(daemon):
    d = daemon()
    running, ended = submit(d, "sleep", "1h"), submit(d, "echo", "")
    d.cleave("wait", ended)
    errors = d.cleave("delete", running, 999, ended, status=2).stderr
    assert len(errors.splitlines()) == 2
    assert listed(d) == [running]
    assert ended in d.cleave("result", ended, status=2).stderr


def test_an_ephemeral_job_is_not_stored_and_ends_with_its_command(daemon):
    d = daemon()
    assert d.cleave("run", "echo", "--ephemeral", input="hi").stdout == b"hi"
    assert d.cleave("batch", "fib", "--ephemeral", input="5\n6").stdout == b"5\n8\n"
    assert "use run" in d.cleave("submit", "echo", "--ephemeral", status=2).stderr
    process = d.spawn_cleave("run", "sleep", "-i", "1h", "--ephemeral")
    wait_until(lambda: d.metrics()("cleave_jobs_submitted_total") == 3)
    process.kill()
    d.wait_for_metric("cleave_jobs_finished_total", 1, state="cancelled")
    assert listed(d) == []
