"""A newcomer's path: a bare Debian 12, an ordinary user with sudo, and a git URL."""

import subprocess

from podman import ROOT, build_on_debian, container

AS_NEWCOMER = "su --login newcomer"


def test_a_clone_sets_itself_up_and_installs(tmp_path):
    steps = [
        "RUN apt-get update && apt-get install --yes --no-install-recommends git sudo",
        "RUN useradd --create-home newcomer",
        "RUN echo 'newcomer ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/newcomer",
        "COPY --chown=newcomer cleave.git /srv/cleave.git",
    ]
    subprocess.run(
        ["git", "clone", "--no-local", "--bare", ROOT, tmp_path / "cleave.git"], check=True
    )
    image = build_on_debian("cleave-test-source", tmp_path, steps)

    # With the host's compiler cache to read, the build takes a fraction of the time.
    cache = subprocess.check_output(["ccache", "--get-config=cache_dir"], text=True).strip()
    options = [f"--volume={cache}:/srv/ccache:ro", "--init"]
    with container(image, *options, command=["sleep", "infinity"], network="host") as host:
        script = """
            set -e
            export CCACHE_DIR=/srv/ccache CCACHE_TEMPDIR=/tmp/ccache
            export CCACHE_READONLY=1 CCACHE_NOSTATS=1
            git clone file:///srv/cleave.git
            cleave/scripts/run --once
            cleave/scripts/test
            sudo cmake --install cleave/build/release
            rm -rf cleave
        """
        assert "\n832040\n" in host.sh(AS_NEWCOMER, input=script)

        script = """
            cleaved --metrics-listen off >&2 &
            timeout 60 sh -c 'until cleave health >&2; do sleep 0.1; done'
            cleave run fib -i 20
            kill $! && wait $!
        """
        assert host.sh(AS_NEWCOMER, input=script) == "6765"
