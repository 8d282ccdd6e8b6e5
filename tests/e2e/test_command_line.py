"""The cleave command itself: usage, inputs, output formats, signals and terminals."""

import base64
import os
import pty
import random
import re
import select
import signal
import socket
import subprocess

import pytest
from harness import BIN_DIR, TIMEOUT, Daemon, run_program, wait_until
from harness.command import finish, listed, status, submit
from harness.programs import environment

NASTY = 'a"\\\n\x1b[2J\x9b\u4e16'


@pytest.fixture(scope="module")
def d():
    with Daemon("kinds: {noisy: {pool: io, command: [sh, -c, 'cat >&2; exit 1']}}") as daemon:
        yield daemon


class Terminal:
    def __init__(self):
        self.master, self.fd = pty.openpty()
        self.seen = b""

    def expect(self, pattern):
        while not re.search(pattern, self.seen):
            assert select.select([self.master], [], [], TIMEOUT)[0], self.seen
            self.seen += os.read(self.master, 65536)


@pytest.fixture
def terminal():
    terminal = Terminal()
    yield terminal
    os.close(terminal.master)
    os.close(terminal.fd)


def test_every_command_has_help():
    overview = run_program("cleave", "--help").stdout.decode()
    commands = re.findall(r"^  ([a-z]+)   ", overview, re.MULTILINE)
    assert {"run", "batch", "top", "pool", "bench"} < set(commands)
    for command in [*commands, "pool set"]:
        text = run_program("cleave", *command.split(), "--help").stdout.decode()
        # Without "Usage:", which newer releases of CLI11 leave out.
        assert f"cleave {command} [OPTIONS]" in text
        assert run_program("cleave", "help", *command.split()).stdout.decode() == text


@pytest.mark.parametrize("program", ["cleave", "cleaved"])
def test_examples_in_the_help_keep_their_layout(program):
    assert f"Examples:\n  {program} " in run_program(program, "--help").stdout.decode()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give a command"),
        ("rnu echo", 'did you mean "run"'),
        ("pool puase io", 'did you mean "pause"'),
        ("run", "KIND is required"),
        ("run echo --timout 1s", 'did you mean "--timeout"'),
        ("run echo --timeout 5", '--timeout: "5" is not a duration'),
        ("run echo --priority 1.5", '--priority: "1.5" is not a whole number'),
        ("run echo -p top", '"top" is not KEY=VALUE'),
        ("run echo file -i text", "excludes"),
        ("run echo --timout=1s", 'unknown option "--timout=1s"'),
        ("run echo a.txt b.txt", 'unexpected argument "b.txt"'),
        ("run echo -i a -i b", "--input: give it only once"),
        ("run echo --request-id z --ephemeral", "excludes"),
        ("run echo --request-id=", "--request-id: it is empty"),
        ("run echo --pool=", "--pool: it is empty"),
        ("health --server=", "--server: it is empty"),
        ("health --access=", "--access: it is empty"),
        ("run wordcount --top 1", 'unknown option "--top" (choices'),
        ("run echo -- -file more", 'unexpected argument "more"'),
        ("--timeout 3s run echo", "put --timeout after the command"),
        ("pool io pause", 'unknown command "io"'),
        ("run echo absent.txt", "cannot open absent.txt"),
        ("run fib 30", "give it with -i"),
        ("run echo /", "Is a directory"),
        ("run srot", 'did you mean "sort"'),
        ("run echo --pool oi", "choices: cpu, io, text"),
        ("run wordcount -p tpo=1", '"top"'),
        ("run echo --label a=\udcff", "is not UTF-8"),
        ("status abc", '"abc"'),
        (
            "status a\u202e\ufeff\u2069\u202a",
            r'"a\xe2\x80\xae\xef\xbb\xbf\xe2\x81\xa9\xe2\x80\xaa"',
        ),
        ("status 1 2", 'unexpected argument "2"'),
        ("list --limit 1 --all", "excludes"),
        ("pool set io max_thread=1", 'did you mean "max_threads"'),
        ("pool set io keep_alive=soon", 'keep_alive: "soon" is not a duration'),
        ("pool set io rejection=drop", "discard_oldest"),
        ("health --server 7070", "HOST:PORT"),
        ("health --access absent.yaml", "cannot open absent.yaml"),
        ("completion csh", "bash, zsh, fish"),
    ],
)
def test_bad_usage_is_explained(d, words, message):
    result = d.cleave(*words.split(), status=2)
    assert message in result.stderr and result.stdout == b""


def test_sources_of_input(d, tmp_path):
    path = tmp_path / "list"
    path.write_bytes(b"from a file")
    assert d.cleave("run", "echo", "list", cwd=tmp_path).stdout == b"from a file"
    assert d.cleave("run", "wordcount", "-p", "top=1", path).stdout == b"a\t1\n"
    assert d.cleave("run", "echo", "-", input="piped").stdout == b"piped"
    assert d.cleave("run", "echo", "-i", "", input="unread").stdout == b""
    assert d.cleave("run", "echo", "--input=", "--ephemeral", input="unread").stdout == b""
    assert d.cleave("run", "echo", "-i", "--input=").stdout == b"--input="
    assert d.cleave("run", "echo", "-i", "-5").stdout == b"-5"
    assert d.cleave("run", "echo", "/proc/self/comm").stdout == b"cleave\n"
    with path.open("rb", buffering=0) as partly_read:
        partly_read.seek(5)
        assert finish(d.spawn_cleave("run", "echo", stdin=partly_read))[0] == b"a file"


@pytest.mark.parametrize("text", ["{}", "[]", "[1,2]", "[[1100]]", "++", "%%", '"a"', "pool.set"])
def test_an_argument_is_taken_as_it_is(d, tmp_path, text):
    for words in ["-i", text], [f"-i{text}"], [f"--input={text}"]:
        assert d.cleave("run", "echo", *words, input="unread").stdout == text.encode()
    (tmp_path / text).write_bytes(b"a file")
    assert d.cleave("run", "echo", text, cwd=tmp_path, input="unread").stdout == b"a file"
    assert d.cleave("wait", text, status=2).stderr.count("cleave:") == 1


@pytest.mark.parametrize("size", [4096, 512 << 10, (5 << 20) + 1])
@pytest.mark.parametrize("options", [[], ["--ephemeral"]])
def test_any_bytes_pass_through(d, size, options):
    data = random.Random(size).randbytes(size)
    assert d.cleave("run", "echo", *options, input=data).stdout == data


def test_finding_the_server(daemon, tmp_path):
    d = daemon(start=False)
    state = d.dir / "50% a#b"
    d.data_dir, d.address = state / "cleave", "unix:unused"
    d.launch()
    d.wait_for_notice("READY")
    address = f"unix:{state}/cleave/cleave.sock"
    run_program("cleave", "health", env={"XDG_STATE_HOME": state})
    run_program("cleave", "--server", address, "health", env={"CLEAVE_SERVER": f"unix:{d.dir}/no"})
    (tmp_path / "access").write_bytes(f'\ufeffServer: "{address}"\r\n\r\n'.encode())
    run_program("cleave", "health", env={"CLEAVE_ACCESS": tmp_path / "access"})


def test_a_remote_server_by_name_and_never_through_a_proxy(daemon):
    d = daemon(args=["--listen", "127.0.0.1:0"])
    server = d.tcp_addresses[0].replace("127.0.0.1", "localhost")
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = {"CLEAVE_SERVER": server, "http_proxy": url, "https_proxy": url}
        access = d.data_dir / "access.yaml"
        assert d.cleave("run", "echo", "-i", "hi", "--access", access, env=env).stdout == b"hi"
        assert "access.yaml" in d.cleave("pools", env=env, status=4).stderr


@pytest.mark.parametrize("text", ["s3cret", "token: [s3cret", "s3cret: a", "token: s3cret \u00e9"])
def test_a_broken_access_file_is_located_and_not_quoted(d, tmp_path, text):
    (tmp_path / "access").write_text(text)
    errors = d.cleave("health", "--access", tmp_path / "access", status=2).stderr
    assert "access:1: " in errors and "s3cret" not in errors


def test_json_carries_any_text(d):
    [job] = d.cleave_json("run", "echo", "-i", NASTY, "--label", f"k={NASTY}")
    assert (job["output"], job["labels"]) == (NASTY, {"k": NASTY})
    assert (job["kind"], job["pool"], job["state"]) == ("echo", "io", "succeeded")
    assert "error" not in job
    for binary in [b"\xff", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe4\xb8"]:
        [job] = d.cleave_json("run", "echo", input=binary)
        assert base64.b64decode(job["output_base64"]) == binary


def test_users_text_cannot_drive_a_terminal(d, terminal):
    id = submit(d, "noisy", NASTY, "--label", f"k={NASTY}")
    for words in [["wait", id], ["status", id], ["status", id, "--json"], ["list"]]:
        result = d.cleave(*words, status=None)
        assert not re.search("[\x1b\x9b]", result.stdout.decode() + result.stderr)
    assert d.cleave("logs", id).stdout == NASTY.encode()
    finish(d.spawn_cleave("logs", id, stdout=terminal.fd))
    terminal.expect(re.escape(rb"\x1b[2J"))


def test_a_flag_may_be_given_a_value(d):
    assert d.cleave("health", "--json=true").stdout.startswith(b"{")
    assert d.cleave("health", "--json=false").stdout.startswith(b"serving")


def test_tables_are_aligned(d):
    header, *rows = d.cleave("pools").stdout.decode().splitlines()
    assert [row[header.index("REJECTION") :].split()[0] for row in rows] == ["abort"] * 3
    header, *rows = d.cleave("kinds").stdout.decode().splitlines()
    assert {row[header.index("POOL") :].split()[0] for row in rows} == {"cpu", "io", "text"}


def test_pool_set(daemon):
    d = daemon()
    settings = ["core_threads=2", "max_threads=3", "keep_alive=1m", "queue.capacity=7"]
    [pool] = d.cleave_json("pool", "set", "io", *settings, "rejection=block")
    assert (pool["core_threads"], pool["max_threads"], pool["queue_capacity"]) == (2, 3, 7)
    assert (pool["keep_alive_seconds"], pool["rejection"]) == (60, "block")
    assert "max_threads" in d.cleave("pool", "set", "io", "core_threads=9", status=2).stderr
    assert b"paused" in d.cleave("pool", "pause", "io").stdout


def test_a_discarded_job_is_not_a_success(daemon):
    d = daemon("pools: {io: {core_threads: 1, queue: {type: synchronous}, rejection: discard}}")
    submit(d, "sleep", "1h")
    for command in ["run", "submit"]:
        assert "discarded" in d.cleave(command, "echo", status=1).stderr


def test_a_backup_becomes_a_data_folder(d, daemon):
    [job] = d.cleave_json("run", "echo", "-i", "kept")
    d.cleave("backup", "copy", cwd=d.dir)
    assert daemon(data_dir=d.dir / "copy").cleave("result", job["id"]).stdout == b"kept"


@pytest.mark.parametrize("command", ["run", "batch"])
def test_ctrl_c_cancels(d, command):
    process = d.spawn_cleave(command, "sleep", "-i", "1h", "--label", f"test={command}")
    [id] = wait_until(lambda: listed(d, "--label", f"test={command}"))
    process.send_signal(signal.SIGINT)
    errors = finish(process, -signal.SIGINT)[1]
    assert errors.count(f"job {id} cancelled") == 1
    assert ("1 of its 1 items did not finish" in errors) == (command == "batch")
    assert status(d, id)["state"] == "cancelled"


def test_ctrl_c_leaves_a_background_command_alone(d):
    def ignore():
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    process = d.spawn_cleave("run", "sleep", "-i", "1h", "--label", "test=bg", preexec_fn=ignore)
    [id] = wait_until(lambda: listed(d, "--label", "test=bg"))
    process.send_signal(signal.SIGINT)
    d.cancel(id)
    finish(process, 1)


def test_a_malformed_id_does_not_stop_the_others(d):
    ids = [d.submit("echo", wait=True).id for _ in range(2)]
    assert '"abc"' in d.cleave("delete", ids[0], "abc", ids[1], status=2).stderr
    assert not set(ids) & set(listed(d))


def test_a_job_that_is_slow_to_cancel_holds_up_no_other(daemon):
    script = "#!/bin/sh\ntrap '' TERM; mkfifo gate; exec cat gate\n"
    config = "kinds: {stubborn: {pool: io, command: [./stubborn], kill_after: 1h}}"
    d = daemon(config, files={"stubborn": script})
    ids = [d.submit("stubborn").id] + [d.submit("sleep", "1h").id for _ in range(100)]
    wait_until((d.dir / "gate").exists)
    process = d.spawn_cleave("cancel", *ids)
    try:
        d.wait_for_metric("cleave_jobs_finished_total", 100, state="cancelled")
    finally:
        (d.dir / "gate").write_text("")
    assert finish(process, 0)[0].decode().split()[::2] == ids


def test_ctrl_c_during_the_input_submits_nothing(d):
    before = listed(d)
    process = d.spawn_cleave("run", "echo")
    process.stdin.write(bytes(1 << 20))
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)
    assert listed(d) == before


def test_a_closed_pipe_quietly_cancels_the_batch(d):
    read_end, write_end = os.pipe()
    os.close(read_end)
    process = d.spawn_cleave("batch", "sleep", "-i", "1ms\n1h", stdout=write_end)
    os.close(write_end)
    assert finish(process, -signal.SIGPIPE)[1] == ""
    assert d.cleave_json("list")[0]["state"] == "cancelled"


@pytest.mark.parametrize("command", [["run"], ["run", "--json"], ["submit"]])
def test_output_that_cannot_be_written_is_not_lost(d, command):
    with open("/dev/full", "wb") as full:
        errors = finish(d.spawn_cleave(*command, "echo", "-i", "precious", stdout=full), 2)[1]
    assert "No space left" in errors
    assert d.cleave("result", re.search(r"cleave result (\d+)", errors)[1]).stdout == b"precious"


def test_progress_shows_on_a_terminal_only(d, terminal):
    assert d.cleave("run", "sleep", "-i", "600ms").stderr == ""
    process = d.spawn_cleave("batch", "sleep", "-i", "1ms\n1h", stderr=terminal.fd)
    terminal.expect(rb"\[#{12}\.{12}\] job \d+ running: 1/2 items")
    process.send_signal(signal.SIGINT)
    finish(process, -signal.SIGINT)


def test_top(d, terminal):
    id = submit(d, "sleep", "1h")
    top = d.spawn_cleave("top", stdin=terminal.fd, stdout=terminal.fd)
    terminal.expect(rb"(?s)UTILISATION.*io .* 1/64.*RUNNING.*%s +sleep" % id.encode())
    os.write(terminal.master, b"q")
    finish(top)
    terminal.expect(rb"\x1b\[\?1049l")
    pools = d.cleave_json("top", "--interval", "10ms")
    assert [pool["active_threads"] for pool in pools if pool["name"] == "io"] == [1]
    d.cleave("cancel", id)


def test_bench_counts_what_the_server_counts(daemon):
    d = daemon()
    [report] = d.cleave_json("bench", "--duration", "200ms", "--concurrency", 8)
    d.wait_for_metric("cleave_jobs_finished_total", report["succeeded"], state="succeeded")
    assert 0 < report["p50_seconds"] <= report["p99_seconds"] <= report["max_seconds"]
    assert listed(d) == []
    [report] = d.cleave_json(
        "bench", "sleep", "-i", "20ms", "--duration", "50ms", "--durable", "--rate", 100
    )
    assert len(listed(d)) == report["succeeded"] <= 5 and report["p50_seconds"] > 0.019
    assert '"x"' in d.cleave("bench", "fib", "-i", "x", "--duration", "10ms", status=1).stderr
    d.cleave("bench", "srot", status=2)


def test_bench_at_a_low_rate_reports_no_more_than_that(d):
    [report] = d.cleave_json("bench", "--rate", 1, "--duration", "100ms")
    assert report["succeeded"] == 1 and report["jobs_per_second"] <= 1


@pytest.mark.parametrize("pace", [[], ["--rate", 100]])
def test_bench_fails_when_every_job_is_refused(daemon, pace):
    d = daemon("pools: {io: {core_threads: 1, queue: {type: synchronous}}}")
    d.cleave("pool", "pause", "io")
    errors = d.cleave("bench", "--duration", "500ms", *pace, status=3).stderr
    assert 'the first refusal: pool "io"' in errors


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cleave re", "result retry"),
        ("cleave pool ", "set pause resume"),
        ("cleave run s", "skew sleep sort"),
        ("cleave run wordcount -p to", "top="),
        ("cleave run echo --pool ", "cpu io text"),
        ("cleave run echo ", ""),
        ("cleave batch echo --fa", "--fail-fast"),
        ("cleave list --state s", "succeeded"),
        ("cleave pool set io core_threads=1 ma", "max_threads="),
    ],
)
def test_completion_in_bash(d, line, expected):
    script = """source <("$0" completion bash); COMP_LINE=$1 COMP_POINT=${#1}
                _cleave "$0"; echo "${COMPREPLY[@]}" """
    env = environment({"CLEAVE_SERVER": d.address})
    command = ["bash", "-c", script, BIN_DIR / "cleave", line]
    assert subprocess.check_output(command, env=env, text=True).strip() == expected
