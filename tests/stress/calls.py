"""Calls that take more than one message."""

import itertools

from harness import TIMEOUT, pb

MIB = 1 << 20


def upload(d, spec, data):
    """Submits a job with a large input, and returns it as accepted."""
    chunks = (pb.UploadJobRequest(chunk=data[at : at + MIB]) for at in range(0, len(data), MIB))
    requests = itertools.chain([pb.UploadJobRequest(spec=spec)], chunks)
    return list(d.jobs.UploadJob(requests, timeout=TIMEOUT))[-1].job


def stream(d, specs, wait=False):
    """The outcomes of jobs sent in one message, in the order of `specs`."""
    replies = d.jobs.StreamJobs(iter([pb.StreamJobsRequest(specs=specs, wait=wait)]), TIMEOUT)
    return sorted((o for reply in replies for o in reply.outcomes), key=lambda o: o.index)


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
