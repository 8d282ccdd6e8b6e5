"""Plugins, loaded by the real daemon."""

import re
import shutil
import subprocess

import pytest
from harness import BIN_DIR, ROOT, pb, run_program, wait_until

BUILD_DIR = BIN_DIR.parent
QUEENS = BUILD_DIR / "examples/queens/libqueens.so"
PROBES = BUILD_DIR / "tests/server/kinds/plugin/libprobes.so"


def serial_queens(n, placed=()):
    row = len(placed)
    safe = (
        c for c in range(n) if all(abs(c - q) not in (0, row - r) for r, q in enumerate(placed))
    )
    return 1 if row == n else sum(serial_queens(n, (*placed, column)) for column in safe)


def declare(library, *names, pool="cpu"):
    kinds = "".join(f"  {name}: {{pool: {pool}, plugin: {library}}}\n" for name in names)
    return f"kinds:\n{kinds}pools: {{cpu: {{type: fork_join, parallelism: 2}}}}\n"


def refusal(tmp_path, config):
    """What the daemon says when it will not start."""
    path = tmp_path / "cleave.yaml"
    path.write_text(config)
    args = ["--config", path, "--data-dir", tmp_path / "data", "--metrics-listen", "127.0.0.1:0"]
    result = run_program("cleaved", *args, status=2)
    assert "cleave.yaml:2" in result.stderr
    return result.stderr


def test_queens_agrees_with_a_serial_search(daemon):
    d = daemon(declare(QUEENS, "queens"))
    sizes = range(1, 10)
    output = d.cleave("batch", "queens", input="\n".join(map(str, sizes))).stdout
    assert list(map(int, output.split())) == list(map(serial_queens, sizes))
    assert d.cleave("run", "queens", "-i", "12").stdout == b"14200\n"
    assert "from 1 to 27" in d.cleave("run", "queens", "-i", "0", status=2).stderr


def test_a_plugin_forks_on_the_pool_and_can_be_cancelled(daemon):
    d = daemon(declare(QUEENS, "queens"))
    job = d.submit("queens", "27")
    wait_until(lambda: d.metrics()("cleave_pool_steals_total", pool="cpu"), "a steal")
    d.cancel(job.id)
    assert d.wait_job(job.id).state == pb.JOB_STATE_CANCELLED


def test_queens_builds_against_the_installed_package(daemon, tmp_path):
    cache = (BUILD_DIR / "CMakeCache.txt").read_text()
    # A sanitized library needs the same flags in whatever links it.
    same = re.findall(r"^CMAKE_CXX_(?:FLAGS|COMPILER):\w+=.*$", cache, re.MULTILINE)
    source = shutil.copytree(ROOT / "examples/queens", tmp_path / "queens")
    prefix, build = tmp_path / "prefix", source / "build"
    for args in [
        ["--install", BUILD_DIR, "--prefix", prefix],
        ["-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}", *(f"-D{s}" for s in same)],
        ["--build", build],
    ]:
        subprocess.run(["cmake", *args], check=True)
    d = daemon(args=["--config", source / "cleave.yaml"])
    assert int(d.cleave("run", "queens", "-i", "8").stdout) == serial_queens(8)


def test_kinds_are_chosen_by_name_and_get_parameters_and_a_log(daemon):
    d = daemon(declare(PROBES, "hello", "bye", pool="io"))
    assert d.cleave("run", "bye", "-i", "you", "-p", "end=?").stdout == b"Goodbye you?"
    job = d.submit("hello", "you", wait=True)
    assert d.cleave("result", job.id).stdout == b"Hello you!"
    assert d.cleave("logs", job.id).stdout == b"greeting\n"


def test_a_plugins_only_kind_takes_any_name(daemon):
    d = daemon(declare(QUEENS, "puzzle"))
    assert d.cleave("run", "puzzle", "-i", "6").stdout == b"4\n"


def test_an_exception_fails_only_its_job(daemon):
    d = daemon(declare(PROBES, "fail", "hello"))
    assert "leaf 700 failed" in d.cleave("run", "fail", status=1).stderr
    d.cleave("run", "fail", "-i", "int", status=1)
    assert d.cleave("run", "hello", "-i", "again").stdout == b"Hello again!"


def test_another_version_is_refused_before_any_of_its_code_runs(tmp_path):
    def other_major(match):
        return match[1] + (b"8" if match[2] == b"9" else b"9")

    library = tmp_path / "libprobes.so"
    library.write_bytes(
        re.sub(rb"(cleave plugin for Cleave )(\d)", other_major, PROBES.read_bytes())
    )
    message = refusal(tmp_path, declare(library, "hello"))
    assert re.search(r'was built for "Cleave [89].*but this is "Cleave .*rebuild it', message)
    assert "probes loaded" not in message
    assert "probes loaded" in refusal(tmp_path, declare(PROBES, "unregistered"))


@pytest.mark.parametrize(
    ("library", "name", "pool", "message"),
    [
        ("libmissing.so", "queens", "cpu", "No such file"),
        ("cleave.yaml", "queens", "cpu", "is not a Cleave plugin"),
        (PROBES, "helo", "cpu", 'did you mean "hello"? (choices: bye, fail, hello)'),
        (QUEENS, "queens", "io", "fork_join"),
    ],
)
def test_a_plugin_that_cannot_work_is_refused_at_start_up(tmp_path, library, name, pool, message):
    assert message in refusal(tmp_path, declare(library, name, pool=pool))
