"""The C++ client library: tests/client/client_test.cc and the example, against a real daemon."""

import subprocess

import pytest
from harness import BIN_DIR, run_program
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


@pytest.mark.parametrize("kill", [True, False], ids=["crash", "drain"])
def test_futures_ride_out_a_restart(daemon, suite, kill):
    d = daemon()
    d.cleave("pool", "pause", "io")
    process = suite("Interrupted", d.address)
    d.wait_for_metric("cleave_jobs_submitted_total", lambda jobs: jobs > 0)
    d.restart(kill=kill)
    d.cleave("pool", "resume", "io")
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
