"""The shipped kinds and example workers agree with their serial equivalents, on real data."""

import gzip
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, Daemon

FOLDER = Path("/usr/include/linux")


def serial(*command, input=b""):
    env = {"PATH": "/usr/bin:/bin", "LC_ALL": "C"}
    return subprocess.run(command, input=input, env=env, stdout=subprocess.PIPE, check=True).stdout


@pytest.fixture(scope="module")
def shipped():
    with Daemon(args=["--config", ROOT / "config/kinds.yaml"]) as started:
        yield started


@pytest.fixture(scope="module")
def workers():
    with Daemon(args=["--config", ROOT / "examples/workers/cleave.yaml"]) as started:
        yield started


@pytest.fixture(scope="module")
def text():
    """Ten megabytes of a dictionary, cut in the middle of a line."""
    with gzip.open("/usr/share/dictd/gcide.dict.dz") as file:
        return file.read(10_000_000)


def test_checksumming_a_folder(shipped):
    files = serial("find", FOLDER, "-type", "f", "-print0")
    expected = serial("xargs", "-0", "sha256sum", input=files)
    assert expected.count(b"\n") > 100
    assert shipped.cleave("batch", "-0", "sha256", input=files).stdout == expected


@pytest.mark.parametrize("pattern", ["--Shak.", "Abdication", "e"])
def test_filtering(shipped, text, pattern):
    expected = serial("grep", "-aFe", pattern, input=text)
    assert shipped.cleave("run", "filter", f"-ppattern={pattern}", input=text).stdout == expected


@pytest.mark.parametrize("key", ["1", "3"])
def test_sorting(shipped, text, key):
    expected = serial("sort", "-k", key, input=text)
    assert shipped.cleave("run", "sort-log", "-p", f"key={key}", input=text).stdout == expected


def test_counting_primes_in_python(workers):
    factored = serial("factor", input=serial("seq", "2", "99999")).splitlines()
    expected = sum(len(line.split()) == 2 for line in factored)
    assert int(workers.cleave("run", "primes", "-i", "0 100000").stdout) == expected
    assert "two whole numbers" in workers.cleave("run", "primes", "-i", "many", status=2).stderr


def test_sizing_a_folder_in_perl(workers):
    sizes = serial("find", FOLDER, "-type", "f", "-printf", "%s\n").split()
    assert int(workers.cleave("run", "folder-size", "-i", FOLDER).stdout) == sum(map(int, sizes))
    assert "cannot list" in workers.cleave("run", "folder-size", "-i", "/nowhere", status=1).stderr


def test_the_documented_worker_runs_on_the_installed_module(daemon, tmp_path):
    # pip builds in the source folder, so it gets a copy.
    source = shutil.copytree(ROOT / "client/python", tmp_path / "source")
    site = tmp_path / "site"
    offline = ["--no-index", "--no-build-isolation", "--no-cache-dir"]
    serial(sys.executable, "-m", "pip", "install", *offline, "--target", site, source)
    assert (site / "cleave_worker/py.typed").exists()

    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/own-code.md").read_text(), re.DOTALL)[1]
    config = f"""
        kinds:
          total:
            pool: cpu
            worker: [python3, total.py]
            params: {{threshold: "1000"}}
            env: {{PYTHONPATH: {site}}}
    """
    d = daemon(config, files={"total.py": code})
    assert int(d.cleave("run", "total", "-i", "0 100000").stdout) == sum(range(100_000))
