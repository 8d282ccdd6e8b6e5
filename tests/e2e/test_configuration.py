"""The configuration file and the flags, mostly through --check."""

import codecs
import re

import pytest
from harness import ROOT, pb, run_program


@pytest.fixture
def check(tmp_path):
    def run(config, *args, status=0):
        text = config.encode() if isinstance(config, str) else config
        (tmp_path / "cleave.yaml").write_bytes(text)
        args = ["--config", "cleave.yaml", "--check", *args]
        return run_program("cleaved", *args, status=status, cwd=tmp_path)

    return run


def pool(entry):
    return f"retention: 1d\npools:\n  p: {entry}\n"


def kind(entry):
    return f"retention: 1d\nkinds:\n  k: {entry}\n"


MISTAKES = [
    ("\n\nretension: 1d", ':3: unknown key "retension"; did you mean "retention"?'),
    ("retention: 1d\nRetention: 2d", ":2: Retention: already given on line 1"),
    ("pools:\n  a: {}\n  a: {}", ':3: pool "a": already given on line 2'),
    ("retention: 7", ':1: retention: "7" is not a duration such as'),
    ("retention: 6M", ':1: retention: "6M" could be minutes or months'),
    (kind('\n    description: "abc\nlog: {}'), "a quote is not closed"),
    (kind("\n    description: 'abc\nlog: {}\n").encode("utf-16"), "a quote is not closed"),
    ("# note\rretension: 1d\n", ':2: unknown key "retension"'),
    ("# note\rretension: 1d\r".encode("utf-16"), ':2: unknown key "retension"'),
    ("# a\n# b\rčas: 1d\n".encode("utf-16"), ':3: unknown key "čas"'),
    ("retention: 1d\n".encode("utf-16-le"), "NUL bytes or damaged UTF-16; save it as UTF-8"),
    ("retention: 1d\n".encode("utf-16")[:-1], "NUL bytes or damaged UTF-16; save it as UTF-8"),
    ("retention: 0", ":1: retention: the duration must be more than 0"),
    ("retention:\nlog: {}", ":1: retention: the value is missing"),
    ("retention: [1d]", ":1: retention: expected a single value, not a list"),
    ("listen: '[[::1]]:7070'", "is not an address"),
    ("{retention: 1d},", ":1: not valid YAML: a comma"),
    ("limits:\n  input_size: 1,5GB", ':2: limits: input_size: "1,5GB" is not a size'),
    ("log: json", ':1: log: expected `key: value` pairs, not "json"'),
    ("- retention: 1d", ":1: expected `key: value` pairs, not a list"),
    ("listen:\n  - 127.0.0.1:0\n  - 7070", ':3: listen: "7070" is not an address'),
    ("listen: [unix:a, unix:a]", ':1: listen: "unix:a" is listed twice'),
    ("metrics_listen: unix:m", ':1: metrics_listen: "unix:m" is not HOST:PORT'),
    ("log: {level: info\nretention: 1d", ":2: not valid YAML"),
    ("pools:\n\tp: {}", "indent with spaces, not tabs"),
    ("pools:\n  p:\n    type:\u00a0fork_join\n    prestart: true", "no-break spaces"),
    ("retention: 1d\n---\nretention: 2d", ":3: a second YAML document"),
    ("pools:\n  a: &a {}\n  b: {<<: *a}", ':3: pool "b": merge keys (<<) are not supported'),
    ("pools: &a {p: *a}", ':1: pool "p": unknown key "p"'),
    ("[" * 5000, "not valid YAML"),
    ("#" * 2_000_000, "may be at most 1 MiB"),
    ('pools: {"a\\"b\\e\\n": {}}', ':1: pool "a"b\\x1b\\n": a name has 1 to 64 ASCII letters'),
    ("pools: {CPU: {}}", ':1: pool "CPU": the name differs from "cpu" only in letter case'),
    (pool("{cor_threads: 1}"), ':3: pool "p": unknown key "cor_threads"; did you mean "core_th'),
    (
        pool("{core_threads: 10, max_threads: 4}"),
        ':3: pool "p": max_threads (4) is less than core_threads (10)',
    ),
    (pool("{core_threads: -1}"), 'core_threads: "-1" is not a whole number from 0 to 10000'),
    (pool("{core_threads: 0}"), ':3: pool "p": max_threads (0) must be at least 1'),
    (pool("{prestart: maybe}"), ':3: pool "p": prestart: "maybe" is not true or false'),
    (pool("{rejection: drop}"), "(choices: abort, discard, discard_oldest, caller_runs, block)"),
    (pool("{type: thread_pool, parallelism: 2}"), "only a fork_join pool has parallelism"),
    (pool("{queue: {capacity: 0}}"), "queue capacity (0) must be at least 1"),
    (pool("{queue: {capacity: unbounded}}"), "only a linked queue can be unbounded"),
    (pool("{queue: {type: synchronous, capacity: 5}}"), "a synchronous queue has no capacity"),
    (
        pool("{core_threads: 1, max_threads: 2, queue: {type: linked, capacity: unbounded}}"),
        "an unbounded queue never fills",
    ),
    ("kinds: {srot: {pool: io}}", 'unknown built-in kind "srot"; did you mean "sort"?'),
    ("kinds: {fib: {pool: io}}", ':1: kind "fib"'),
    (kind("{comand: [cat]}"), ':3: kind "k": unknown key "comand"; did you mean "command"?'),
    (kind("{command: [cat], pool: txt}"), 'unknown pool "txt"; did you mean "text"?'),
    (kind("{command: [cat], worker: [cat]}"), "worker: the kind is already a command"),
    (kind("{command: cat -n}"), "command: no shell reads this, so write a list"),
    (kind("{command: [cat, {}]}"), 'put text such as "{}"'),
    (kind("{command: []}"), "command: the list needs at least a program"),
    (kind('{command: [cat, "a\\0b"]}'), "cannot hold a NUL byte"),
    (kind("{command: [cat], merge: [cat]}"), "nothing to merge without `split: lines`"),
    (kind("{command: [cat], ok_exit: [256]}"), '"256" is not a whole number from 0 to 255'),
    (kind("{worker: [cat], split: lines}"), "split: only a kind with `command` has this key"),
    (kind("{command: [no-such-program]}"), re.compile(':3: kind "k": .*no-such-program')),
    (kind("{worker: [./no-such-worker]}"), re.compile(':3: kind "k": .*no-such-worker')),
    (kind("{plugin: no-such.so}"), re.compile(r':3: kind "k": .*no-such\.so')),
]


@pytest.mark.parametrize("config, message", MISTAKES, ids=lambda value: str(value)[:40])
def test_a_mistake_is_named_with_its_place(check, config, message):
    error = check(config, status=2).stderr
    assert error.startswith("cleaved: cleave.yaml:") and error.count("\n") == 1
    assert message in error if isinstance(message, str) else message.search(error)


CLEAN = """\
# Settings
pools:
  p:
    type: fork_join
    parallelism: 3
    keep_alive: 2s
    prestart: true
    queue: {type: linked, capacity: unbounded}
kinds:
  k:
    pool: p
    command: [cat]
"""


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.rstrip(),
        f"---\n{CLEAN}---\n",
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        re.sub(r"\b(?!cat)\w{3,}|2s", lambda word: word[0].upper(), CLEAN),
    ],
    ids=["crlf", "cr", "blanks", "no last newline", "markers", "bom", "utf-16", "capitals"],
)
def test_a_file_reads_the_same_however_it_was_saved(check, saved):
    assert check(saved).stdout == check(CLEAN).stdout


def test_check_shows_the_result_and_touches_nothing(check, tmp_path):
    lines = check(CLEAN, "--data-dir", "data", "--listen", "127.0.0.1:0").stdout.splitlines()
    assert (
        b"pool p: type fork_join, parallelism 3, core_threads 3, max_threads 3, keep_alive 2s, "
        b"prestart true, queue.type linked, queue.capacity unbounded, rejection abort"
    ) in lines
    assert b"kind k: pool p" in lines
    assert [path.name for path in tmp_path.iterdir()] == ["cleave.yaml"]


def test_check_reads_the_credentials(check):
    assert "no-such.txt" in check("auth: {admin_tokens: no-such.txt}", status=2).stderr


@pytest.mark.parametrize("config", ["", "# Nothing yet\n", "pools:\nkinds:\n"])
def test_an_empty_file_gives_the_defaults(check, config):
    assert check(config).stdout == run_program("cleaved", "--check").stdout


@pytest.mark.parametrize(
    "args, message",
    [
        (["--data-dir=", "--check"], "--data-dir: it is empty"),
        (["--config", "no-such.yaml"], "no-such.yaml: No such file"),
        (["--config", "[[aa]]"], "[[aa]]: No such file"),
        (["--listen=", "--check"], '--listen: "" is not an address'),
        (["--config", "."], "Is a directory"),
        (["--data-dir", ""], "--data-dir: it is empty"),
        (["--listen", "7070"], '--listen: "7070" is not an address'),
        (["--metrics-listen", "7071"], '--metrics-listen: "7071" is not HOST:PORT'),
        (["--log-format", "jsno"], 'did you mean "json"?'),
        (["--confg", "x"], 'did you mean "--config"?'),
    ],
)
def test_a_bad_flag_is_named(args, message):
    assert message in run_program("cleaved", "--check", *args, status=2).stderr


def test_help_and_version():
    assert re.fullmatch(rb"cleaved \d+\.\d+\.\d+\n", run_program("cleaved", "--version").stdout)
    manual = (ROOT / "docs/configuration.md").read_text()
    for flag in re.findall(r"--[a-z-]+", run_program("cleaved", "--help").stdout.decode()):
        assert f"`{flag}" in manual


def test_the_manual_has_every_key(check):
    manual = (ROOT / "docs/configuration.md").read_text()
    sections = ["{%s}", "log: {%s}", "limits: {%s}", pool("{%s}"), kind("{%s}")]
    for section in sections:
        choices = re.search(r"\(choices: (.*)\)", check(section % "x: 1", status=2).stderr)[1]
        for key in choices.split(", "):
            assert re.search(rf"`(\w+\.)?{key}(\.\w+)?`", manual), key


def test_the_example_serves_its_kinds(daemon):
    d = daemon((ROOT / "config/cleave.yaml").read_text())
    assert d.submit("upper", "abc\n", wait=True).output == b"ABC\n"
    assert d.submit("gzip", "abc", params={"level": "9"}, wait=True).output[:2] == b"\x1f\x8b"
    assert d.submit("wordcount", "a", wait=True).pool == "reports"


def test_a_file_adds_to_the_defaults_and_replaces_by_name(daemon):
    d = daemon(
        """
        pools: {extra: {core_threads: 1}}
        kinds:
          sleep: {pool: extra}
          echo: {command: [./shout]}
        """,
        files={"shout": "#!/bin/sh\nexec tr a-z A-Z\n"},
    )
    pools = d.pools.ListPools(pb.ListPoolsRequest()).pools
    assert {pool.name for pool in pools} == {"cpu", "text", "io", "extra"}
    assert d.submit("sleep", "1ms", wait=True).pool == "extra"
    assert d.submit("echo", "hi", wait=True).output == b"HI"
    assert d.submit("fib", "10", wait=True).output.strip() == b"55"
