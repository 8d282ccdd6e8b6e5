"""The process: its data folder, its log and its stop."""

import json
import os
import signal
import socket
import stat
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from harness import BIN_DIR, TIMEOUT, Daemon, pb, run_program
from harness.gate import Gates
from harness.programs import environment


def test_the_data_folder_is_private_and_scratch_starts_empty(daemon):
    d = daemon()
    assert stat.S_IMODE(d.data_dir.stat().st_mode) == 0o700
    left = d.data_dir / "scratch/left"
    left.touch()

    second = daemon(data_dir=d.data_dir, start=False)
    second.launch()
    second.wait(status=1)
    assert str(d.data_dir) in second.log
    assert left.exists()
    assert d.cleave("run", "echo", input="alive").stdout == b"alive"

    d.restart(kill=True)
    assert not left.exists()


def test_a_folder_in_other_use_keeps_its_files(daemon):
    d = daemon(start=False)
    notes = d.data_dir / "scratch/notes"
    notes.parent.mkdir(parents=True)
    notes.touch()
    d.launch()
    d.wait(status=1)
    assert "a folder of its own" in d.log
    assert sorted(d.data_dir.rglob("*")) == [notes.parent, notes]


@pytest.mark.parametrize("state, folder", [("{}/state", "state"), ("", ".local/state")])
def test_the_command_finds_the_default_data_folder(state, folder):
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "XDG_STATE_HOME": state.format(home)}
        command = [BIN_DIR / "cleaved", "--metrics-listen", "off"]
        with subprocess.Popen(command, env=environment(env), stderr=subprocess.PIPE) as process:
            try:
                ready = next(line for line in process.stderr if b"listening" in line)
                assert ready.decode().endswith(f"unix:{home}/{folder}/cleave/cleave.sock\n")
                assert run_program("cleave", "run", "echo", input="hi", env=env).stdout == b"hi"
            finally:
                process.terminate()
        assert process.returncode == 0


def test_a_bad_configuration_stops_the_start(daemon):
    d = daemon("pools: 1", start=False)
    d.launch()
    d.wait(status=2)
    assert "cleave.yaml:1: pools: " in d.log
    assert not d.data_dir.exists()


def test_a_flag_takes_the_place_of_the_files_setting(daemon):
    d = daemon("listen: [unix:extra.sock]", args=["--listen", "plain://127.0.0.1:0"])
    assert not (d.dir / "extra.sock").exists()
    run_program("cleave", "health", "--server", *d.tcp_addresses)


@pytest.mark.parametrize("flag", ["--listen", "--metrics-listen"])
def test_a_port_in_use_is_named_and_interrupts_no_job(daemon, flag):
    d = daemon("pools: {io: {max_threads: 1}}\nkinds: {sleep: {on_interrupt: fail}}")
    d.wait_for_state(d.submit("sleep", "1h").id, pb.JOB_STATE_RUNNING)
    queued = d.submit("sleep", "1h")
    d.stop(hurry=True)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        d.args = [flag, f"127.0.0.1:{taken.getsockname()[1]}"]
        d.launch()
        d.wait(status=1)
    assert d.args[1] in d.log.splitlines()[-1]
    d.args = []
    d.start()
    d.wait_for_state(queued.id, pb.JOB_STATE_RUNNING)
    assert d.job(queued.id).attempts == 1


def test_sigterm_finishes_accepted_jobs_and_refuses_new_ones(daemon):
    gates = Gates(daemon, more="shutdown_grace: 1h")
    d = gates.daemon
    running, queued = gates.start("a"), gates.submit("b")
    waiter = d.jobs.WaitJob.future(pb.WaitJobRequest(id=queued.id), timeout=TIMEOUT)
    d.signal(signal.SIGTERM)
    d.wait_for_notice("STOPPING")
    d.wait_for_metric("cleave_accepting_jobs", 0)
    with pytest.raises(grpc.RpcError) as refusal:
        d.submit("echo")
    assert refusal.value.code() == grpc.StatusCode.UNAVAILABLE

    gates.open("a")
    assert d.wait_job(running.id).state == pb.JOB_STATE_SUCCEEDED
    gates.open("b")
    assert waiter.result().state == pb.JOB_STATE_SUCCEEDED
    d.wait()
    d.start()
    assert d.job(queued.id).state == pb.JOB_STATE_SUCCEEDED
    assert gates.started() == ["a", "b"]


@pytest.mark.parametrize("grace, second_signal", [("50ms", False), ("1h", True)])
def test_jobs_that_a_stop_cuts_short_run_after_the_next_start(daemon, grace, second_signal):
    gates = Gates(daemon, more=f"shutdown_grace: {grace}")
    d = gates.daemon
    jobs = [gates.start("a"), gates.submit("b")]
    d.signal(signal.SIGINT)
    if second_signal:
        d.wait_for_notice("STOPPING")
        d.signal(signal.SIGINT)
    d.wait()

    (d.dir / "started").write_text("")
    d.start()
    for name, job in zip("ab", jobs, strict=True):
        gates.open(name)
        assert d.wait_job(job.id).state == pb.JOB_STATE_SUCCEEDED


def test_calls_that_meet_the_last_moment_of_a_stop_may_be_repeated():
    def codes_until_gone(d, busy):
        codes = set()
        while d.process.poll() is None:
            calls = [d.jobs.ListKinds.future(pb.ListKindsRequest(), TIMEOUT) for _ in range(20)]
            codes |= {call.code() for call in calls}
            busy.set()
        return codes

    for _ in range(25):
        busy = threading.Event()
        with Daemon() as d, ThreadPoolExecutor(2) as pool:
            clients = [pool.submit(codes_until_gone, d, busy) for _ in range(2)]
            busy.wait(TIMEOUT)
            d.signal(signal.SIGTERM)
            for client in clients:
                assert client.result() <= {grpc.StatusCode.OK, grpc.StatusCode.UNAVAILABLE}
            d.wait(status=0)


def test_a_paused_pool_does_not_hold_up_a_stop(daemon):
    d = daemon("shutdown_grace: 1h")
    d.pools.PausePool(pb.PausePoolRequest(name="io"))
    job = d.submit("echo")
    d.stop()
    d.start()
    assert d.job(job.id).state == pb.JOB_STATE_QUEUED


def test_a_json_log_keeps_users_text_inside_one_string(daemon):
    d = daemon("log: {format: json}")
    assert not d.reload('"a\\"\\\\\\n\\e[2J": 1')
    d.stop()
    lines = [json.loads(line) for line in d.log.splitlines()]
    assert all(line.keys() == {"time", "level", "message"} for line in lines)
    [error] = [line["message"] for line in lines if line["level"] == "error"]
    assert r'unknown key "a"\\n\x1b[2J"' in error
    assert lines[-1]["message"] == "stopped"


def test_a_reload_changes_the_logs_level(daemon):
    d = daemon("log: {level: error}")
    assert d.reload("log: {level: info}")
    d.wait_for_log(r"\A\d{4}-\d\d-\d\dT[\d:.]{12}Z info +reload: log.level changed\n")


@pytest.mark.parametrize("reader", ["stalled", "gone"])
def test_a_log_that_nobody_reads_stops_nothing(daemon, reader):
    read_end, write_end = os.pipe()
    with open(read_end) as pipe, open(write_end, "w"):
        d = daemon("", stderr=write_end)
        if reader == "gone":
            pipe.close()
        # Each refusal lists the choices, so that few of them fill the pipe and the queue behind it.
        pools = "".join(f"  {number:064}: {{}}\n" for number in range(250))
        d.write_config(f"pools:\n{pools}kinds: {{echo: {{pool: nowhere}}}}")
        while d.metrics()("cleave_log_dropped_lines_total") == 0:
            assert not d.reload()
        assert d.submit("echo", "alive", wait=True).output == b"alive"
        d.stop()
