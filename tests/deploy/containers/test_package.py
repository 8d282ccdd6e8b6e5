"""Installs the .deb that scripts/package made on a bare Debian 12, and boots that under systemd."""

import os
import shutil

import pytest
from podman import ROOT, build_on_debian, container, podman

CLEAVE = "cleave --server unix:/var/lib/cleave/cleave.sock"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    shutil.copy(max(ROOT.glob("build/release/cleave_*.deb"), key=os.path.getmtime), folder)
    install = "apt-get install --yes --no-install-recommends"
    steps = [f"RUN apt-get update && {install} systemd", "COPY *.deb /", f"RUN {install} /*.deb"]
    return build_on_debian("cleave-test-package", folder, steps)


@pytest.fixture
def host(image):
    # Without SYS_ADMIN, systemd would skip the unit's protection of the file system.
    options = ["--systemd=always", "--cap-add=SYS_ADMIN"]
    with container(image, *options, command=["/lib/systemd/systemd"]) as booted:
        booted.wait_for("exec", booted.id, "systemctl", "is-active", "cleave")
        yield booted


def add_kinds(host, kinds):
    host.sh("cat >>/etc/cleave/cleave.yaml; systemctl reload cleave", input=f"kinds: {kinds}\n")
    host.wait_for("exec", host.id, "sh", "-c", f"{CLEAVE} kinds | grep -w added")


def test_the_unit_is_valid_and_hardened(host):
    assert host.sh("systemd-analyze verify cleave.service 2>&1") == ""
    host.sh("systemd-analyze security --threshold=20 cleave.service")


def test_it_starts_at_boot_and_is_ready_when_systemd_says_so(host):
    job = host.sh(f"{CLEAVE} submit fib -i 30")
    result = f"systemctl restart cleave; {CLEAVE} wait {job} >&2; {CLEAVE} result {job}"
    assert host.sh(result) == "832040"


def test_a_reload_adds_a_kind_whose_command_is_confined(host):
    host.sh("install --directory --owner=cleave /srv/owned")
    add_kinds(host, "{added: {pool: io, command: [sh]}}")
    report = host.sh(f"{CLEAVE} run added", input="id -un; touch /srv/owned/file 2>&1; true")
    assert report.startswith("cleave\n") and "Read-only file system" in report


def test_a_bad_file_fails_the_reload_and_leaves_the_service_running(host):
    host.sh("echo 'pols: {}' >>/etc/cleave/cleave.yaml")
    assert podman("exec", host.id, "systemctl", "reload", "cleave", check=False).returncode != 0
    assert host.sh(f"{CLEAVE} run echo -i alive") == "alive"


def test_an_upgrade_keeps_the_configuration_and_a_purge_keeps_the_data(host):
    add_kinds(host, "{added: {pool: io, command: [cat]}}")
    assert host.sh(f"dpkg --install /*.deb >&2; {CLEAVE} run added -i kept") == "kept"
    host.sh("dpkg --purge cleave; test ! -e /etc/cleave; ls /var/lib/cleave/*")
    assert host.sh("systemctl is-active cleave || true") == "inactive"


def test_completion_is_installed(host):
    load = ". /usr/share/bash-completion/completions/cleave; complete -p cleave"
    assert host.sh("bash", input=load).endswith(" cleave")
    host.sh("test -s /usr/share/zsh/vendor-completions/_cleave")
    host.sh("test -s /usr/share/fish/vendor_completions.d/cleave.fish")
