"""Commands: arguments, input and output, failures, limits and splitting."""

import os
import random

import pytest
from harness import Daemon, pb, run_program

CONFIG = r"""
kinds:
  cat: {pool: io, command: [cat]}
  awk: {pool: io, command: [awk, "{print}"]}
  deaf: {pool: io, command: [echo, done]}
  noisy: {pool: io, command: [sh, -c, "tee /dev/stderr"]}
  show: {pool: io, command: [printf, --, '<%s>\n', "{}"]}
  strict: {pool: io, command: [printf, "<%s>", "{}"]}
  inside: {pool: io, command: [printf, "%s", "cache/{}"]}
  params:
    pool: io
    command: [printf, "%s|", "{a}", "-b={b}", "{c}", "{{a}} {{}} x{3} ${HOME}"]
    params: {b: two, c: "-3"}
  suffixed: {pool: io, command: [printf, "%s", "{name}-v"]}
  env: {pool: io, command: [env], env: {COLOUR: green}}
  sh: {pool: io, command: [sh, -s]}
  elsewhere: {pool: io, command: [pwd], working_dir: /usr}
  signals: {pool: io, command: [grep, -E, "^Sig(Blk|Ign)", /proc/self/status]}
  hungry: {pool: io, command: [perl, -e, "$_ = 'x' x <STDIN>; print length"], memory_limit: 64MiB}
  spin: {pool: io, command: [sh, -c, "while :; do :; done"], cpu_limit: 1s}
  vanishing: {pool: io, command: [./vanishing]}
  chunks: {pool: four, command: [cat], split: lines}
  sizes: {pool: four, command: [wc, -l], split: lines}
  total: {pool: four, command: [wc, -l], split: lines, merge: [awk, "{n += $1} END {print n}"]}
  backwards: {pool: four, command: [./backwards], split: lines}
  poisoned: {pool: four, command: [./poisoned], split: lines}
  bad-merge: {pool: four, command: [cat], ok_exit: [0, 1], split: lines, merge: ["false"]}
pools:
  four: {type: thread_pool, core_threads: 4, max_threads: 4}
"""

FILES = {
    "vanishing": "#!/bin/sh\n",
    # The first chunk ends only after the last has.
    "backwards": """
        #!/bin/sh
        text=$(cat)
        case $text in first*) until [ -e last-is-done ]; do sleep 0.01; done ;; esac
        echo "$text"
        case $text in *last) touch last-is-done ;; esac
    """,
    "poisoned": """
        #!/bin/sh
        grep -q poison || exec sleep 600
        echo found poison >&2
        exit 3
    """,
}

LINES = b"".join(b"line %d\n" % n for n in range(30_000))


@pytest.fixture(scope="module")
def d():
    with Daemon(CONFIG, files=FILES, env={"DAEMON_SECRET": "hunter2"}) as started:
        yield started


@pytest.mark.parametrize("kind", ["cat", "awk", "chunks"])
def test_50_mb_passes_through(d, kind):
    text = (b"0123456789" * 10 + b"\n") * 500_000
    assert d.cleave("run", kind, "--ephemeral", input=text).stdout == text


def test_any_bytes_pass_through_while_the_log_is_busy(d):
    data = random.Random(1).randbytes(3 << 20)
    assert d.cleave("run", "noisy", input=data).stdout == data


def test_a_command_need_not_read_its_input(d):
    assert d.cleave("run", "deaf", input=bytes(4 << 20)).stdout == b"done\n"


def test_awkward_names_arrive_unchanged(d):
    names = [b"a b", b"'\"", b"new\nline", b"\xff\xfe", b"$(id); *", b"{}", b"-rf", b"x" * 131_071]
    result = d.cleave("batch", "show", "-0", input=b"\0".join(names))
    assert result.stdout == b"".join(b"<%s>\n" % name for name in names)


def test_an_empty_input_is_an_empty_argument(d):
    assert d.cleave("run", "strict").stdout == b"<>"


@pytest.mark.parametrize(
    ("kind", "value", "cause"),
    [
        ("strict", b"--help", "take it for an option"),
        ("strict", b"a\0b", "holds NUL"),
        ("strict", b"x" * 131_072, "too long"),
        ("inside", b"", "is empty"),
    ],
    ids=["option", "nul", "long", "empty"],
)
def test_an_input_that_cannot_be_data_is_refused(d, kind, value, cause):
    assert cause in d.cleave("run", kind, input=value, status=2).stderr


def test_parameters_fill_their_places(d):
    result = d.cleave("run", "params", "-p", "a=x {b} y", "-p", "b=-2")
    assert result.stdout == b"x {b} y|-b=-2|-3|{a} {} x{3} ${HOME}|"
    assert b"|-b=two|" in d.cleave("run", "params", "-p", "a=1").stdout


def test_a_bad_parameter_is_refused_before_the_job_is_accepted(d):
    assert "option" in d.cleave("submit", "params", "-p", "a=-x", status=2).stderr
    assert "option" in d.cleave("submit", "suffixed", "-p", "name=", status=2).stderr
    d.cleave("submit", "params", status=2)


def test_the_environment_is_clean(d):
    id = d.submit("env", wait=True).id
    env = dict(line.split("=", 1) for line in d.cleave("result", id).stdout.decode().splitlines())
    assert "/usr/bin" in env.pop("PATH")
    assert env == {"COLOUR": "green", "CLEAVE_JOB_ID": id, "CLEAVE_ATTEMPT": "1"}


def test_no_descriptor_or_signal_setting_is_inherited(d):
    assert d.cleave("run", "sh", input="ls /proc/$$/fd").stdout.split() == [b"0", b"1", b"2"]
    masks = d.cleave("run", "signals").stdout.split()[1::2]
    assert [int(mask, 16) & 0x7FFFFFFF for mask in masks] == [0, 0]


def test_a_child_gets_the_descriptor_limit_that_the_daemon_was_given(daemon):
    d = daemon("kinds: {sh: {pool: io, command: [sh]}}", wrapper=["prlimit", "--nofile=1000:"])
    assert d.cleave("run", "sh", input="ulimit -Sn").stdout == b"1000\n"


def test_the_working_folder(d):
    assert d.cleave("run", "sh", input="pwd").stdout == os.fsencode(d.dir.resolve()) + b"\n"
    assert d.cleave("run", "elsewhere").stdout == b"/usr\n"


def test_a_failure_shows_the_code_and_the_end_of_the_log(d):
    script = "seq 100000 >&2; printf 'the \\033[2Jend\\n' >&2; exit 7"
    error = d.cleave("run", "sh", input=script, status=1).stderr
    assert "exited with code 7: ..." in error
    assert "100000\\nthe \\x1b[2Jend" in error
    assert "signal 9 (SIGKILL)" in d.cleave("run", "sh", input="kill -9 $$", status=1).stderr


def test_a_program_that_has_gone_says_so(d):
    (d.dir / "vanishing").unlink()
    assert "vanishing: No such file" in d.cleave("run", "vanishing", status=1).stderr


def test_two_failures_then_success_make_three_attempts(d):
    script = 'echo "attempt $CLEAVE_ATTEMPT"; [ "$CLEAVE_ATTEMPT" = 3 ]'
    id = d.cleave("submit", "sh", "--retries", 2, input=script).stdout.decode().strip()
    job = d.wait_job(id)
    assert (job.state, job.attempts) == (pb.JOB_STATE_SUCCEEDED, 3)
    assert d.cleave("result", id).stdout == b"attempt 3\n"


def test_logs_follow_a_running_command(d):
    os.mkfifo(d.dir / "gate")
    id = d.submit("sh", "echo before >&2; cat gate; echo after >&2").id
    follower = d.spawn_cleave("logs", "-f", id)
    assert follower.stdout.readline() == b"before\n"
    (d.dir / "gate").write_text("")
    assert follower.stdout.read() == b"after\n"
    assert follower.wait() == 0


def test_the_memory_limit(d):
    assert d.cleave("run", "hungry", input="1000").stdout == b"1000"
    assert "memory_limit" in d.cleave("run", "hungry", input="200000000", status=1).stderr


def test_the_cpu_limit(d):
    assert "at its cpu_limit" in d.cleave("run", "spin", status=1).stderr


def test_output_past_the_limit_fails_the_job(daemon):
    d = daemon("""
        limits: {output_size: 1MiB}
        kinds:
          endless: {pool: io, command: ["yes"]}
          split: {pool: io, command: ["yes"], split: lines, merge: [cat, "{parts}"]}
          exact: {pool: io, command: [head, -c, 1M, /dev/zero]}
    """)
    assert d.cleave("run", "exact").stdout == bytes(1 << 20)
    for kind in ["endless", "split"]:
        result = d.cleave("run", kind, status=1)
        assert result.stdout == b""
        assert "limit" in result.stderr


@pytest.mark.parametrize(
    "text",
    [b"", b"\n", b"no newline", b"x" * 1_000_000, b"a\r\n" * 50_000 + b"b", LINES],
    ids=["empty", "blank", "unended", "one-line", "crlf", "usual"],
)
def test_splitting_loses_and_adds_nothing(d, text):
    assert d.cleave("run", "chunks", input=text).stdout == text
    assert int(d.cleave("run", "total", input=text).stdout) == text.count(b"\n")


def test_a_split_makes_even_chunks(d):
    sizes = list(map(int, d.cleave("run", "sizes", input=LINES).stdout.split()))
    assert len(sizes) >= 4
    assert max(sizes) < 30_000 / 4


def test_chunks_run_side_by_side_and_join_in_order(d):
    text = b"first\n" + LINES + b"last\n"
    assert d.cleave("run", "backwards", input=text).stdout == text
    assert not list((d.data_dir / "scratch").glob("split-*"))


def test_a_failed_chunk_stops_the_others(d):
    text = LINES[:25_000] + b"poison\n" + LINES[25_000:]
    error = d.cleave("run", "poisoned", input=text, status=1).stderr
    assert "exited with code 3: found poison" in error


def test_a_failed_merge_fails_the_job(d):
    assert '"false" exited with code 1' in d.cleave("run", "bad-merge", status=1).stderr


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("command: [no-such-program]", '"no-such-program" is not in'),
        ("command: [ls -l]", "list each argument by itself"),
        ("command: [./cleave.yaml]", "not an executable file"),
        ("command: [windows]", "write ./windows"),
        ("command: [./windows]", "CRLF"),
        ("command: [./marked]", "byte-order mark"),
        ("command: [cat], working_dir: nowhere", "nowhere"),
        ('command: ["{}"]', "choose what runs"),
        ('command: [sh, -c, "cat {}"]', """[sh, -c, 'program "$1"', sh, "{}"]"""),
        ('command: [env, /bin/bash, -euo, pipefail, -c, "echo {x}"]', "shell's -c script"),
        ('command: [sh, -ec, --, "echo ${x}"], params: {x: a}', "shell's -c script"),
        ('command: [python3, -c, "print({x})"], params: {x: a}', "inside the code"),
        ("command: [cat], params: {x: a}", "no argument holds {x}"),
        ('command: [cat, "{}"], split: lines', "remove {}"),
        ('command: [cat, "{parts}"]', "belongs in merge"),
        ('command: [cat], split: lines, merge: [cat, "-{parts}"]', "whole argument"),
        ("command: [cat], split: lines, merge: [no-such-merge]", "no-such-merge"),
        ("worker: [python3, missing.py]", "missing.py does not exist"),
        ('worker: [cat, "{}"]', "cannot be in its arguments"),
    ],
)
def test_check_names_the_fault(tmp_path, kind, cause):
    for name, text in {"windows": "#!/bin/sh\r\n", "marked": "\ufeff#!/bin/sh\n"}.items():
        (tmp_path / name).write_bytes(text.encode())
        (tmp_path / name).chmod(0o700)
    config = tmp_path / "cleave.yaml"
    config.write_text(f"kinds:\n  mine: {{pool: io, {kind}}}\n")
    result = run_program("cleaved", "--check", "--config", config, status=None)
    assert result.returncode != 0
    assert "cleave.yaml:2" in result.stderr
    assert cause in result.stderr
