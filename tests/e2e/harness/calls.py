"""Helpers for tests that use the API directly."""

import contextlib
import queue
from types import SimpleNamespace

import grpc
import pytest

from .api import pb
from .waiting import TIMEOUT

MIB = 1 << 20


@contextlib.contextmanager
def refused(code, reason=None, saying=""):
    """Requires an RPC error. What it yields gets its `details`, by type, such as "RetryInfo"."""
    error = SimpleNamespace()
    with pytest.raises(grpc.RpcError) as caught:
        yield error
    assert caught.value.code().name == code, caught.value
    assert saying in caught.value.details()
    if reason:
        status = pb.Status.FromString(
            dict(caught.value.trailing_metadata())["grpc-status-details-bin"]
        )
        assert (status.code, status.message) == (
            caught.value.code().value[0],
            caught.value.details(),
        )
        error.details = {}
        for detail in status.details:
            name = detail.type_url.removeprefix("type.googleapis.com/google.rpc.")
            error.details[name] = getattr(pb, name).FromString(detail.value)
        assert error.details["ErrorInfo"].reason == reason


class Requests:
    """The client's side of a stream, which stays open until the `with` block ends."""

    def __init__(self, *first):
        self._queue = queue.SimpleQueue()
        for request in first:
            self.send(request)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def __next__(self):
        if (request := self._queue.get()) is None:
            raise StopIteration
        return request

    def send(self, request):
        self._queue.put(request)

    def close(self):
        self._queue.put(None)


def upload(jobs, spec, *rest, wait=True, **first):
    """The events of an UploadJob. Each of `rest` has the fields of a further message."""
    messages = [dict(spec=spec, wait=wait, **first), *rest]
    requests = (pb.UploadJobRequest(**fields) for fields in messages)
    return list(jobs.UploadJob(requests, timeout=TIMEOUT))


def chunks(data):
    return [{"chunk": data[at : at + MIB]} for at in range(0, len(data), MIB)]


def outcomes(responses):
    """Those of a StreamJobs call, in the order that the jobs were sent."""
    found = [outcome for response in responses for outcome in response.outcomes]
    found.sort(key=lambda outcome: outcome.index)
    assert [outcome.index for outcome in found] == list(range(len(found)))
    return found


def stream(jobs, specs, wait=True):
    request = pb.StreamJobsRequest(specs=specs, wait=wait)
    return outcomes(jobs.StreamJobs(iter([request]), timeout=TIMEOUT))
