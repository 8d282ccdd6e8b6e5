"""Three clients that make the same calls: the C++ library, the command and stock Python.

`call(method, arguments, count)` makes one call for each argument, shared among `count` connections.
An argument is text: mostly an id or a pool's name, and for UploadJob a kind and a path.
"""

import contextlib
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wide_rig import BIN_DIR, TIMEOUT, calls, pb, rig

ROUTES = ["socket", "TLS"]


class Library:
    name = "C++"

    def __init__(self, d, over, most):
        self._process = subprocess.Popen(
            [BIN_DIR / "wide-client", str(most)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=d.client_environment(over),
            text=True,
        )
        self._await()

    def _await(self):
        assert self._process.stdout.readline(), "wide-client has failed"

    def offers(self, _method):
        return True

    def call(self, method, arguments, count):
        print(count, method, *arguments, sep="\t", file=self._process.stdin, flush=True)
        self._await()

    def close(self):
        self._process.communicate()


class Threaded:
    """A client with a thread for each connection. Subclasses define `_call_one`."""

    def __init__(self, most):
        self._threads = ThreadPoolExecutor(most)

    def call(self, method, arguments, count):
        def share(first):
            for argument in arguments[first::count]:
                self._call_one(first, method, argument)

        list(self._threads.map(share, range(count)))

    def close(self):
        self._threads.shutdown()


COMMANDS = {
    "UploadJob": "run {}",
    "GetJob": "status {}",
    "WaitJob": "wait {}",
    "WatchJob": "watch {}",
    "DownloadOutput": "result {}",
    "ReadItems": "result {}",
    "ReadLog": "logs {}",
    "ListJobs": "list --limit {}",
    "CancelJob": "cancel {}",
    "RetryJob": "retry {}",
    "DeleteJob": "delete {}",
    "ListKinds": "kinds",
    "ListPools": "pools",
    "UpdatePool": "pool set {} max_threads=64",
    "PausePool": "pool pause {}",
    "ResumePool": "pool resume {}",
    "GetStatus": "health",
    "Backup": "backup {}",
}


class Command(Threaded):
    name = "command"

    def __init__(self, d, over, most):
        super().__init__(most)
        self._environment = d.client_environment(over)

    def offers(self, method):
        return method in COMMANDS

    def _call_one(self, _connection, method, argument):
        words = [BIN_DIR / "cleave", *COMMANDS[method].format(argument).split()]
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        run = subprocess.run(words, env=self._environment, **streams)
        assert run.returncode == 0, run.stderr


def fields_of(method, argument):
    match method:
        case "SubmitJob":
            return {"spec": {"kind": "echo", "input": argument.encode()}, "wait": True}
        case "StreamJobs":
            return {"specs": [{"kind": "echo", "input": argument.encode()}], "wait": True}
        case "ListJobs":
            return {"page_size": int(argument)}
        case "ListKinds" | "ListPools" | "GetStatus":
            return {}
        case "GetPool" | "PausePool" | "ResumePool":
            return {"name": argument}
        case "UpdatePool":
            pool = {"name": argument, "max_threads": 64}
            return {"pool": pool, "update_mask": {"paths": ["max_threads"]}}
        case "Backup":
            return {"directory": argument}
    return {"id": argument}


def upload(jobs, kind, path):
    def requests():
        with Path(path).open("rb") as file:
            yield pb.UploadJobRequest(spec={"kind": kind}, wait=True, chunk=file.read(calls.MIB))
            while chunk := file.read(calls.MIB):
                yield pb.UploadJobRequest(chunk=chunk)

    for event in jobs.UploadJob(requests()):
        job = event.job
    assert job.state == pb.JOB_STATE_SUCCEEDED, job


class Python(Threaded):
    name = "Python"

    def __init__(self, d, over, most):
        super().__init__(most)
        self._connections = list(self._threads.map(d.connect, [over] * most))

    def offers(self, _method):
        return True

    def _call_one(self, connection, method, argument):
        stubs = self._connections[connection]
        if method == "UploadJob":
            return upload(stubs.jobs, *argument.split())
        services = stubs.jobs, stubs.pools, stubs.server
        [function] = (getattr(stub, method) for stub in services if hasattr(stub, method))
        request = getattr(pb, f"{method}Request")(**fields_of(method, argument))
        reply = function(iter([request]) if method == "StreamJobs" else request, timeout=TIMEOUT)
        return list(reply) if hasattr(reply, "__next__") else reply

    def close(self):
        super().close()
        for stubs in self._connections:
            stubs.channel.close()


def each_client(most):
    """For each sort of client: a new daemon, and by route a client with `most` connections."""
    for sort in Library, Command, Python:
        with rig() as d, contextlib.ExitStack() as stack:
            routes = {over: sort(d, over, most) for over in ROUTES}
            for client in routes.values():
                stack.callback(client.close)
            yield d, routes
