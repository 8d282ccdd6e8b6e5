"""Warm workers: the Python module, splitting, and workers that misbehave."""

import json
import os
import random
import signal
import subprocess
import sys

import pytest
from harness import ROOT, Daemon, pb
from harness.processes import wait_until_ended

WORKER = """
    import json, os, signal, time
    from cleave_worker import BadInput, Split, serve

    def burn(seconds):
        end = time.process_time() + seconds
        while time.process_time() < end:
            pass
        return "burnt"

    def fail(error):
        raise error

    def meet(mine, other):
        open(mine, "w").close()
        while not os.path.exists(other):
            time.sleep(0.01)
        return mine

    def chain(depth):
        return Split([f"chain({depth - 1})"]) if depth else str(os.getpid())

    def count(low, high):
        if high - low == 1:
            return f"{low} "
        middle = (low + high) // 2
        return Split([f"count({low}, {middle})", f"count({middle}, {high})"])

    serve(lambda task: eval(task.text))
"""

FILES = {
    "worker.py": WORKER,
    "echo.py": "from cleave_worker import serve\nserve(lambda task: task.input)\n",
    "rounds.py": """
        from cleave_worker import Split, serve

        def merge(task, outputs):
            value = sum(map(int, outputs))
            return Split([str(value)] * 2) if value < 100 else f"{task.text} became {value}"

        serve(lambda task: task.input if task.text.isdigit() else Split(["1"]), merge)
    """,
    "broken.py": "import no_such_module\n",
}

MODULE = f"env: {{PYTHONPATH: {ROOT}/client/python, PYTHONDONTWRITEBYTECODE: '1'}}"
PYTHON = f"worker: [python3, worker.py], {MODULE}"
CONFIG = f"""
pools:
  one: {{type: thread_pool, core_threads: 1, max_threads: 1}}
  two: {{type: thread_pool, core_threads: 2, max_threads: 2}}
kinds:
  py: {{pool: two, {PYTHON}, params: {{colour: green, size: "1"}}}}
  alone: {{pool: one, {PYTHON}}}
  hasty: {{pool: two, {PYTHON}, timeout: 2s, kill_after: 100ms}}
  modest: {{pool: two, {PYTHON}, max_depth: 20, max_tasks: 200}}
  brief: {{pool: one, {PYTHON}, idle_timeout: 50ms}}
  metered: {{pool: one, {PYTHON}, cpu_limit: 1s}}
  mirror: {{pool: two, worker: [python3, echo.py], {MODULE}}}
  rounds: {{pool: two, worker: [python3, rounds.py], {MODULE}}}
  broken: {{pool: two, worker: [python3, broken.py]}}
"""

PID = "str(os.getpid())"


@pytest.fixture(scope="module")
def d():
    with Daemon(CONFIG, files=FILES) as started:
        yield started


def run(d, kind, code, *options):
    return d.cleave("run", kind, *options, input=code).stdout.decode()


def error_of(d, kind, code, status=1):
    return d.cleave("run", kind, input=code, status=status).stderr


@pytest.mark.parametrize("size", [0, 1, 65_536, 20_000_000])
def test_any_bytes_pass_through(d, size):
    data = random.Random(size).randbytes(size)
    assert d.cleave("run", "mirror", "--ephemeral", input=data).stdout == data


def test_a_large_batch_keeps_its_order(d):
    lines = b"".join(b"%d %s\n" % (n, b"x" * (n % 300)) for n in range(20_000))
    assert d.cleave("batch", "mirror", input=lines).stdout == lines


def test_a_task_knows_its_job(d):
    code = "json.dumps([task.job_id, task.attempt, dict(task.params)])"
    for size in ["2", "3"]:
        id = d.submit("py", code, params={"size": size}, wait=True).id
        expected = [id, 1, {"colour": "green", "size": size}]
        assert json.loads(d.cleave("result", id).stdout) == expected


def test_a_worker_has_only_its_own_descriptors(d):
    code = "str([fd for fd in range(1000) if os.path.exists(f'/proc/self/fd/{fd}')])"
    assert run(d, "py", code) == "[0, 1, 2, 3, 4]"


def test_a_reload_retires_the_workers_of_a_changed_kind(daemon):
    d = daemon(CONFIG, files=FILES)
    first = int(run(d, "py", PID))
    assert d.reload(CONFIG.replace("green", "blue"))
    assert run(d, "py", "task.params['colour']") == "blue"
    wait_until_ended([first])


def test_workers_are_reused_and_bounded_by_the_pool(d):
    pids = d.cleave("batch", "py", input=f"{PID}\n" * 2000).stdout.split()
    assert len(set(pids)) <= 2
    assert run(d, "alone", PID) == run(d, "alone", PID)


def test_an_idle_worker_is_retired_and_replaced(d):
    first = int(run(d, "brief", PID))
    wait_until_ended([first])
    assert int(run(d, "brief", PID)) != first


def test_a_worker_that_died_while_idle_fails_nothing(d):
    first = int(run(d, "alone", PID))
    os.kill(first, signal.SIGKILL)
    wait_until_ended([first])
    assert int(run(d, "alone", PID)) != first


def test_prints_go_to_their_own_log(d):
    for text in ["result 3", "another"]:
        id = d.submit("alone", f"print({text!r}, end='') or 'fine'", wait=True).id
        assert d.cleave("result", id).stdout == b"fine"
        assert d.cleave("logs", id).stdout.decode().strip() == text


def test_an_exception_fails_the_task_but_keeps_the_worker(d):
    pid = run(d, "alone", PID)
    assert "ZeroDivisionError: division by zero" in error_of(d, "alone", "1 / 0")
    assert "must be bytes or str, not int" in error_of(d, "alone", "1")
    assert "no good" in error_of(d, "alone", "fail(BadInput('no good'))", status=2)
    assert run(d, "alone", PID) == pid


def test_a_failed_task_is_tried_again(d):
    assert run(d, "py", "'third' if task.attempt == 3 else os._exit(1)", "--retries", 2) == "third"


def test_children_run_side_by_side(d):
    assert run(d, "py", """Split(["meet('a', 'b')", "meet('b', 'a')"])""") == "ab"


@pytest.mark.parametrize("pool", ["two", "cpu"])
def test_outputs_merge_in_order(d, pool):
    expected = "".join(f"{n} " for n in range(1000))
    assert run(d, "py", "count(0, 1000)", "--pool", pool) == expected


def test_a_deep_split_finishes_on_one_worker(d):
    assert run(d, "alone", "chain(5000)") == run(d, "alone", PID)


def test_an_empty_split_is_merged(d):
    assert run(d, "py", "Split([])") == ""


def test_a_merge_may_split_again(d):
    assert run(d, "rounds", "start") == "start became 128"


def test_items_of_a_batch_may_split(d):
    sizes = [n % 4 + 1 for n in range(300)]
    result = d.cleave("batch", "py", input="".join(f"count(0, {size})\n" for size in sizes))
    assert [len(line.split()) for line in result.stdout.splitlines()] == sizes


def test_runaway_splitting_meets_a_limit(d):
    assert "max_depth (20)" in error_of(d, "modest", "Split([task.input] * 2)")
    assert "max_tasks (200)" in error_of(d, "modest", "count(0, 500)")
    assert "max_tasks (200)" in error_of(d, "modest", "Split(['1'] * 5000)")


def test_a_failed_child_stops_its_siblings(d):
    assert "ZeroDivisionError" in error_of(d, "py", "Split(['time.sleep(600)', '1 / 0'])")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("print('last words') or os._exit(9)", "exited with code 9 before it replied: last words"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "SIGKILL"),
        ("os.write(4, b'hello') and time.sleep(600)", 'sent "hello"'),
        ("os.write(4, b'result 5\\nab') and os._exit(0)", "exited with code 0"),
        ("os.write(4, b'result 99999999999999\\n') and time.sleep(600)", "output limit"),
        ("os.close(4) or time.sleep(600)", "closed descriptor 4"),
    ],
    ids=["exit", "signal", "nonsense", "half", "huge", "closed"],
)
def test_a_bad_worker_fails_only_its_own_item(d, code, cause):
    items = [f"'{n}'" for n in range(600)]
    items[400] = code
    result = d.cleave("batch", "py", input="\n".join(items), status=1)
    assert result.stdout.split() == [b"%d" % n for n in range(600) if n != 400]
    assert cause in result.stderr


def test_a_hung_worker_fails_only_its_own_item(d):
    items = [f"'{n}'" for n in range(600)]
    items[400] = "time.sleep(600)"
    result = d.cleave("batch", "hasty", input="\n".join(items), status=1)
    assert result.stdout.split() == [b"%d" % n for n in range(600) if n != 400]


def test_a_worker_that_cannot_start_says_why(d):
    for _ in range(3):
        assert "No module named 'no_such_module'" in error_of(d, "broken", "")
    assert d.submit("mirror", "still here", wait=True).state == pb.JOB_STATE_SUCCEEDED


def test_the_cpu_limit_is_for_each_task(d):
    assert d.cleave("batch", "metered", input="burn(0.7)\n" * 3).stdout == b"burnt\n" * 3
    assert "at its cpu_limit" in error_of(d, "metered", "burn(600)")


def test_a_worker_run_by_hand_explains_itself(d):
    env = {"PYTHONPATH": f"{ROOT}/client/python"}
    result = subprocess.run([sys.executable, "-B", d.dir / "echo.py"], env=env, capture_output=True)
    assert result.returncode == 1
    assert b"is a Cleave worker" in result.stderr
