"""Containers without an engine: buildah builds in a chroot, and podman runs with runc."""

import contextlib
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]

# A bare Debian 12, which scripts/test-deployment makes.
DEBIAN = "localhost/cleave-test-debian"


def podman(*args, check=True, **options):
    command = ["podman", "--runtime=runc", *map(str, args)]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, **options)
    assert not check or result.returncode == 0, f"{command} failed:\n{result.stdout[-8000:]}"
    return result


def build(name, context, *options):
    """Returns the image's name. Docker's format is the one that keeps a HEALTHCHECK."""
    image = f"localhost/{name}"
    fixed = ["--isolation=chroot", "--pull-never", "--format=docker", "--layers", f"--tag={image}"]
    subprocess.run(["buildah", "bud", *fixed, *options, context], check=True)
    return image


def build_on_debian(name, folder, steps):
    (folder / "Dockerfile").write_text("\n".join([f"FROM {DEBIAN}", *steps]))
    return build(name, folder)


class Container:
    def __init__(self, id):
        self.id = id

    def sh(self, script, **options):
        """What the script printed. It must succeed."""
        result = podman(
            "exec", "--interactive", self.id, "sh", "-ec", script, **{"input": ""} | options
        )
        return result.stdout.strip()

    def wait_for(self, *podman_args):
        """Repeats a podman command until it succeeds."""
        deadline = time.monotonic() + 120
        while podman(*podman_args, check=False).returncode:
            assert time.monotonic() < deadline, f"timed out on {podman_args}"
            time.sleep(0.2)


@contextlib.contextmanager
def container(image, *options, command=(), network="none"):
    # Podman's own limits are above what some hosts allow.
    limits = ["--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"]
    fixed = ["--detach", "--pull=never", f"--network={network}", *limits]
    id = podman("run", *fixed, *options, image, *command).stdout.strip()
    try:
        yield Container(id)
    finally:
        print(podman("logs", "--tail=50", id).stdout)
        podman("rm", "--force", "--volumes", "--time=0", id)
