"""Clients that are too many, too slow or gone."""

import contextlib
import os
import resource
import socket
from pathlib import Path

import grpc
import pytest
from harness import TIMEOUT, pb, wait_until
from harness.calls import MIB, Requests, outcomes, refused, upload
from harness.gate import Gates
from harness.remote import OWN_CONNECTION

PLAIN = ["--listen", "plain://127.0.0.1:0"]


def scratch(d):
    return list((d.data_dir / "scratch").glob("spool-*"))


def start_upload(jobs, stack):
    """One that has reached the disk and is not finished."""
    first = pb.UploadJobRequest(spec={"kind": "echo"}, chunk=bytes(2 * MIB))
    requests = stack.enter_context(Requests(first))
    return requests, jobs.UploadJob(requests, timeout=TIMEOUT)


def connect(d):
    host, port = d.tcp_addresses[0].removeprefix("plain://").split(":")
    return socket.create_connection((host, int(port)), timeout=TIMEOUT)


def is_served(connection):
    """Whether the server greets it, as HTTP/2 has it do, rather than closing it."""
    return connection.recv(1) != b""


def serves_another(d):
    with connect(d) as connection:
        return is_served(connection)


@pytest.mark.parametrize("how", ["cancel", "disconnect"])
def test_an_upload_that_breaks_off_is_never_a_job(daemon, how):
    d = daemon()
    for count in range(1, 11):
        with contextlib.ExitStack() as stack:
            channel = stack.enter_context(grpc.insecure_channel(d.address, OWN_CONNECTION))
            _, call = start_upload(pb.JobsStub(channel), stack)
            wait_until(lambda: scratch(d), "the upload's file")
            call.cancel() if how == "cancel" else channel.close()
        d.wait_for_metric("cleave_rpcs_total", count, method="UploadJob")
        wait_until(lambda: not scratch(d), "the upload's file to go")
    with refused("RESOURCE_EXHAUSTED"):
        upload(d.jobs, {"kind": "echo"}, {"chunk": b"fits"}, {"chunk": bytes(4 * MIB)})
    d.wait_for_metric("cleave_rpcs_total", 11, method="UploadJob")
    assert d.metrics()("cleave_rpcs_total", method="UploadJob", code="CANCELLED") == 11
    assert not d.jobs.ListJobs(pb.ListJobsRequest()).jobs


def test_uploads_to_disk_are_bounded(daemon):
    d = daemon("limits: {uploads: 2}")
    with contextlib.ExitStack() as stack:
        (requests, call), _ = held = [start_upload(d.jobs, stack) for _ in range(2)]
        wait_until(lambda: len(scratch(d)) == len(held), "the uploads' files")
        with refused("RESOURCE_EXHAUSTED", "SERVER_BUSY", "limits.uploads"):
            next(start_upload(d.jobs, stack)[1])
        assert upload(d.jobs, {"kind": "echo"}, {"chunk": b"small"})[-2].output == b"small"
        requests.close()
        assert next(call).job.input_size == 2 * MIB
        assert upload(d.jobs, {"kind": "echo"}, {"chunk": bytes(2 * MIB)}, wait=False)


def test_a_thousand_waits_fit_and_one_more_is_refused(daemon):
    gates = Gates(daemon, more="limits: {calls: 1000}")
    d, request = gates.daemon, pb.WatchJobRequest(id=gates.start("a").id)
    threads = d.metrics()("process_threads")
    watches = [d.jobs.WatchJob(request, timeout=TIMEOUT) for _ in range(1000)]
    for watch in watches:
        next(watch)
    with refused("RESOURCE_EXHAUSTED", "SERVER_BUSY", "limits.calls") as error:
        d.job(request.id)
    assert "RetryInfo" in error.details
    assert d.channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == b"\x08\x01"
    assert d.metrics()("process_threads") < threads + 50

    for watch in watches[500:]:
        watch.cancel()
    d.wait_for_metric("cleave_rpcs_total", 500, method="WatchJob")
    assert d.job(request.id).state == pb.JOB_STATE_RUNNING
    gates.open("a")
    assert all(list(watch)[-1].state == pb.JOB_STATE_SUCCEEDED for watch in watches[:500])


def test_ephemeral_jobs_end_with_their_call(daemon):
    d = daemon()
    spec = {"kind": "sleep", "input": b"1h", "ephemeral": True}
    batch = {"kind": "sleep", "batch": {"items": [b"1h"]}, "ephemeral": True}
    calls = [
        d.jobs.SubmitJob.future(pb.SubmitJobRequest(spec=spec, wait=True)),
        d.jobs.StreamJobs(iter([pb.StreamJobsRequest(specs=[spec] * 100, wait=True)])),
        d.jobs.UploadJob(iter([pb.UploadJobRequest(spec=batch, wait=True)])),
    ]
    d.wait_for_metric("cleave_jobs_submitted_total", 102)
    for call in calls:
        call.cancel()
    d.wait_for_metric("cleave_jobs_finished_total", 102, state="cancelled")


def test_a_stream_that_is_not_read_waits_on_disk_and_stops_taking_jobs(daemon):
    d = daemon(
        """
        limits: {reply_buffer: 1MiB}
        kinds: {inflate: {pool: io, command: [head, -c, "1000000", /dev/zero]}}
        """
    )
    inflate = {"kind": "inflate", "ephemeral": True}
    late = pb.StreamJobsRequest(specs=[{"kind": "fib", "input": b"1"}], wait=True)
    with Requests(pb.StreamJobsRequest(specs=[inflate] * 60, wait=True)) as requests:
        call = d.jobs.StreamJobs(requests, timeout=TIMEOUT)
        d.wait_for_metric("cleave_jobs_finished_total", 60)
        wait_until(lambda: len(scratch(d)) > 20, "the replies to be on disk")
        requests.send(late)
        assert d.submit("echo", b"others go on", wait=True).output == b"others go on"
        assert d.metrics()("cleave_jobs_submitted_total", kind="fib") == 0
    *inflated, last = outcomes(call)
    assert [outcome.output for outcome in inflated] == [bytes(1_000_000)] * 60
    assert last.state == pb.JOB_STATE_SUCCEEDED
    assert not scratch(d)


def test_a_download_that_is_not_read_does_not_hold_up_a_stop(daemon):
    d = daemon("kinds: {inflate: {pool: io, command: [head, -c, 40M, /dev/zero]}}")
    job = d.submit("inflate", wait=True)
    call = d.jobs.DownloadOutput(pb.DownloadOutputRequest(id=job.id))
    next(call)
    d.stop()
    with refused("UNAVAILABLE"):
        list(call)


def test_connections_are_bounded_and_the_socket_has_its_own_share(daemon):
    d = daemon("limits: {connections: 3}", args=PLAIN)
    with connect(d) as a, connect(d) as b, connect(d) as c:
        assert all(map(is_served, (a, b, c)))
        assert not serves_another(d)
        d.wait_for_log("limits.connections")
        assert d.submit("echo", b"local", wait=True).output == b"local"
        c.close()
        wait_until(lambda: serves_another(d), "room for a connection")


def test_it_accepts_again_after_running_out_of_descriptors(daemon):
    d = daemon(args=PLAIN)
    # UBSan needs a descriptor when it first checks a type, so let it see a call through to its end.
    for _ in range(2):
        d.cleave("health")
    limits = resource.prlimit(d.pid, resource.RLIMIT_NOFILE)
    assert len(os.listdir(Path("/proc", str(d.pid), "fd"))) > 8
    resource.prlimit(d.pid, resource.RLIMIT_NOFILE, (8, limits[1]))
    with connect(d) as waiting:
        d.wait_for_log("cannot take a connection .* Too many open files")
        resource.prlimit(d.pid, resource.RLIMIT_NOFILE, limits)
        assert is_served(waiting)
    assert d.submit("echo", b"back", wait=True).output == b"back"


@pytest.mark.parametrize("taken", ["port", "socket", "file"])
def test_an_address_in_use_is_left_alone(daemon, taken):
    first = daemon("# kept", args=PLAIN)
    addresses = {
        "port": first.tcp_addresses[0],
        "socket": first.address,
        "file": f"unix:{first.config_path}",
    }
    second = daemon(args=["--listen", addresses[taken]], start=False)
    second.launch()
    assert second.wait(status=None) > 0
    assert f"cannot listen on {addresses[taken]}: Address already in use" in second.log
    assert first.config_path.read_text() == "# kept"
    assert first.submit("echo", b"mine", wait=True).output == b"mine"
