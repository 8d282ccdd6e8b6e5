"""The built-in kinds, through the real daemon and command, against independent answers."""

import array
import gzip
import os
import random
import subprocess
from pathlib import Path

import pytest
from harness import Daemon, pb, wait_until

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")
COREUTILS_WORDCOUNT = r"""
    tr -s '[:space:]' '\n' | grep -av '^$' | sort | uniq -c | sort -s -k1,1nr |
    sed -E 's/^ *([0-9]+) (.*)/\2\t\1/'
"""


@pytest.fixture(scope="module")
def d():
    pools = "{type: fork_join, parallelism: 2}"
    with Daemon(f"pools: {{cpu: {pools}, text: {pools}}}") as daemon:
        yield daemon


@pytest.fixture(scope="module")
def gcide():
    return gzip.decompress(GCIDE.read_bytes())


@pytest.fixture(scope="module")
def doubles():
    uniform = random.Random(1).random
    return array.array("d", (uniform() * 3 - 1 for _ in range(10_000_000)))


def shell(script, input):
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.check_output(["sh", "-c", script], input=input, env=environment)


def run_in_parallel(d, pool, *args, input=b""):
    """The output of a job that must raise the steals of `pool`, and of no other."""

    def steals():
        series = d.metrics().series("cleave_pool_steals_total")
        return {labels["pool"]: value for labels, value in series}

    def run_once():
        outputs.add(d.cleave("run", *args, input=input).stdout)
        return steals() != before

    before, outputs = steals(), set()
    # On a busy machine, a short job can end before a second thread has had its turn.
    wait_until(run_once, "a steal")
    assert [name for name, count in steals().items() if count != before[name]] == [pool]
    [output] = outputs
    return output


def assert_same(actual, expected):
    """Spares pytest from explaining the difference between tens of megabytes."""
    same = actual == expected
    assert same, f"differs after {len(os.path.commonprefix([actual, expected]))} bytes"


def test_wordcount_agrees_with_coreutils(d, gcide):
    output = run_in_parallel(d, "text", "wordcount", input=gcide)
    assert_same(output, shell(COREUTILS_WORDCOUNT, gcide))


def test_sort_of_lines_agrees_with_coreutils(d, gcide):
    assert_same(run_in_parallel(d, "cpu", "sort", input=gcide), shell("sort", gcide))


def test_sort_of_ten_million_doubles(d, doubles):
    output = run_in_parallel(d, "cpu", "sort", "-p", "format=f64", input=doubles.tobytes())
    assert_same(output, array.array("d", sorted(doubles)).tobytes())


def test_count_of_ten_million_doubles(d, doubles):
    output = run_in_parallel(d, "cpu", "count", "-p", "format=f64", input=doubles.tobytes())
    assert int(output) == sum(value < 0.5 for value in doubles)


def test_numbers_as_text(d, doubles):
    values = doubles[:200_000]
    text = "\ufeff" + "\r\n\r\n".join(map(repr, values))
    output = run_in_parallel(d, "cpu", "sort", "-p", "format=numbers", input=text)
    assert_same(output.decode(), "".join(f"{value!r}\n" for value in sorted(values)))
    output = run_in_parallel(d, "cpu", "count", "-p", "below=-0.25", input=text)
    assert int(output) == sum(value < -0.25 for value in values)


def test_fib(d):
    assert run_in_parallel(d, "cpu", "fib", "-i", "30") == b"832040\n"


def test_skew_does_not_depend_on_how_it_is_split(d):
    whole = d.cleave("run", "skew", "-i", "100000", "-p", "threshold=100000").stdout
    assert run_in_parallel(d, "cpu", "skew", "-i", "100000") == whole


@pytest.mark.parametrize(
    ("args", "input", "message"),
    [
        (["count"], b"1\r2\r", "its lines end with CR alone"),
        (["count"], b"1\r\n\r\n1,5\r\n", 'line 3: "1,5" is not a number'),
        (["sort", "-p", "format=numbers"], b"1\n\x1b[2J\n", r'line 2: "\x1b[2J" is not a number'),
        (["count"], "1\n2\n".encode("utf-16"), "the input is UTF-16"),
        (["sort", "-p", "format=f64"], b"1\n2\n", "4 bytes is not a whole number of 8-byte values"),
        (["sort", "-p", "format=number"], b"", "(choices: lines, numbers, f64, i64)"),
        (["sort", "-p", "top=3"], b"", "format, threshold"),
        (["wordcount", "-p", "top=many"], b"", 'parameter "top": "many" is not a whole number'),
        (["fib"], b"1000", '"1000" is not a whole number from 0 to 93'),
        (["sleep"], b"soon", '"soon" is not a duration'),
    ],
)
def test_bad_input_is_named_and_the_daemon_carries_on(d, args, input, message):
    result = d.cleave("run", *args, input=input, status=2)
    assert message in result.stderr
    assert result.stdout == b""
    assert d.cleave("run", "sort", input=b"b\r\na").stdout == b"a\nb\r\n"


@pytest.mark.parametrize(
    ("kind", "input"), [("fib", "93"), ("skew", "10000000000"), ("sleep", "1d")]
)
def test_an_endless_job_can_be_cancelled(d, kind, input):
    job = d.submit(kind, input)
    d.wait_for_state(job.id, pb.JOB_STATE_RUNNING)
    d.cancel(job.id)
    assert d.wait_job(job.id).state == pb.JOB_STATE_CANCELLED
