"""The unary methods, and the standard services, through stock clients."""

import base64
import json
import random

import grpc
import pytest
from harness import TIMEOUT, Daemon, pb
from harness.calls import MIB, Requests, refused
from harness.gate import Gates
from harness.remote import grpcurl


@pytest.fixture(scope="module")
def d():
    with Daemon("kinds: {fail: {pool: io, command: [sh, -c, 'echo why >&2; exit 3']}}") as shared:
        yield shared


def test_a_job_comes_back_as_it_was_sent(d):
    first = d.submit("echo", b"x")
    job = d.submit(
        "wordcount",
        b"b a b",
        wait=True,
        params={"top": "1"},
        labels={"team": "é"},
        request_id="whole",
        priority=-3,
        after=[first.id],
    )
    assert job == d.job(job.id) == d.wait_job(job.id) == d.cancel(job.id)
    assert (job.kind, job.pool, job.state) == ("wordcount", "text", pb.JOB_STATE_SUCCEEDED)
    assert (job.output, job.output_size, job.input_size) == (b"b\t2\n", 4, 5)
    assert (dict(job.params), dict(job.labels)) == ({"top": "1"}, {"team": "é"})
    assert (job.request_id, job.priority, list(job.after)) == ("whole", -3, [first.id])
    times = [time.ToNanoseconds() for time in (job.create_time, job.start_time, job.end_time)]
    assert 0 < times[0] <= times[1] <= times[2]


@pytest.mark.parametrize("size", [0, MIB, MIB + 1, 4 * MIB - 64])
def test_an_output_is_in_the_job_up_to_1_mib(d, size):
    data = random.Random(size).randbytes(size)
    job = d.submit("echo", data, wait=True)
    assert job.output_size == size
    assert job.output == d.job(job.id).output == (data if size <= MIB else b"")
    for offset in (0, size // 2, size):
        request = pb.DownloadOutputRequest(id=job.id, offset=offset)
        pieces = d.jobs.DownloadOutput(request, timeout=TIMEOUT)
        assert b"".join(piece.chunk for piece in pieces) == data[offset:]
    with refused("INVALID_ARGUMENT", saying="past the output"):
        list(d.jobs.DownloadOutput(pb.DownloadOutputRequest(id=job.id, offset=size + 1)))


def test_a_failure_is_in_the_job_and_can_be_retried_and_deleted(d):
    job = d.submit("fail", wait=True)
    assert job.state == pb.JOB_STATE_FAILED
    assert "code 3" in job.failure.message
    [log] = d.jobs.ReadLog(pb.ReadLogRequest(id=job.id), timeout=TIMEOUT)
    assert (log.attempt, log.text) == (1, b"why\n")
    with refused("FAILED_PRECONDITION", "WRONG_STATE", "it is failed"):
        list(d.jobs.DownloadOutput(pb.DownloadOutputRequest(id=job.id)))

    again = d.jobs.RetryJob(pb.RetryJobRequest(id=job.id))
    assert again.retry_of == job.id != again.id
    d.wait_job(again.id)
    d.jobs.DeleteJob(pb.DeleteJobRequest(id=job.id))
    with refused("NOT_FOUND", "NOT_FOUND", job.id):
        d.job(job.id)


@pytest.mark.parametrize(
    ("spec", "reason", "saying"),
    [
        ({"kind": "ecko"}, "INVALID_REQUEST", 'did you mean "echo"'),
        ({"kind": "é" * 100_000}, "INVALID_REQUEST", "unknown kind"),
        ({"kind": "echo", "after": ["12x"]}, "INVALID_REQUEST", '"12x" is not a job id'),
        ({"kind": "echo", "timeout": {"seconds": -1}}, "INVALID_REQUEST", "timeout must be"),
        ({"kind": "echo", "timeout": {"seconds": 1 << 62}}, "INVALID_REQUEST", "timeout must be"),
        ({"kind": "echo", "ephemeral": True}, "INVALID_REQUEST", "must wait"),
        ({"kind": "echo", "input": b"x", "batch": {}}, "INVALID_REQUEST", "not both"),
        ({"kind": "echo", "request_id": "r" * 257}, "LIMIT_EXCEEDED", "request id"),
    ],
)
def test_a_bad_spec_is_refused_with_a_reason(d, spec, reason, saying):
    with refused("INVALID_ARGUMENT", reason, saying):
        d.submit(**spec)


def test_an_ephemeral_output_that_could_never_be_read_is_an_error(d):
    assert len(d.submit("echo", bytes(MIB), wait=True, ephemeral=True).output) == MIB
    with refused("INVALID_ARGUMENT", "LIMIT_EXCEEDED", "UploadJob"):
        d.submit("echo", bytes(MIB + 1), wait=True, ephemeral=True)


@pytest.mark.parametrize(
    "name",
    [
        "GetJob",
        "WaitJob",
        "WatchJob",
        "DownloadOutput",
        "ReadItems",
        "ReadLog",
        "CancelJob",
        "RetryJob",
        "DeleteJob",
    ],
)
def test_a_missing_job_and_a_bad_id_differ(d, name):
    def call(id):
        return list(getattr(d.jobs, name)(getattr(pb, f"{name}Request")(id=id), timeout=TIMEOUT))

    with refused("NOT_FOUND", "NOT_FOUND"):
        call("999999999")
    for id in ("", "0", "-1", "1 ", "9" * 20):
        with refused("INVALID_ARGUMENT", "INVALID_REQUEST", "not a job id"):
            call(id)


def test_what_is_not_a_request_is_refused(d):
    submit = "/cleave.v1.Jobs/SubmitJob"
    for damaged in (b"\xff\xff", b"\x0a\x03\x0a\x01\xff"):
        with refused(
            "INVALID_ARGUMENT", "INVALID_REQUEST", "not a valid cleave.v1.SubmitJobRequest"
        ):
            d.channel.unary_unary(submit)(damaged)
    with refused("INVALID_ARGUMENT", saying="no request"):
        d.channel.stream_unary(submit)(iter([]))
    with refused("UNIMPLEMENTED", saying="Nothing"):
        d.channel.unary_unary("/cleave.v1.Jobs/Nothing")(b"")
    with refused("RESOURCE_EXHAUSTED"):
        d.submit("echo", bytes(4 * MIB))
    with refused("UNIMPLEMENTED"):
        d.jobs.SubmitJob(pb.SubmitJobRequest(), compression=grpc.Compression.Gzip)
    assert d.submit("echo", b"still here", wait=True).output == b"still here"
    assert d.metrics()("cleave_rpcs_total", method="unknown", code="UNIMPLEMENTED") == 1


def test_pages_cover_a_list_once_and_fit_a_message(d):
    # A hundred of these would not fit.
    bulky = {"params": {"top": "0" * 60_000 + "1"}, "labels": {"list": "me"}}
    ids = [d.submit("wordcount", **bulky).id for _ in range(80)]
    for page_size in (7, 0):
        request = pb.ListJobsRequest(page_size=page_size, labels={"list": "me"})
        listed = []
        while True:
            page = d.jobs.ListJobs(request)
            listed += [job.id for job in page.jobs]
            if not page.next_page_token:
                break
            request.page_token = page.next_page_token
        assert listed == ids[::-1]
    with refused("INVALID_ARGUMENT", saying="page_token"):
        d.jobs.ListJobs(pb.ListJobsRequest(page_token="next"))
    with refused("INVALID_ARGUMENT", saying="unknown state"):
        d.jobs.ListJobs(pb.ListJobsRequest(state=99))


def test_kinds_are_described(d):
    kinds = {kind.name: kind for kind in d.jobs.ListKinds(pb.ListKindsRequest()).kinds}
    assert (kinds["fail"].type, kinds["sort"].type, kinds["sort"].pool) == (
        "command",
        "builtin",
        "cpu",
    )
    assert {param.name: param.default_value for param in kinds["sort"].params}["format"] == "lines"


def test_a_pool_changes_only_in_what_the_mask_names(d):
    def update(*paths, **settings):
        pool = pb.Pool(name="text", **settings)
        return d.pools.UpdatePool(pb.UpdatePoolRequest(pool=pool, update_mask={"paths": paths}))

    pool = update(
        "queue_capacity",
        "rejection",
        queue_capacity=5,
        rejection=pb.REJECTION_BLOCK,
        max_threads=99,
    )
    assert (pool.queue_capacity, pool.rejection) == (5, pb.REJECTION_BLOCK)
    assert (pool.type, pool.queue_type) == (pb.POOL_TYPE_FORK_JOIN, pb.QUEUE_TYPE_ARRAY)
    assert pool.max_threads != 99
    for paths, saying in [((), "update_mask"), (("paused",), "choices"), (("rejection",), "abort")]:
        with refused("INVALID_ARGUMENT", saying=saying):
            update(*paths)
    assert d.pools.PausePool(pb.PausePoolRequest(name="text")).paused
    assert not d.pools.ResumePool(pb.ResumePoolRequest(name="text")).paused
    assert [pool.name for pool in d.pools.ListPools(pb.ListPoolsRequest()).pools] == [
        "cpu",
        "io",
        "text",
    ]
    with refused("NOT_FOUND", saying='"cpus"'):
        d.pool("cpus")


def test_a_backup_needs_an_absolute_path(d):
    with refused("INVALID_ARGUMENT", saying="absolute"):
        d.server.Backup(pb.BackupRequest(directory="copy"))
    d.server.Backup(pb.BackupRequest(directory=str(d.dir / "copy")))
    assert any((d.dir / "copy").iterdir())


def test_a_full_queue_names_its_pool_and_a_delay(daemon):
    gates = Gates(daemon, "{core_threads: 1, queue: {capacity: 1}}")
    gates.start("running")
    gates.submit("queued")
    with refused("RESOURCE_EXHAUSTED", "QUEUE_FULL") as error:
        gates.submit("refused")
    assert error.details["ErrorInfo"].metadata["pool"] == "p"
    assert error.details["RetryInfo"].retry_delay.ToNanoseconds() > 0


def test_a_wait_and_a_watch_follow_a_job(daemon):
    gates = Gates(daemon)
    jobs, id = gates.daemon.jobs, gates.start("a").id
    gates.daemon.wait_for_state(id, pb.JOB_STATE_RUNNING)
    watch = jobs.WatchJob(pb.WatchJobRequest(id=id), timeout=TIMEOUT)
    assert next(watch).state == pb.JOB_STATE_RUNNING
    assert (
        jobs.WaitJob(pb.WaitJobRequest(id=id, timeout={"nanos": 1000})).state
        == pb.JOB_STATE_RUNNING
    )
    wait = jobs.WaitJob.future(pb.WaitJobRequest(id=id, timeout={"seconds": 3600}), timeout=TIMEOUT)
    gates.open("a")
    assert wait.result().state == list(watch)[-1].state == pb.JOB_STATE_SUCCEEDED


def test_health_follows_a_drain_and_idle_streams_end_with_it(daemon):
    serving, not_serving = b"\x08\x01", b"\x08\x02"
    gates = Gates(daemon)
    d = gates.daemon
    check = d.channel.unary_unary("/grpc.health.v1.Health/Check")
    watch = d.channel.unary_stream("/grpc.health.v1.Health/Watch")(b"", timeout=TIMEOUT)
    assert check(b"") == check(b"\x0a\x0ecleave.v1.Jobs") == next(watch) == serving
    with refused("NOT_FOUND"):
        check(b"\x0a\x01x")

    gates.start("a")
    with Requests(pb.StreamJobsRequest(specs=[{"kind": "echo"}])) as requests:
        idle = d.jobs.StreamJobs(requests, timeout=TIMEOUT)
        next(idle)
        d.process.terminate()
        assert next(watch) == check(b"") == not_serving
        assert d.server.GetStatus(pb.GetStatusRequest()).problem
        gates.open("a")
        for stream in (idle, watch):
            with refused("UNAVAILABLE", "SHUTTING_DOWN"):
                next(stream)
    d.wait()


def test_grpcurl_needs_no_proto_files(d):
    def call(*args, data="{}"):
        result = grpcurl("-plaintext", "-d", data, f"unix://{d.data_dir}/cleave.sock", *args)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert "cleave.v1.Pools" in call("list").split()
    assert "stream .cleave.v1.JobEvent" in call("describe", "cleave.v1.Jobs.UploadJob")
    assert json.loads(call("grpc.health.v1.Health/Check")) == {"status": "SERVING"}
    request = {"spec": {"kind": "fib", "input": base64.b64encode(b"10").decode()}, "wait": True}
    job = json.loads(call("cleave.v1.Jobs/SubmitJob", data=json.dumps(request)))
    assert base64.b64decode(job["output"]).strip() == b"55"
