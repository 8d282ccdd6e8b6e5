"""Builds the Dockerfile on stand-ins for its two base images, and runs the result."""

import contextlib
import json
import shutil
import ssl

import pytest
from podman import DEBIAN, ROOT, build, build_on_debian, container, podman

# As the compose file runs it, but without even a /tmp.
CONFINED = [
    "--read-only",
    "--read-only-tmpfs=false",
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
]


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    # All that the Dockerfile needs of Miniforge is mamba, and micromamba takes the same arguments.
    if not shutil.which("micromamba"):
        pytest.skip("needs micromamba, to stand in for Miniforge")
    folder = tmp_path_factory.mktemp("miniforge")
    shutil.copy(shutil.which("micromamba"), folder / "mamba")
    shutil.copy(ssl.get_default_verify_paths().cafile, folder / "ca-certificates.crt")
    steps = ["COPY mamba /usr/local/bin/", "COPY ca-certificates.crt /etc/ssl/certs/"]
    miniforge = build_on_debian("cleave-test-miniforge", folder, steps)
    bases = [f"--build-arg=BUILD_IMAGE={miniforge}", f"--build-arg=RUNTIME_IMAGE={DEBIAN}"]
    return build("cleave", ROOT, *bases)


@pytest.fixture
def volume():
    name = podman("volume", "create").stdout.strip()
    yield f"--volume={name}:/var/lib/cleave"
    podman("volume", "rm", name)


@contextlib.contextmanager
def healthy(image, *options):
    with container(image, *CONFINED, *options) as server:
        server.wait_for("healthcheck", "run", server.id)
        yield server


def run_remotely(image, server, access, command):
    """From a second container, which shares only the server's network."""
    with container(
        image, command=["sleep", "infinity"], network=f"container:{server.id}"
    ) as client:
        client.sh("umask 077; cat >/tmp/access.yaml", input=access)
        return client.sh(
            f"export CLEAVE_ACCESS=/tmp/access.yaml CLEAVE_SERVER=127.0.0.1:7070; {command}"
        )


def test_it_runs_unprivileged_on_a_read_only_root(image):
    with healthy(image) as server:
        assert server.sh("stat --format='%u %g' /proc/1") == "7070 7070"
        assert server.sh("grep ' / ' /proc/1/mounts").split()[3].startswith("ro,")
        assert (
            server.sh("seq 1000000 -1 1 | cleave run sort -p format=numbers | tail -n 1")
            == "1000000"
        )


def test_the_health_check_fails_without_a_daemon(image):
    with container(image, command=["sleep", "infinity"]) as idle:
        assert podman("healthcheck", "run", idle.id, check=False).stdout.strip() == "unhealthy"


@pytest.mark.parametrize("cpus", ["0.5", "1"])
def test_pools_follow_the_cpu_quota(image, cpus):
    with healthy(image, f"--cpus={cpus}") as server:
        scrape = r"""
            exec 3<>/dev/tcp/127.0.0.1/7071
            printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3
            cat <&3
        """
        assert 'cleave_pool_parallelism{pool="cpu"} 1\n' in server.sh("bash", input=scrape)


def test_jobs_and_credentials_outlive_a_container(image, volume):
    with healthy(image, volume) as first:
        access = first.sh("cat /var/lib/cleave/access.yaml")
        assert run_remotely(image, first, access, "cleave run fib -i 30") == "832040"
        refused = "sed -i 's/^token: .*/token: wrong/' $CLEAVE_ACCESS; cleave pools || echo $?"
        assert run_remotely(image, first, access, refused) == "4"
        first.sh("cleave pool pause text")
        queued = first.sh("cleave submit wordcount -i 'to be to'")
        running = first.sh("cleave submit sleep -i 3s")
        podman("stop", "--time=35", first.id)
        assert podman("wait", first.id).stdout.strip() == "0"
    with healthy(image, volume) as second:
        assert json.loads(second.sh(f"cleave status {running} --json"))["state"] == "succeeded"
        resume = f"cleave pool resume text >&2; cleave wait {queued} >&2; cleave result {queued}"
        assert run_remotely(image, second, access, resume) == "to\t2\nbe\t1"


def test_a_derived_image_runs_its_own_kind(image):
    derived = build(
        "cleave-test-derived", ROOT / "deploy/derived-image", f"--build-arg=CLEAVE_IMAGE={image}"
    )
    with healthy(derived) as server:
        assert server.sh("cleave run canonical-json", input='{"b": 1, "a": 2}') == '{"a":2,"b":1}'
