"""Runs full_disk_cases.py where it may mount a small file system that nobody else sees."""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

PRIVATELY = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture
def mount_point():
    with tempfile.TemporaryDirectory(prefix="cleave-") as path:
        yield path


def test_full_disk(request, mount_point):
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", mount_point]
    probe = subprocess.run([*PRIVATELY, *mount], capture_output=True, text=True)
    if probe.returncode != 0:
        pytest.skip(f"cannot mount in a private namespace: {probe.stderr}")

    cases = Path(__file__).with_name("full_disk_cases.py")
    options = [f"--seed={request.config.getoption('--seed')}"]
    options += ["--full"] if request.config.getoption("--full") else []
    run_cases = [sys.executable, "-B", "-m", "pytest", "-q", *options, str(cases)]
    script = f"{shlex.join(mount)} && SMALL_DISK={shlex.quote(mount_point)} {shlex.join(run_cases)}"
    subprocess.run([*PRIVATELY, "sh", "-c", script], check=True)
