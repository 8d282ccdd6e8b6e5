"""cleave batch: reading lists, ordering outputs, and items that fail."""

import pytest
from harness import Daemon
from harness.command import finish, listed
from harness.gate import Gates


@pytest.fixture(scope="module")
def d():
    with Daemon("kinds: {fails: {pool: io, command: [sh, -c, 'exit 3']}}") as daemon:
        yield daemon


@pytest.mark.parametrize(
    "text",
    [
        b"a\n b c\n",
        b"a\n b c",
        b"a\r\n b c\r\n",
        b"a\r b c\r",
        b"\xef\xbb\xbfa\n b c\n",
        b"\xef\xbb\xbf\r\n\na\n \t\n\n b c\n\n",
    ],
)
def test_untidy_lists_read_like_clean_ones(d, text):
    assert d.cleave("batch", "echo", input=text).stdout == b"a\n b c\n"


@pytest.mark.parametrize(
    ("text", "cause"), [("a\nb\n".encode("utf-16"), "UTF-16"), (b"a\nb\0c\0", "item 2 has a NUL")]
)
def test_a_list_that_is_not_lines_is_refused_whole(d, text, cause):
    before = listed(d)
    assert cause in d.cleave("batch", "echo", input=text, status=2).stderr
    assert listed(d) == before


@pytest.mark.parametrize("end", [b"", b"\0"])
def test_with_nul_separators_every_byte_is_kept(d, end):
    *items, job = d.cleave_json("batch", "echo", "-0", input=b"\xef\xbb\xbfa\r\n\0\0 \0\xff" + end)
    assert [item.get("output") for item in items] == ["\ufeffa\r\n", "", " ", None]
    assert items[3]["output_base64"] == "/w=="
    assert job["progress"]["total"] == 4


def test_each_output_ends_with_one_newline(d):
    assert d.cleave("batch", "echo", "-0", input=b"a\0b\n\0\0c\n\n").stdout == b"a\nb\n\nc\n\n"


def test_an_empty_list_succeeds(d):
    assert d.cleave("batch", "echo", input=b"\n").stdout == b""


def test_many_items_come_back_in_order(d, tmp_path):
    lines = b"".join(b"%d\n" % i for i in range(100_000))
    (tmp_path / "items").write_bytes(lines)
    assert d.cleave("batch", "echo", tmp_path / "items").stdout == lines


def test_a_failed_item_fails_the_batch_and_not_the_others(d):
    result = d.cleave("batch", "fib", input="5\nfive\n6\n", status=None)
    assert result.stdout == b"5\n8\n" and result.returncode in (1, 2)
    assert result.stderr.startswith("cleave: item 2: ") and '"five"' in result.stderr
    *items, job = d.cleave_json("batch", "fails", "--retries", 1, input="a\nb\n", status=1)
    assert [(item["index"], item["attempts"]) for item in items] == [(0, 2), (1, 2)]
    assert (job["state"], job["progress"]["failed_items"]) == ("failed", 2)


def test_fail_fast_stops_the_rest(d):
    result = d.cleave("batch", "sleep", "--fail-fast", input="1h\nnever\n1h\n", status=None)
    assert result.returncode in (1, 2) and '"never"' in result.stderr
    assert "2 of its 3 items did not finish" in result.stderr


def test_a_detached_batch_is_read_later(d):
    id = d.cleave("batch", "fib", "--detach", input="1\n10\n").stdout.decode().strip()
    assert d.cleave("result", id).stdout == b"1\n55\n"
    assert sorted(d.cleave("result", id, "--unordered").stdout.split()) == [b"1", b"55"]


def test_unordered_outputs_do_not_wait_for_earlier_items(daemon):
    gates = Gates(daemon, "{core_threads: 2}")
    batch = gates.daemon.spawn_cleave("batch", "gate", "--unordered", "--json", "-i", "slow\nquick")
    gates.open("quick")
    assert b'"index":1' in batch.stdout.readline()
    gates.open("slow")
    assert b'"index":0' in batch.stdout.readline()
    finish(batch)
