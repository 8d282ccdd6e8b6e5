"""Each queue and each rejection policy, as a gRPC client sees it."""

import grpc
import pytest
from harness import TIMEOUT, pb
from harness.gate import Gates


def one_thread(daemon, queue="{capacity: 1}", rejection="abort"):
    """With its thread taken by the job `first`."""
    gates = Gates(daemon, f"{{core_threads: 1, queue: {queue}, rejection: {rejection}}}")
    gates.start("first")
    return gates


def submit_later(gates, name, timeout=TIMEOUT):
    request = pb.SubmitJobRequest(spec=pb.JobSpec(kind="gate", input=name.encode()))
    return gates.daemon.jobs.SubmitJob.future(request, timeout=timeout)


def assert_refused(gates, name, **spec):
    with pytest.raises(grpc.RpcError) as refusal:
        gates.submit(name, **spec)
    assert refusal.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    return refusal.value


def assert_run_in_order(gates, names):
    for name in names:
        gates.open(name)
    gates.daemon.wait_for_metric("cleave_jobs_finished_total", len(names), state="succeeded")
    assert gates.started() == names


@pytest.mark.parametrize("type", ["array", "linked"])
def test_a_bounded_queue_is_first_in_first_out(daemon, type):
    gates = one_thread(daemon, f"{{type: {type}, capacity: 3}}")
    for priority, name in enumerate("abc"):
        gates.submit(name, priority=priority)
    assert_refused(gates, "d")
    assert_run_in_order(gates, ["first", "a", "b", "c"])


def test_an_unbounded_queue_takes_more_than_the_default_capacity(daemon):
    gates = one_thread(daemon, "{type: linked, capacity: unbounded}")
    d = gates.daemon
    requests = [pb.StreamJobsRequest(specs=[pb.JobSpec(kind="echo", pool="p")] * 1000)] * 11
    list(d.jobs.StreamJobs(iter(requests), timeout=TIMEOUT))
    assert d.metrics()("cleave_pool_queued_jobs", pool="p") == 11_000
    assert d.metrics()("cleave_pool_queue_capacity_jobs", pool="p") == float("inf")
    gates.open("first")
    d.wait_for_metric("cleave_jobs_finished_total", 11_000, kind="echo", state="succeeded")


def test_a_synchronous_queue_only_hands_over(daemon):
    gates = Gates(daemon, "{core_threads: 1, max_threads: 2, queue: synchronous}")
    gates.start("a")
    gates.start("b")
    assert_refused(gates, "c")
    assert gates.daemon.metrics()("cleave_pool_queue_capacity_jobs", pool="p") == 0
    gates.open("a")
    gates.daemon.wait_for_metric("cleave_pool_active_threads", 1, pool="p")
    gates.start("d")


def test_a_priority_queue_takes_higher_first_and_ties_in_order(daemon):
    gates = one_thread(daemon, "{type: priority, capacity: 5}")
    for name, priority in [("a", 0), ("b", 5), ("c", -1), ("d", 5), ("e", 0)]:
        gates.submit(name, priority=priority)
    assert_refused(gates, "f", priority=9)
    assert_run_in_order(gates, ["first", "b", "d", "a", "e", "c"])


def test_abort_names_the_pool_a_reason_and_when_to_retry(daemon):
    gates = one_thread(daemon)
    gates.submit("a")
    refusal = assert_refused(gates, "b")
    status = pb.Status.FromString(dict(refusal.trailing_metadata())["grpc-status-details-bin"])
    details = {any.type_url.rpartition(".")[2]: any.value for any in status.details}
    info = pb.ErrorInfo.FromString(details["ErrorInfo"])
    assert (info.reason, info.metadata["pool"]) == ("QUEUE_FULL", "p")
    assert pb.RetryInfo.FromString(details["RetryInfo"]).retry_delay.ToMilliseconds() > 0
    assert '"p"' in refusal.details()

    metrics = gates.daemon.metrics()
    assert metrics("cleave_pool_rejected_total", pool="p", policy="abort") == 1
    assert metrics("cleave_jobs_submitted_total") == 2


def test_discard_records_the_new_job(daemon):
    gates = one_thread(daemon, rejection="discard")
    gates.submit("a")
    job = gates.submit("b")
    assert job.state == gates.daemon.job(job.id).state == pb.JOB_STATE_DISCARDED
    assert gates.daemon.metrics()("cleave_pool_rejected_total", policy="discard") == 1
    assert_run_in_order(gates, ["first", "a"])


@pytest.mark.parametrize("type, evicted, order", [("array", "a", "bc"), ("priority", "b", "ca")])
def test_discard_oldest_evicts_the_oldest_or_least_urgent(daemon, type, evicted, order):
    gates = one_thread(daemon, f"{{type: {type}, capacity: 2}}", "discard_oldest")
    priorities = {"a": 2, "b": 1, "c": 3}
    jobs = {name: gates.submit(name, priority=priority) for name, priority in priorities.items()}
    assert gates.daemon.wait_job(jobs[evicted].id).state == pb.JOB_STATE_DISCARDED
    assert gates.daemon.metrics()("cleave_pool_rejected_total", policy="discard_oldest") == 1
    assert_run_in_order(gates, ["first", *order])


def test_discard_oldest_refuses_when_nothing_is_queued(daemon):
    assert_refused(one_thread(daemon, "synchronous", "discard_oldest"), "a")


def test_caller_runs_keeps_the_reply_waiting_and_the_server_free(daemon):
    gates = one_thread(daemon, rejection="caller_runs")
    queued = gates.submit("a")
    reply = submit_later(gates, "b")
    gates.wait_for_start("b")
    assert gates.daemon.submit("echo", "free", wait=True).output == b"free"
    assert not reply.done()
    gates.open("b")
    assert reply.result().state == pb.JOB_STATE_SUCCEEDED
    assert gates.daemon.job(queued.id).state == pb.JOB_STATE_QUEUED
    assert gates.daemon.metrics()("cleave_pool_rejected_total", policy="caller_runs") == 1


def test_a_batch_on_a_stand_in_needs_nothing_from_the_full_pool(daemon):
    gates = one_thread(daemon, rejection="caller_runs")
    gates.submit("a")
    batch = gates.daemon.submit("echo", pool="p", batch={"items": [b"x"] * 5})
    assert (batch.state, gates.started()) == (pb.JOB_STATE_SUCCEEDED, ["first"])


def test_block_answers_once_there_is_room(daemon):
    gates = one_thread(daemon, rejection="block")
    gates.submit("a")
    reply = submit_later(gates, "b")
    gates.daemon.wait_for_metric("cleave_pool_rejected_total", 1, policy="block")
    assert gates.daemon.submit("echo", "free", wait=True).output == b"free"
    assert not reply.done()
    gates.open("first")
    assert reply.result().state == pb.JOB_STATE_QUEUED
    gates.open("a")
    gates.open("b")
    assert gates.daemon.wait_job(reply.result().id).state == pb.JOB_STATE_SUCCEEDED


def test_block_gives_up_at_the_deadline_and_leaves_no_job(daemon):
    gates = one_thread(daemon, rejection="block")
    gates.submit("a")
    assert submit_later(gates, "late", timeout=2).code() == grpc.StatusCode.DEADLINE_EXCEEDED
    gates.daemon.wait_for_metric("cleave_rpcs_total", 3, method="SubmitJob")
    gates.open("first")
    gates.submit("b")
    gates.open("a")
    gates.open("b")
    assert gates.started() == ["first", "a", "b"]
