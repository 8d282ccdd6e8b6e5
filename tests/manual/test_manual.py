"""The manual's examples work as written, for a user whose daemon is in its default folder."""

import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from harness import BIN_DIR, ROOT, TIMEOUT, Daemon
from harness.programs import environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# What needs root, a cluster or another machine, or replaces the daemon. tests/deploy, test_recovery
# and test_remote_access cover those.
NOT_HERE = re.compile(r"\b(docker|helm|kubectl|sudo|scp|npm|mv|node1)\b|scripts/")

# What would not end, or would leave the user's folder.
CUTS = {
    "export PATH=": ": ",
    "cleave top": "cleave pools",
    "cleave bench  ": "cleave bench --duration 50ms",
    "--duration 1m": "--duration 50ms",
    "cleaved --config cleave.yaml\n": "",
    "/backups": "$HOME",
}

FILES = {
    "LICENSE": b"a b a\n",
    "big.txt": b"b\na\n",
    "book.txt": b"a b a\n",
    "disk.iso": b"",
    "docs/page.md": b"",
    "part-1.txt": b"a\n",
    "part-2.txt": b"b\n",
    "photos/cat.png": b"",
    "prices.txt": b"10\n9\n",
    "samples.bin": struct.pack("2d", 0.001, 0.5),
    # Stands in for ImageMagick.
    "bin/convert": b'#!/bin/sh\n/bin/cp "$1" "$4"\n',
    ".venv/bin/python": f'#!/bin/sh\nPYTHONPATH={ROOT}/client/python {sys.executable} -B "$@"\n',
}


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [code for page in pages for code in pattern.findall(page.read_text())]


def block(language, page):
    return blocks(language, [ROOT / "docs" / page])[0]


def configuration(home):
    """Every pool and kind that the manual declares."""
    whole = {"pools": {}, "kinds": {}}
    for part in map(yaml.safe_load, blocks("yaml")):
        for section, entries in whole.items():
            entries |= part.get(section, {})
    whole["kinds"]["thumbnail"]["env"] = {"PATH": f"{home}/bin"}
    return yaml.safe_dump(whole)


@pytest.fixture(scope="module")
def home():
    # Not under pytest's own folders, which are too deep for the path of a socket.
    with tempfile.TemporaryDirectory(prefix="cleave-") as folder:
        home = Path(folder)
        files = FILES | {
            "cleave.yaml": configuration(home),
            "total.py": block("python", "own-code.md"),
            "build/liblines.so": (BIN_DIR / "libmanual_plugin.so").read_bytes(),
        }
        for name, content in files.items():
            path = home / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            path.chmod(0o700)
        shutil.copytree(ROOT / "proto", home / "proto")

        args = ["--config", home / "cleave.yaml", "--listen", "127.0.0.1:0"]
        with Daemon(args=args, data_dir=home / ".local/state/cleave") as d:
            shutil.copy(d.data_dir / "access.yaml", home)
            yield home


def settings(home):
    # This Python's folder comes early, for the protoc that matches its protobuf.
    folders = [BIN_DIR, Path(sys.executable).parent, environment()["PATH"]]
    path = ":".join(map(str, folders))
    return {"HOME": home, "PATH": path, "XDG_STATE_HOME": home / ".local/state"}


def run(home, *command):
    env = environment(settings(home))
    result = subprocess.run(
        command, cwd=home, env=env, input="", capture_output=True, text=True, timeout=TIMEOUT
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def shell(home, script):
    return run(home, "bash", "-euo", "pipefail", "-c", script)


@pytest.mark.parametrize(
    "script",
    [script for script in blocks("sh") if not NOT_HERE.search(script)],
    ids=lambda script: script[:40],
)
def test_shell(home, script):
    if "grpcurl" in script and not shutil.which("grpcurl"):
        pytest.skip("grpcurl is not installed")
    for old, new in CUTS.items():
        script = script.replace(old, new)
    shell(home, script)


@pytest.mark.parametrize(("page", "expected"), [("api.md", "832040"), ("security.md", "wordcount")])
def test_python(home, page, expected):
    shell(home, next(script for script in blocks("sh") if script.startswith("protoc")))
    assert expected in run(home, sys.executable, "-c", block("python", page))


def test_cpp(home):
    lines = run(home, "manual_snippets").splitlines()
    assert lines[:5] == ["7 42", "be\t2", "to\t2", "not\t1", "or\t1"]
    # RunEach gives its results in no set order.
    assert sorted(lines[5:7]) == lines[7:] == ["55", "6765"]
    assert (home / "sorted.txt").read_text() == "a\nb\n"


def test_the_plugin(home):
    assert shell(home, "seq 100000 | cleave run lines") == "100000\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
