import contextlib
import json
import os
import re
import select
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import textwrap
from pathlib import Path

import grpc

from .api import pb
from .metrics import Metrics
from .programs import BIN_DIR, SANITIZER_REPORT, environment, run_program
from .waiting import TIMEOUT, wait_until


class Daemon:
    """A cleaved in a folder of its own. Leaving a `with` block fails if it crashed.

    config   YAML text, saved as `dir`/cleave.yaml
    args     more arguments
    env      more environment variables
    wrapper  a command to run it under, such as ["prlimit", "--nofile=64"]
    files    {name: text or bytes} to save beside the configuration, executable
    data_dir instead of `dir`/data
    stderr   a descriptor to log to, instead of the file behind `log`
    start    False to call start() yourself

    Once started it has `pid`, `address` (its socket), `tcp_addresses` (as --server takes them),
    `metrics_address`, and the gRPC `channel` with the stubs `jobs`, `pools` and `server`.
    """

    def __init__(
        self,
        config=None,
        *,
        args=(),
        env=None,
        wrapper=(),
        files=None,
        data_dir=None,
        stderr=None,
        start=True,
    ):
        # Not under pytest's own folders, which are too deep for the path of a socket.
        self.dir = Path(tempfile.mkdtemp(prefix="cleave-"))
        self.data_dir = Path(data_dir or self.dir / "data")
        self.config_path = self.dir / "cleave.yaml"
        self.address = f"unix:{self.data_dir}/cleave.sock"
        self.args, self.env, self.wrapper = list(args), dict(env or {}), list(wrapper)
        self.process = self.channel = self._notices = None
        self._stderr = stderr
        self._children = []
        self._log_path = self.dir / "cleaved.log"
        self._log_path.touch()
        for name, content in (files or {}).items():
            path = self.dir / name
            path.write_bytes(_dedent(content).encode() if isinstance(content, str) else content)
            path.chmod(0o700)
        if config is not None:
            self.write_config(config)
        if start:
            try:
                self.start()
            except BaseException:
                self._discard()
                raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if self.process:
                self.stop(hurry=True)
            assert not SANITIZER_REPORT.search(self.log), self.log
        finally:
            # Pytest shows this if the test failed.
            print(f"--- cleaved's log ends:\n{self.log[-8000:]}")
            self._discard()

    # The process.

    def write_config(self, text):
        self.config_path.write_text(_dedent(text))

    def launch(self):
        """Starts the process without waiting for it to be ready."""
        assert not self.process, "cleaved is already running"
        if self._notices:
            self._notices.close()
        notify_path = self.dir / "notify"
        notify_path.unlink(missing_ok=True)
        self._notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._notices.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self._notices.bind(str(notify_path))

        command = [*self.wrapper, BIN_DIR / "cleaved", "--data-dir", self.data_dir, *self.args]
        if self.config_path.exists():
            command += ["--config", self.config_path]
        if "--metrics-listen" not in self.args:
            command += ["--metrics-listen", "127.0.0.1:0"]
        with self._log_path.open("ab") as log:
            self.process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log if self._stderr is None else self._stderr,
                env=environment({"NOTIFY_SOCKET": notify_path} | self.env),
            )
        self.pid = self.process.pid

    def start(self):
        self.launch()
        status = self.wait_for_notice("READY")["STATUS"]
        listening, _, metrics = status.removeprefix("listening on ").partition("; metrics on ")
        self.tcp_addresses = [a for a in listening.split(", ") if not a.startswith("unix:")]
        self.metrics_address = metrics or None
        if self.channel:
            self.channel.close()
        # A shared connection would still be backing off from the previous process.
        self.channel = grpc.insecure_channel(self.address, [("grpc.use_local_subchannel_pool", 1)])
        self.jobs = pb.JobsStub(self.channel)
        self.pools = pb.PoolsStub(self.channel)
        self.server = pb.ServerStub(self.channel)

    def wait_for_notice(self, name):
        """The fields of the next message for systemd that has this one, such as "STOPPING"."""
        ended = os.pidfd_open(self.process.pid)
        try:
            while self._notices in select.select([self._notices, ended], [], [], TIMEOUT)[0]:
                text, [(_, _, sender)], _, _ = self._notices.recvmsg(65536, 64)
                # Not the process that was started, if the wrapper forks.
                self.pid = struct.unpack("3i", sender)[0]
                fields = dict(line.split("=", 1) for line in text.decode().splitlines())
                if name in fields:
                    return fields
        finally:
            os.close(ended)
        raise AssertionError(f"no {name}; exit status {self.process.poll()}:\n{self.log}")

    def signal(self, number):
        assert self.process.poll() is None, f"exited with {self.process.returncode}:\n{self.log}"
        os.kill(self.pid, number)

    def wait(self, status=0):
        """Waits for the process to end, and requires `status` unless that is None."""
        actual = self.process.wait(TIMEOUT)
        self.process = None
        assert status is None or actual == status, f"cleaved exited with {actual}:\n{self.log}"
        return actual

    def stop(self, hurry=False):
        """Drains, or with `hurry` interrupts what is running, and requires a clean exit."""
        self.signal(signal.SIGTERM)
        if hurry:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGINT)
        self.wait()

    def kill(self):
        self.signal(signal.SIGKILL)
        self.wait(status=None)

    def restart(self, config=None, *, kill=False):
        """On the same data folder. Running jobs are interrupted."""
        if kill:
            self.kill()
        else:
            self.stop(hurry=True)
        if config is not None:
            self.write_config(config)
        self.start()

    def reload(self, config=None):
        """Sends SIGHUP, and returns whether the file was applied."""
        if config is not None:
            self.write_config(config)
        self.signal(signal.SIGHUP)
        return "reload refused" not in self.wait_for_notice("READY")["STATUS"]

    def _discard(self):
        if self.process and self.process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        for process in filter(None, [self.process, *self._children]):
            process.kill()
            process.wait()
        for resource in filter(None, [self.channel, self._notices]):
            resource.close()
        shutil.rmtree(self.dir, ignore_errors=True)

    # Watching it.

    @property
    def log(self):
        """Of every run so far. A line arrives soon after its event: see wait_for_log."""
        return self._log_path.read_text(errors="replace")

    def wait_for_log(self, pattern):
        return wait_until(lambda: re.search(pattern, self.log), f"{pattern!r} in the log")

    def metrics(self):
        return Metrics(self.metrics_address)

    def wait_for_metric(self, name, value, **labels):
        """Until the sum of the matching series equals `value` or, if that is a function, fits."""
        fits = value if callable(value) else lambda actual: actual == value
        wait_until(
            lambda: fits(self.metrics()(name, **labels)),
            lambda: f"{name} {labels} to be {value}, not {self.metrics()(name, **labels)}",
        )

    # Using it through the cleave command.

    def cleave(self, *args, env=None, **options):
        """As run_program, which requires status=0 unless told otherwise."""
        env = {"CLEAVE_SERVER": self.address} | (env or {})
        return run_program("cleave", *args, env=env, **options)

    def cleave_json(self, *args, **options):
        """The objects that the command prints with --json."""
        lines = self.cleave(*args, "--json", **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def spawn_cleave(self, *args, env=None, **options):
        """A Popen with pipes, which is killed at the end if it still runs."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        env = environment({"CLEAVE_SERVER": self.address} | (env or {}))
        command = [BIN_DIR / "cleave", *map(str, args)]
        self._children.append(subprocess.Popen(command, env=env, **(pipes | options)))
        return self._children[-1]

    # Using it through gRPC.

    def submit(self, kind, input=b"", *, wait=False, **spec):
        """Returns the pb.Job. `spec` has more fields of pb.JobSpec."""
        input = input.encode() if isinstance(input, str) else input
        request = pb.SubmitJobRequest(spec=pb.JobSpec(kind=kind, input=input, **spec), wait=wait)
        return self.jobs.SubmitJob(request, timeout=TIMEOUT)

    def job(self, id):
        return self.jobs.GetJob(pb.GetJobRequest(id=id), timeout=TIMEOUT)

    def wait_job(self, id):
        return self.jobs.WaitJob(pb.WaitJobRequest(id=id), timeout=TIMEOUT)

    def cancel(self, id):
        return self.jobs.CancelJob(pb.CancelJobRequest(id=id), timeout=TIMEOUT)

    def wait_for_state(self, id, state):
        wait_until(
            lambda: self.job(id).state == state,
            lambda: f"{pb.JobState.Name(state)} in {self.job(id)}",
        )

    def pool(self, name):
        return self.pools.GetPool(pb.GetPoolRequest(name=name), timeout=TIMEOUT)


def _dedent(text):
    return textwrap.dedent(text).removeprefix("\n")
