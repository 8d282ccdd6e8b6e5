"""Memory and disk follow the work in flight, not history."""

import re
import threading
import time
from pathlib import Path

import api
from harness import pb, wait_until
from harness.calls import MIB

MEMORY_LIMIT = 300_000_000
# For calls that carry the whole load.
LONG_TIMEOUT = 300


def check_memory(d):
    process = Path(f"/proc/{d.pid}")
    peak = 1024 * int(re.search(r"VmHWM:\s+(\d+) kB", (process / "status").read_text())[1])
    print(f"peak memory: {peak / 1e6:.0f} MB")
    # AddressSanitizer holds on to freed memory.
    if "libasan" not in (process / "maps").read_text():
        assert peak < MEMORY_LIMIT


def submit_many(d, count, wait=True, **spec):
    """Sends `count` jobs, a few thousand ahead of their answers, and requires all to get in."""
    group = 1000
    request = pb.StreamJobsRequest(specs=[pb.JobSpec(**spec)] * group, wait=wait)
    room = threading.Semaphore(4 * group)

    def requests():
        for first in range(0, count, group):
            for index, spec in enumerate(request.specs):
                room.acquire()
                spec.request_id = f"many-{first + index:08}"
            yield request

    answered = 0
    for reply in d.jobs.StreamJobs(requests(), timeout=LONG_TIMEOUT):
        assert all(outcome.id for outcome in reply.outcomes), reply
        answered += len(reply.outcomes)
        room.release(len(reply.outcomes))
    assert answered == count


def timed(what, call, *args):
    start = time.monotonic()
    result = call(*args)
    print(f"{what}: {1000 * (time.monotonic() - start):.0f} ms")
    return result


def test_a_million_stored_jobs(daemon, length):
    d = daemon()
    oldest = d.submit("fib", "not a number", labels={"needle": "yes"}, wait=True)
    submit_many(d, length(20_000, 1_000_000), kind="echo", input=bytes(32))
    check_memory(d)
    d.kill()
    timed("start-up", d.start)

    needles = [{"kind": "fib"}, {"state": pb.JOB_STATE_FAILED}, {"labels": {"needle": "yes"}}]
    for filters in needles:
        page = timed(f"list {filters}", d.jobs.ListJobs, pb.ListJobsRequest(**filters))
        assert [job.id for job in page.jobs] == [oldest.id], "not found within one page"
    check_memory(d)


def test_a_million_waiting_jobs(daemon, length):
    count = length(10_000, 1_000_000)
    d = daemon()
    gate = d.submit("sleep", "1h", pool="io")
    submit_many(d, count, wait=False, kind="echo", input=bytes(500), after=[gate.id])
    check_memory(d)
    d.kill()
    timed("start-up", d.start)
    d.wait_for_metric("cleave_pool_waiting_jobs", count)

    d.cancel(gate.id)
    for part in range(1, 11):
        d.wait_for_metric(
            "cleave_jobs_finished_total",
            lambda n, part=part: n >= count * part / 10,
            state="failed",
        )
    check_memory(d)


def test_waiting_input_stays_on_disk(daemon, length):
    d = daemon()
    d.pools.PausePool(pb.PausePoolRequest(name="io"))
    jobs = [d.submit("echo", bytes(900_000)) for _ in range(length(400, 1000))]
    check_memory(d)
    d.pools.ResumePool(pb.ResumePoolRequest(name="io"))
    assert all(d.wait_job(job.id).output_size == 900_000 for job in jobs)
    check_memory(d)


def test_a_batch_of_ten_million_items(daemon, length):
    d = daemon()
    count = length(100_000, 10_000_000)
    group = [b"%032d" % number for number in range(10_000)]

    def requests():
        yield pb.UploadJobRequest(spec=pb.JobSpec(kind="echo", batch={}), wait=True)
        yield from [pb.UploadJobRequest(items=group)] * (count // len(group))

    index = 0
    for event in d.jobs.UploadJob(requests(), timeout=LONG_TIMEOUT):
        for item in event.items:
            assert item.index == index and item.output == group[index % len(group)]
            index += 1
    assert (index, event.job.state) == (count, pb.JOB_STATE_SUCCEEDED)
    check_memory(d)


def test_retention_gives_space_back_around_a_pending_job(daemon, length):
    def size_on_disk():
        files = [*d.data_dir.glob("cleave.db*"), *d.data_dir.glob("blobs/*")]
        return sum(file.stat().st_size for file in files)

    d = daemon("retention: 1h")
    pending = d.submit("sleep", "1h")
    d.wait_job(api.upload(d, pb.JobSpec(kind="echo"), bytes(5 * MIB)).id)
    submit_many(d, length(10_000, 1_000_000), kind="echo", input=bytes(300))
    d.wait_for_metric("cleave_store_size_bytes", lambda size: size > 15_000_000)

    assert d.reload("retention: 1s")
    d.wait_for_metric("cleave_store_size_bytes", lambda size: size < 1_000_000)
    wait_until(lambda: [job.id for job in api.list_jobs(d)] == [pending.id], "the last removal")
    wait_until(lambda: size_on_disk() < 1_000_000, "the files to shrink")
