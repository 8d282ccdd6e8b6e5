"""The API, in the shapes that these tests want."""

import grpc
from harness import TIMEOUT, calls, pb, wait_until

PASSING_FAULTS = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED}


def once_available(call, *args, **options):
    def attempt():
        try:
            return call(*args, **options)
        except grpc.RpcError as error:
            if error.code() not in PASSING_FAULTS:
                raise

    return wait_until(attempt, "the store")


def upload(d, spec, data):
    """Submits a job with a large input, and returns it as accepted."""
    return calls.upload(d.jobs, spec, *calls.chunks(data), wait=False)[-1].job


def output(d, job):
    """Of a job that succeeded; for a batch, the list of its items' outputs."""
    if job.batch:
        events = d.jobs.ReadItems(pb.ReadItemsRequest(id=job.id), timeout=TIMEOUT)
        items = [item for event in events for item in event.items]
        assert [item.index for item in items] == list(range(job.progress.total)), job
        return [item.output for item in items]
    if len(job.output) == job.output_size:
        return job.output
    replies = d.jobs.DownloadOutput(pb.DownloadOutputRequest(id=job.id), timeout=TIMEOUT)
    return b"".join(reply.chunk for reply in replies)


def list_jobs(d, **filters):
    """Every job that matches, newest first."""
    request = pb.ListJobsRequest(page_size=1000, **filters)
    while True:
        page = d.jobs.ListJobs(request, timeout=TIMEOUT)
        yield from page.jobs
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def delete(d, id):
    d.jobs.DeleteJob(pb.DeleteJobRequest(id=id), timeout=TIMEOUT)


def problem(d):
    return d.server.GetStatus(pb.GetStatusRequest(), timeout=TIMEOUT).problem
