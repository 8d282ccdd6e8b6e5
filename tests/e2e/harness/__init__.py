"""Runs the real cleaved and cleave for tests. CLEAVE_BIN_DIR says where they are.

def test_echo(daemon):
    d = daemon("pools: {io: {core_threads: 2}}")
    assert d.cleave("run", "echo", input=b"hi").stdout == b"hi"
    assert d.submit("echo", b"hi", wait=True).state == pb.JOB_STATE_SUCCEEDED
    d.wait_for_metric("cleave_jobs_finished_total", 2, state="succeeded")
"""

from .api import pb
from .daemon import Daemon
from .metrics import Metrics
from .programs import BIN_DIR, ROOT, run_program
from .waiting import TIMEOUT, wait_until

__all__ = ["BIN_DIR", "ROOT", "TIMEOUT", "Daemon", "Metrics", "pb", "run_program", "wait_until"]
