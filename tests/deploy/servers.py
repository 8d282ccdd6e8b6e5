"""Other projects' programs, as the tests use them."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess

import pytest


def require(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}, from scripts/packages/tools.yaml")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def assert_promql(expr, series, labels, value):
    """Given `series`, a value for each name, `expr` must yield just this sample."""
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": str(value)} for name, value in series.items()],
        "promql_expr_test": [{"expr": expr, "exp_samples": [{"labels": labels, "value": value}]}],
    }
    command = ["promtool", "test", "rules", "/dev/stdin"]
    subprocess.run(command, input=json.dumps({"tests": [case]}), text=True, check=True)
