"""Each stated limit admits exactly its value, and one more is refused with the limit's name.

The daemon's memory and CPU time are capped throughout. With --full, sizes are the defaults.
"""

import itertools
import json
import sys

import api
import pytest
from harness import BIN_DIR, ROOT, Daemon, pb, run_program
from harness.calls import MIB, refused

KIB = 1024
WORKER = """
    from cleave_worker import Split, serve

    def grow(task):
        how, count = task.text.split()
        if count == "0":
            return ""
        return Split([f"deep {int(count) - 1}"] if how == "deep" else ["deep 0"] * int(count))

    serve(grow)
"""


@pytest.fixture(scope="module")
def limits(request):
    if request.config.getoption("--full"):
        return {"size": 1024 * MIB, "items": 10**7, "depth": 10**4, "tasks": 10**6}
    return {"size": 5 * MIB, "items": 5000, "depth": 100, "tasks": 500}


@pytest.fixture(scope="module")
def d(limits):
    size = limits["size"]
    grow = {"max_depth": limits["depth"], "max_tasks": limits["tasks"]}
    config = {
        "limits": {"input_size": size, "output_size": size, "batch_items": limits["items"]},
        "pools": {"io": {"core_threads": 2}},
        "kinds": {
            "length": {"command": ["wc", "-c"]},
            "argument": {"command": ["sh", "-c", 'echo "${#1}"', "sh", "{}"]},
            "zeros": {"command": ["head", "--bytes={}", "/dev/zero"]},
            "noise": {"command": ["sh", "-c", 'head -c "$1" /dev/zero >&2', "sh", "{}"]},
            "grow": grow
            | {
                "worker": [sys.executable, "-B", "worker.py"],
                "env": {"PYTHONPATH": f"{ROOT}/client/python"},
                "params": {"p": ""},
            },
        },
    }
    # AddressSanitizer maps terabytes. Otherwise, threads' stacks are most of what this allows.
    sanitized = b"libasan" in (BIN_DIR / "cleaved").read_bytes()
    caps = ["prlimit", "--cpu=300", f"--data={'unlimited' if sanitized else 768 * MIB}"]
    with Daemon(json.dumps(config), files={"worker.py": WORKER}, wrapper=caps) as daemon:
        yield daemon


def run(d, kind, pieces, **spec):
    """Uploads a job whose further messages have the fields of `pieces`, and returns it as final."""
    first = {"spec": {"kind": kind, **spec}}
    requests = (pb.UploadJobRequest(**fields) for fields in itertools.chain([first], pieces))
    [event] = d.jobs.UploadJob(requests, timeout=600)
    return d.jobs.WaitJob(pb.WaitJobRequest(id=event.job.id), timeout=600)


def in_pieces(total, most):
    return (min(most, total - at) for at in range(0, total, most))


@pytest.mark.parametrize(
    ("name", "limit", "spec"),
    [
        ("request id", 256, lambda n, _: {"request_id": "r" * n}),
        ("number of labels", 64, lambda n, _: {"labels": {f"k{i}": "" for i in range(n)}}),
        ("size of the labels", 8 * KIB, lambda n, _: {"labels": {"k": "v" * (n - 1)}}),
        ("size of the parameters", 64 * KIB, lambda n, _: {"params": {"p": "v" * (n - 1)}}),
        ("jobs to wait for", 1000, lambda n, parent: {"after": [parent] * n}),
        ("retries", 100, lambda n, _: {"retries": n}),
    ],
)
def test_the_fixed_bounds_of_a_job(d, name, limit, spec):
    parent = d.submit("echo").id
    job = d.submit("grow", "deep 0", wait=True, **spec(limit, parent))
    assert job.state == pb.JOB_STATE_SUCCEEDED
    with refused("INVALID_ARGUMENT", "LIMIT_EXCEEDED", name):
        d.submit("grow", "deep 0", **spec(limit + 1, parent))


def test_input_size(d, limits):
    def length_of(size):
        return run(d, "length", ({"chunk": bytes(n)} for n in in_pieces(size, MIB)))

    assert int(length_of(limits["size"]).output) == limits["size"]
    with refused("INVALID_ARGUMENT", "LIMIT_EXCEEDED", "limits.input_size"):
        length_of(limits["size"] + 1)


def test_output_size_and_input_from_other_jobs(d, limits):
    largest = d.submit("zeros", str(limits["size"]), wait=True)
    assert largest.output_size == limits["size"]
    assert "output" in d.submit("zeros", str(limits["size"] + 1), wait=True).failure.message

    assert int(d.submit("length", input_from=[largest.id], wait=True).output) == limits["size"]
    parents = [largest.id, d.submit("zeros", "1").id]
    assert "limit" in d.submit("length", input_from=parents, wait=True).failure.message


def test_batch_items(d, limits):
    def batch_of(count):
        return run(d, "echo", ({"items": [b""] * n} for n in in_pieces(count, 10**5)), batch={})

    assert batch_of(limits["items"]).progress.done == limits["items"]
    with refused("INVALID_ARGUMENT", "LIMIT_EXCEEDED", "limits.batch_items"):
        batch_of(limits["items"] + 1)


@pytest.mark.parametrize("over", [0, 1])
def test_log_size(d, over):
    job = d.submit("noise", str(MIB + over), wait=True)
    log = list(d.jobs.ReadLog(pb.ReadLogRequest(id=job.id)))
    assert (sum(len(p.text) for p in log), sum(p.cut_bytes for p in log)) == (MIB, over)


def test_an_argument(d):
    assert int(d.submit("argument", "a" * (128 * KIB - 1), wait=True).output) == 128 * KIB - 1
    assert "128 KiB" in d.submit("argument", "a" * (128 * KIB), wait=True).failure.message


@pytest.mark.parametrize("over", [0, 1])
def test_splitting(d, limits, over):
    shapes = {"max_depth": ("deep", limits["depth"]), "max_tasks": ("wide", limits["tasks"])}
    for name, (how, count) in shapes.items():
        job = run(d, "grow", [{"chunk": f"{how} {count + over}".encode()}])
        assert name in job.failure.message if over else job.state == pb.JOB_STATE_SUCCEEDED, job


def test_a_page(d):
    list(d.jobs.StreamJobs(iter([pb.StreamJobsRequest(specs=[{"kind": "echo"}] * 1001)])))
    for size in 1000, 1001:
        assert len(d.jobs.ListJobs(pb.ListJobsRequest(page_size=size)).jobs) == 1000
    assert len(list(api.list_jobs(d))) > 1000


def entries(section, count, body):
    return f"{section}:\n" + "".join(f"  n{i}: {body}\n" for i in range(count))


@pytest.mark.parametrize(
    ("saying", "limit", "text"),
    [
        ("1 MiB", MIB, lambda n: "#" * n),
        ("1000", 1000, lambda n: entries("pools", n - 3, "{}")),
        ("1000", 1000, lambda n: entries("kinds", n - 7, "{command: [cat]}")),
        ("64", 64, lambda n: f"pools: {{{'p' * n}: {{}}}}"),
        ("1024", 1024, lambda n: f"pools: {{p: {{parallelism: {n}}}}}"),
        ("10000", 10**4, lambda n: f"pools: {{p: {{core_threads: {n}}}}}"),
        ("100000000", 10**8, lambda n: f"pools: {{p: {{queue: {{capacity: {n}}}}}}}"),
        ("100", 100, lambda n: f"kinds: {{echo: {{retries: {n}}}}}"),
    ],
    ids=["file", "pools", "kinds", "name", "parallelism", "threads", "capacity", "retries"],
)
def test_the_configuration(tmp_path, saying, limit, text):
    file = tmp_path / "cleave.yaml"
    file.write_text(text(limit))
    run_program("cleaved", "--check", "--config", file)
    file.write_text(text(limit + 1))
    assert saying in run_program("cleaved", "--check", "--config", file, status=2).stderr
