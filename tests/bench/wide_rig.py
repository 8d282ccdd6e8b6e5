"""The daemon, the inputs and the meter that wide.py measures with."""

import contextlib
import io
import json
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import grpc

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import BIN_DIR, ROOT, TIMEOUT, Daemon, calls, pb
from harness.programs import environment
from harness.remote import OWN_CONNECTION, access_of, tls_channel

__all__ = ["BIN_DIR", "TIMEOUT", "calls", "pb"]

CONFIG = f"""
    kinds:
      command: {{pool: cpu, command: [cat]}}
      log: {{pool: cpu, command: [sh, -c, "cat >&2"]}}
      split: {{pool: text, command: [grep, -F, a], ok_exit: [0, 1], split: lines}}
      merge: {{pool: text, command: [sort], split: lines, merge: [sort, -m, "{{parts}}"]}}
      worker:
        pool: cpu
        worker: [{sys.executable}, worker.py]
        env: {{PYTHONPATH: {ROOT}/client/python}}
      timed:
        pool: cpu
        worker: [{sys.executable}, worker.py]
        env: {{PYTHONPATH: {ROOT}/client/python}}
        timeout: 1m
      tree:
        pool: cpu
        worker: [{sys.executable}, tree.py]
        params: {{ways: "2"}}
        env: {{PYTHONPATH: {ROOT}/client/python}}
    """
FILES = {
    "worker.py": """
        from cleave_worker import serve
        serve(lambda task: task.input)
        """,
    "tree.py": """
        from cleave_worker import Split, serve
        def leaves(task):
            n, ways = int(task.text), int(task.params["ways"])
            return Split([str((n + i) // ways) for i in range(ways)]) if n > 1 else "1"
        serve(leaves, merge=lambda _, counts: str(sum(map(int, counts))))
        """,
}


def lines(size, line):
    """About `size` bytes of line(random), which repeat after 2 MB to be quick to make."""
    chance, block = random.Random(1), bytearray()
    while len(block) < min(size, 2_000_000):
        block += line(chance).encode() + b"\n"
    return bytes(block) * max(1, round(size / len(block)))


def prose(size):
    return lines(size, lambda r: " ".join(f"{int(r.paretovariate(0.2)):x}" for _ in range(8)))


def numbers(size):
    return lines(size, lambda r: f"{r.random():.9f}")


@contextlib.contextmanager
def rig(**options):
    daemon = Rig(CONFIG, files=FILES, args=["--listen", "127.0.0.1:0"], **options)
    try:
        yield daemon
    finally:
        with contextlib.redirect_stdout(io.StringIO()):  # The harness prints the log.
            daemon.__exit__()


class Rig(Daemon):
    """A daemon that is reached `over` "socket" or "TLS"."""

    def connect(self, over):
        """Stubs on a new connection."""
        if over == "TLS":
            channel = tls_channel(**access_of(self))
        else:
            channel = grpc.insecure_channel(self.address, OWN_CONNECTION)
        server = pb.ServerStub(channel)
        server.GetStatus(pb.GetStatusRequest(), timeout=TIMEOUT)
        jobs, pools = pb.JobsStub(channel), pb.PoolsStub(channel)
        return SimpleNamespace(channel=channel, jobs=jobs, pools=pools, server=server)

    def client_environment(self, over):
        if over == "TLS":
            return environment({"CLEAVE_ACCESS": self.data_dir / "access.yaml"})
        return environment({"CLEAVE_SERVER": self.address})

    def command(self, *args, over="socket", under=(), status=0):
        """Runs cleave, and returns the file that has its output."""
        output = self.dir / "output"
        with output.open("wb") as file:
            command = [str(word) for word in (*under, BIN_DIR / "cleave", *args)]
            run = subprocess.run(
                command, stdout=file, stderr=subprocess.PIPE, env=self.client_environment(over)
            )
        assert run.returncode == status, run.stderr
        return output

    def bench(self, *args, **options):
        return json.loads(self.command("bench", "--json", *args, **options).read_text())

    def save(self, data):
        path = self.dir / "input"
        path.write_bytes(data)
        return path

    def fill(self, count, wait=True, **spec):
        """The ids of that many new jobs."""
        ids = []
        for first in range(0, count, 5000):
            specs = [pb.JobSpec(**spec)] * min(5000, count - first)
            ids += [outcome.id for outcome in calls.stream(self.jobs, specs, wait)]
        assert all(ids)
        return ids

    @contextlib.contextmanager
    def meter(self):
        """Yields what gets the block's `wall` and the daemon's `cpu`, in seconds, and its `peak`.

        `cpu` leaves out child processes. `peak` is the bytes by which resident memory rose, mapped
        files included.
        """
        cost = SimpleNamespace()
        cpu_clock = ~self.pid << 3 | 2  # As clock_getcpuclockid(3), which Python lacks.
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")  # Resets the high-water mark.
        memory, cpu, wall = self.peak(), time.clock_gettime(cpu_clock), time.monotonic()
        yield cost
        cost.wall = time.monotonic() - wall
        cost.cpu = time.clock_gettime(cpu_clock) - cpu
        cost.peak = self.peak() - memory

    def peak(self):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return 1024 * int(re.search(r"VmHWM:\s+(\d+)", status)[1])

    def timed_start(self):
        start = time.monotonic()
        self.start()
        return time.monotonic() - start
