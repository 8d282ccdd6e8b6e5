"""Commands that are under way when the daemon restarts neither lose nor repeat anything."""

import random

import pytest
from harness import wait_until
from harness.command import finish, listed, submit
from harness.gate import Gates

LARGE = random.Random(1).randbytes(24 << 20)


@pytest.mark.parametrize("kill", [True, False], ids=["crash", "drain"])
def test_run_and_wait(daemon, kill):
    d = daemon()
    d.cleave("pool", "pause", "cpu")
    run = d.spawn_cleave("run", "fib", "-i", 20)
    [id] = wait_until(lambda: listed(d))
    watch = d.spawn_cleave("watch", id)
    assert watch.stdout.readline() == f"{id} queued\n".encode()
    d.restart(kill=kill)
    d.cleave("pool", "resume", "cpu")
    output, errors = finish(run)
    assert output == b"6765\n" and "trying again" in errors
    assert finish(watch)[0].endswith(f"{id} succeeded\n".encode())
    assert listed(d) == [id]


@pytest.mark.parametrize("order", [[], ["--unordered"]])
def test_a_batch_prints_each_item_once(daemon, order):
    script = '#!/bin/sh\n[ "$1" != b ] || [ -e go ] || exec sleep 600\necho "$1"'
    config = 'pools: {p: {core_threads: 1}}\nkinds: {k: {pool: p, command: [./k, "{}"]}}'
    d = daemon(config, files={"k": script})
    batch = d.spawn_cleave("batch", "k", "-i", "a\nb\nc", *order)
    assert batch.stdout.readline() == b"a\n"
    d.kill()
    (d.dir / "go").touch()
    d.start()
    assert batch.stdout.read() == b"b\nc\n"
    finish(batch)


@pytest.mark.parametrize("command", ["run", "batch"])
def test_an_upload_from_a_pipe_is_sent_again(daemon, command):
    d = daemon()
    lines = b"".join(b"%0999d\n" % i for i in range(4000))
    process = d.spawn_cleave(command, "echo")
    process.stdin.write(lines[:3_000_000])
    process.stdin.flush()
    d.restart(kill=True)
    assert finish(process, input=lines[3_000_000:])[0] == lines
    assert len(listed(d)) == 1


@pytest.mark.parametrize("command", [["run"], ["batch", "-0"]], ids=["output", "item"])
def test_a_download_resumes_in_the_middle(daemon, command):
    d = daemon()
    data = LARGE.replace(b"\0", b"-") + b"\n"
    (d.dir / "input").write_bytes(data)
    process = d.spawn_cleave(*command, "echo", d.dir / "input")
    start = process.stdout.read(100)
    d.restart(kill=True)
    assert start + process.stdout.read() == data
    finish(process)


def test_a_followed_log_repeats_nothing(daemon):
    script = "#!/bin/sh\necho hello >&2\n[ -e go ] || exec sleep 600"
    d = daemon("kinds: {k: {pool: io, command: [./k]}}", files={"k": script})
    logs = d.spawn_cleave("logs", "-f", submit(d, "k", ""))
    assert logs.stdout.readline() == b"hello\n"
    d.kill()
    (d.dir / "go").touch()
    d.start()
    assert logs.stdout.read() == b"[attempt 2]\nhello\n"
    finish(logs)


def test_an_ephemeral_job_is_not_run_again(daemon):
    gates = Gates(daemon)
    run = gates.daemon.spawn_cleave("run", "gate", "-i", "once", "--ephemeral")
    gates.wait_for_start("once")
    gates.daemon.restart(kill=True)
    assert "lost the server" in finish(run, status=4)[1]
    assert gates.started() == ["once"]


def test_with_no_server_at_the_start_there_is_no_waiting(daemon):
    d = daemon(start=False)
    errors = d.cleave("run", "echo", status=4).stderr
    assert d.address in errors and "start cleaved" in errors and len(errors.splitlines()) == 1


def test_addresses_that_do_not_answer_are_passed_over(daemon):
    d = daemon()
    servers = f"unix:{d.dir}/absent, {d.address},unix:{d.dir}/absent-too"
    for _ in range(4):
        assert d.cleave("run", "echo", "-i", "hi", "--server", servers).stdout == b"hi"
    assert d.cleave("health", "--server", servers).stderr == ""


@pytest.mark.parametrize("command", ["run", "batch"])
def test_a_command_moves_to_another_node_without_a_word(cluster, command):
    nodes = cluster.nodes(2)
    nodes[0].cleave("pool", "pause", "cpu")
    servers = ",".join(node.address for node in nodes)
    process = nodes[0].spawn_cleave(command, "fib", "-i", 20, "--server", servers)
    [chosen] = wait_until(lambda: [n for n in nodes if n.metrics()("cleave_jobs_submitted_total")])
    chosen.kill()
    nodes.remove(chosen)
    nodes[0].cleave("pool", "resume", "cpu")
    assert finish(process) == (b"6765\n", "")
    assert len(listed(nodes[0])) == 1
