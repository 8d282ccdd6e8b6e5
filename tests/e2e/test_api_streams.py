"""StreamJobs, uploads, and reading a batch's results."""

import random

import pytest
from harness import TIMEOUT, Daemon, pb
from harness.calls import MIB, Requests, chunks, refused, stream, upload

CONFIG = """
    limits: {input_size: 12MiB, batch_items: 200000, log_size: 64KiB}
    pools: {single: {core_threads: 1}}
    kinds:
      picky: {pool: io, command: [grep, -v, bad]}
      chatty: {pool: io, command: [sh, -c, "seq 100000 >&2"]}
"""


@pytest.fixture(scope="module")
def d():
    with Daemon(CONFIG) as shared:
        yield shared


def results(events):
    """The (index, output) of each item, with those that came in pieces joined."""
    whole, pieces = [], b""
    for item in (item for event in events for item in event.items):
        pieces += item.output
        if not item.more:
            whole.append((item.index, pieces))
            pieces = b""
    return whole


def read_items(d, id, **options):
    return list(d.jobs.ReadItems(pb.ReadItemsRequest(id=id, **options), timeout=TIMEOUT))


@pytest.mark.parametrize("ephemeral", [False, True])
def test_a_stream_answers_every_job_once(d, ephemeral):
    inputs = [str(n).encode() for n in range(3000)]
    found = stream(d.jobs, [{"kind": "echo", "input": i, "ephemeral": ephemeral} for i in inputs])
    assert [outcome.output for outcome in found] == inputs
    assert {outcome.state for outcome in found} == {pb.JOB_STATE_SUCCEEDED}
    assert len({outcome.id for outcome in found}) == (1 if ephemeral else len(inputs))


def test_a_stream_carries_on_past_refusals_and_failures(d):
    unknown, bad_id, failed, large, unreadable, fine = stream(
        d.jobs,
        [
            {"kind": "ecko"},
            {"kind": "echo", "after": ["x"]},
            {"kind": "fib", "input": b"x"},
            {"kind": "echo", "input": bytes(MIB + 1)},
            {"kind": "echo", "input": bytes(MIB + 1), "ephemeral": True},
            {"kind": "echo", "input": b"fine"},
        ],
    )
    assert unknown.refusal.reason == bad_id.refusal.reason == "INVALID_REQUEST"
    assert (failed.state, failed.failure.bad_input) == (pb.JOB_STATE_FAILED, True)
    assert (large.output, large.output_size) == (b"", MIB + 1)
    assert (unreadable.refusal.reason, unreadable.state) == ("LIMIT_EXCEEDED", 0)
    assert fine.output == b"fine"


def test_an_outcome_does_not_wait_for_the_slow_job_behind_it(d):
    job = {"kind": "sleep", "pool": "single", "ephemeral": True}
    specs = [{**job, "input": time} for time in (b"10ms", b"1h")]
    with Requests(pb.StreamJobsRequest(specs=specs, wait=True)) as requests:
        call = d.jobs.StreamJobs(requests, timeout=TIMEOUT)
        assert [outcome.index for outcome in next(call).outcomes] == [0]
        call.cancel()


def test_a_stream_without_wait_answers_on_acceptance(d):
    [outcome] = stream(d.jobs, [{"kind": "sleep", "input": b"1h"}], wait=False)
    assert d.cancel(outcome.id).state == pb.JOB_STATE_CANCELLED
    assert stream(d.jobs, []) == []


@pytest.mark.parametrize("ephemeral", [False, True])
@pytest.mark.parametrize("size", [0, 5, MIB, MIB + 1, 12 * MIB])
def test_an_upload_returns_its_output_between_the_accepted_and_the_final_job(d, size, ephemeral):
    data = random.Random(size).randbytes(size)
    spec = {"kind": "echo", "input": data[:3], "ephemeral": ephemeral}
    events = upload(d.jobs, spec, *chunks(data[3:]), input_size=size)
    assert b"".join(event.output for event in events) == data
    assert events[0].HasField("job")
    assert all(event.job.state < pb.JOB_STATE_SUCCEEDED for event in events[:-1])
    assert events[-1].job.state == pb.JOB_STATE_SUCCEEDED


def test_a_request_id_is_the_same_job_by_any_method(d):
    data = bytes(2 * MIB)
    id = d.submit("echo", data, request_id="twice", wait=True).id
    spec = {"kind": "echo", "request_id": "twice"}
    [event] = upload(d.jobs, spec, *chunks(data), wait=False)
    assert event.job.id == stream(d.jobs, [spec | {"input": data}])[0].id == id
    with refused("ALREADY_EXISTS", "REQUEST_ID_REUSED"):
        upload(d.jobs, spec, *chunks(data + b"!"))


@pytest.mark.parametrize(
    ("spec", "rest", "first", "saying"),
    [
        ({}, chunks(bytes(12 * MIB + 1)), {}, "limits.input_size"),
        ({"batch": {}}, [{"items": [b""] * 200_001}], {}, "limits.batch_items"),
        ({}, [{"chunk": b"abc"}], {"input_size": 4}, "3 bytes were sent"),
        ({}, [{"items": [b"a"]}], {}, "no batch"),
        ({"batch": {}}, [{"chunk": b"a"}], {}, "no item completes"),
        ({}, [{"spec": {"kind": "echo"}}], {}, "only the first message"),
    ],
)
def test_a_bad_upload_is_refused(d, spec, rest, first, saying):
    with refused("INVALID_ARGUMENT", saying=saying):
        upload(d.jobs, {"kind": "echo"} | spec, *rest, **first)


def test_an_upload_announced_as_too_large_is_refused_before_it_is_sent(d):
    first = pb.UploadJobRequest(spec={"kind": "echo"}, input_size=12 * MIB + 1)
    with Requests(first) as requests, refused("INVALID_ARGUMENT", "LIMIT_EXCEEDED", "12"):
        next(d.jobs.UploadJob(requests, timeout=TIMEOUT))


@pytest.mark.parametrize("ephemeral", [False, True])
@pytest.mark.parametrize("unordered", [False, True])
def test_items_of_any_size_go_up_and_come_back(d, unordered, ephemeral):
    huge = random.Random(1).randbytes(5 * MIB)
    small = [str(n).encode() for n in range(5000)]
    spec = {"kind": "echo", "batch": {"items": [b"first", b""]}, "ephemeral": ephemeral}
    rest = [*chunks(huge), {"chunk": b"-", "items": [b"end", b"next"]}, {"items": small}]
    events = upload(d.jobs, spec, *rest, unordered=unordered)
    found = results(events)
    expected = list(enumerate([b"first", b"", huge + b"-end", b"next", *small]))
    assert (sorted(found) if unordered else found) == expected
    assert events[-1].job.progress.done == len(expected)


@pytest.mark.parametrize("unordered", [False, True])
def test_every_resume_token_carries_on_where_it_was_given(d, unordered):
    items = [bytes([n]) * 150_000 for n in range(40)] + [bytes(2 * MIB)]
    rest = [{"items": [item]} for item in items]
    id = upload(d.jobs, {"kind": "echo", "batch": {}}, *rest)[-1].job.id
    events = read_items(d, id, unordered=unordered)
    assert sorted(results(events)) == list(enumerate(items))
    tokens = {at: event.resume_token for at, event in enumerate(events) if event.resume_token}
    assert len(tokens) > 3
    for at, token in tokens.items():
        resumed = read_items(d, id, unordered=unordered, resume_token=token)
        assert results(resumed) == results(events[at + 1 :])
    with refused("INVALID_ARGUMENT", saying="another order"):
        read_items(d, id, unordered=not unordered, resume_token=token)


def test_a_failed_item_has_its_own_error(d):
    job = d.submit("picky", batch={"items": [b"good\n", b"bad\n"]})
    events = read_items(d, job.id)
    good, bad = (item for event in events for item in event.items)
    assert (good.output, good.HasField("failure")) == (b"good\n", False)
    assert (bad.index, bad.attempts) == (1, 1)
    assert "code 1" in bad.failure.message
    assert events[-1].job.state == pb.JOB_STATE_FAILED
    with refused("FAILED_PRECONDITION", saying="not a batch"):
        read_items(d, d.submit("echo").id)


@pytest.mark.parametrize("follow", [False, True])
def test_a_log_says_where_it_was_cut(d, follow):
    whole = "".join(f"{n}\n" for n in range(1, 100_001)).encode()
    job = d.submit("chatty", wait=not follow)
    at = cut = 0
    for piece in d.jobs.ReadLog(pb.ReadLogRequest(id=job.id, follow=follow), timeout=TIMEOUT):
        at += piece.cut_bytes
        cut += piece.cut_bytes
        assert whole.startswith(piece.text, at)
        at += len(piece.text)
    assert at == len(whole)
    assert follow or cut > 0
