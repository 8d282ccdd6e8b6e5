"""StreamJobs reads its requests field by field, and must read them as Protobuf would."""

import random

import pytest
from harness import TIMEOUT, Daemon, pb
from harness.calls import outcomes, refused, stream

WAIT = pb.StreamJobsRequest(wait=True).SerializeToString()
# Numbered 99, one of each type.
UNKNOWN = [b"\x98\x06\x01", b"\x99\x06" + bytes(8), b"\x9a\x06\x01x", b"\x9d\x06" + bytes(4)]
GROUP = b"\x9b\x06\x9c\x06"


@pytest.fixture(scope="module")
def d():
    with Daemon() as shared:
        yield shared


def send(d, encoded):
    call = d.channel.stream_stream(
        "/cleave.v1.Jobs/StreamJobs", response_deserializer=pb.StreamJobsResponse.FromString
    )
    return outcomes(call(iter([encoded]), timeout=TIMEOUT))


def field(**value):
    return pb.JobSpec(**value).SerializeToString()


def spec(*fields):
    body = b"".join(fields)
    assert len(body) < 128
    return b"\x0a" + bytes([len(body)]) + body


def test_fields_may_be_in_any_order_repeated_or_unknown(d):
    rng = random.Random(1)
    parts = [WAIT, *UNKNOWN]
    for run in range(60):
        common = [field(kind="echo"), field(labels={"run": str(run % 3)}), rng.choice(UNKNOWN)]
        common += rng.choice([[], [field(kind="fib")]])
        rng.shuffle(common)
        for _ in range(rng.choice([1, 2, 20])):
            fields = list(common)
            for _ in range(rng.randint(1, 2)):
                digits = field(input=str(rng.randint(6, 12)).encode())
                fields.insert(rng.randint(0, len(fields)), digits)
            parts.append(spec(*fields))
    encoded = b"".join(parts[3:] + parts[:3])

    specs = pb.StreamJobsRequest.FromString(encoded).specs
    for wanted, outcome in zip(specs, send(d, encoded), strict=True):
        job = d.wait_job(outcome.id)
        assert (job.kind, job.labels) == (wanted.kind, wanted.labels)
        assert outcome.output == job.output
        assert (job.output == wanted.input) == (wanted.kind == "echo")


@pytest.mark.parametrize(
    "damage", [b"\x12\x7fshort", b"\x2a\x01\xff", b"\x00", GROUP + b"\x12\x01a"]
)
def test_a_damaged_spec_is_refused_alone(d, damage):
    good = spec(field(kind="echo", input=b"a"))
    before, bad, after = send(d, WAIT + good + spec(field(kind="echo"), damage) + good)
    assert before.output == after.output == b"a"
    assert "not a valid cleave.v1.JobSpec" in bad.refusal.message


def test_a_damaged_request_ends_the_call(d):
    with refused("INVALID_ARGUMENT", saying="not a valid cleave.v1.StreamJobsRequest"):
        send(d, WAIT + spec(field(kind="echo"))[:-1])


@pytest.mark.parametrize("ephemeral", [False, True])
def test_one_job_of_a_run_that_passes_a_limit_is_refused_alone(d, ephemeral):
    specs = [{"kind": "echo", "ephemeral": ephemeral} for _ in range(20)]
    specs[7]["request_id"] = "x" * 257
    reasons = [outcome.refusal.reason for outcome in stream(d.jobs, specs)]
    assert reasons == [""] * 7 + ["LIMIT_EXCEEDED"] + [""] * 12
