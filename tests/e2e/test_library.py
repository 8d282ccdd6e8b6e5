"""The C++ client library: tests/client/client_test.cc and the example, against a real daemon."""

import subprocess

import pytest
from harness import BIN_DIR, run_program, wait_until
from harness.command import finish
from harness.programs import environment


@pytest.fixture
def suite():
    """Starts one suite of client_test."""
    started = []

    def start(name, server):
        command = [BIN_DIR / "client_test", f"--gtest_filter={name}.*"]
        env = environment({"CLEAVE_SERVER": server})
        started.append(subprocess.Popen(command, env=env, stdout=subprocess.PIPE))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def passes(process):
    assert b"[       OK ]" in finish(process)[0]


def test_with_a_steady_server(daemon, suite):
    d = daemon("pools: {tight: {type: thread_pool, core_threads: 1, queue: {capacity: 1}}}")
    passes(suite("Steady", d.address))


@pytest.mark.parametrize("name", ["Interrupted", "EachInterrupted"])
@pytest.mark.parametrize("kill", [True, False], ids=["crash", "drain"])
def test_streams_ride_out_a_restart(daemon, suite, kill, name):
    d = daemon()
    d.cleave("pool", "pause", "io")
    process = suite(name, d.address)
    d.wait_for_metric("cleave_jobs_submitted_total", lambda jobs: jobs > 0)
    d.restart(kill=kill)
    d.cleave("pool", "resume", "io")
    passes(process)


def addresses(nodes):
    return ",".join(node.address for node in nodes)


def submitted(node):
    return node.metrics()("cleave_jobs_submitted_total")


def test_calls_are_balanced(daemon, suite):
    nodes = [daemon() for _ in range(3)]
    passes(suite("Balanced", addresses(nodes)))
    assert [submitted(node) for node in nodes] == [10, 10, 10]


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_futures_move_to_another_node(cluster, suite, how):
    nodes = cluster.nodes(2)
    nodes[0].cleave("pool", "pause", "io")
    process = suite("Interrupted", addresses(nodes))
    [chosen] = wait_until(lambda: [node for node in nodes if submitted(node)])
    getattr(chosen, how)()
    nodes.remove(chosen)
    nodes[0].cleave("pool", "resume", "io")
    passes(process)


def test_futures_wait_for_a_database_that_is_away(cluster, suite):
    node = cluster.node()
    node.cleave("pool", "pause", "io")
    process = suite("Interrupted", node.address)
    wait_until(lambda: submitted(node))
    node.cleave("pool", "resume", "io")
    cluster.postgres.stop(crash=True)
    try:
        wait_until(lambda: node.cleave("health", status=None).returncode == 3)
    finally:
        cluster.postgres.start()
    passes(process)


def test_futures_fail_when_the_server_stays_away(daemon, suite):
    d = daemon()
    process = suite("Abandoned", d.address)
    d.wait_for_metric("cleave_pool_active_threads", 2, pool="io")
    d.kill()
    passes(process)


def test_the_example(daemon):
    output = run_program("example_client", env={"CLEAVE_SERVER": daemon().address}).stdout
    assert output == b"fish\t2\n55\n6765\n832040\n5: 5\nfive: failed\n6: 8\n1 of 3 failed\n"
