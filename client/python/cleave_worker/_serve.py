"""The worker's side of the protocol."""

import io
import os
import sys
import traceback
from collections.abc import Callable
from types import MappingProxyType

from ._task import Answer, BadInput, Split, Task, to_bytes

_PROTOCOL = "1"
_REQUESTS = 3
_REPLIES = 4
_LARGE = 1 << 16


def serve(
    run: Callable[[Task], Answer],
    merge: Callable[[Task, list[bytes]], Answer] | None = None,
) -> None:
    """Answers tasks until the daemon retires this process.

    `run` answers a task. After a Split, `merge` is given the same task and the children's outputs
    in order, perhaps in another process; without `merge` the outputs are concatenated. An
    exception fails only its task. Whatever is printed goes to the job's log.
    """
    _take_over_descriptors()
    merge = merge or _concatenate
    params: MappingProxyType[str, str] = MappingProxyType({})
    job_id, attempt = "", 1

    with open(_REQUESTS, "rb", buffering=1 << 16) as requests:
        read, write, flush_log = requests.read, os.write, sys.stdout.flush
        for header in requests:
            verb, *lengths = header.split()
            if verb == b"job":
                job_id, number, *pairs = (
                    read(int(length)).decode("utf-8", "surrogateescape") for length in lengths
                )
                attempt = int(number)
                params = MappingProxyType(dict(zip(pairs[::2], pairs[1::2], strict=True)))
                continue

            size = int(lengths[0])
            task = Task(read(size), params, job_id, attempt)
            outputs = None if verb == b"run" else [read(int(length)) for length in lengths[1:]]
            # The daemon died while it was sending: part of an input must not be acted on.
            if len(task.input) < size or (
                outputs and sum(map(len, outputs)) < sum(map(int, lengths[1:]))
            ):
                return
            try:
                answer = run(task) if outputs is None else merge(task, outputs)
                if type(answer) is not bytes:
                    reply = _encode_answer(answer)
                elif len(answer) < _LARGE:
                    reply = b"result %d\n%b" % (len(answer), answer)
                else:
                    # Spares a copy. The task is not over until the daemon has the rest.
                    write(_REPLIES, b"result %d\n" % len(answer))
                    reply = answer
            except Exception as error:
                reply = _encode_failure(error)

            # Each reply leaves at once, so that a crash is blamed on the task that caused it.
            flush_log()
            sent = write(_REPLIES, reply)
            while sent < len(reply):
                sent += write(_REPLIES, memoryview(reply)[sent:])


def _take_over_descriptors() -> None:
    protocol = os.environ.pop("CLEAVE_WORKER_PROTOCOL", None)
    if protocol is None:
        sys.exit(f"{sys.argv[0]} is a Cleave worker: declare it under worker: in a kind")
    if protocol != _PROTOCOL:
        sys.exit(f"the daemon speaks worker protocol {protocol}, and this module {_PROTOCOL}")
    os.set_inheritable(_REQUESTS, False)
    os.set_inheritable(_REPLIES, False)
    # So that `cleave logs -f` shows each line when it is printed.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)


def _concatenate(_: Task, outputs: list[bytes]) -> bytes:
    return b"".join(outputs)


def _encode(verb: bytes, *fields: bytes) -> bytes:
    return b"".join([verb, *(b" %d" % len(field) for field in fields), b"\n", *fields])


def _encode_answer(answer: Answer) -> bytes:
    if isinstance(answer, Split):
        return _encode(b"split", *answer.inputs)
    result = to_bytes(answer, "a handler's result")
    return b"result %d\n%b" % (len(result), result)


def _encode_failure(error: Exception) -> bytes:
    if isinstance(error, BadInput):
        verb, message = b"invalid", str(error)
    else:
        traceback.print_exception(error)
        verb, message = b"error", f"{type(error).__name__}: {error}".removesuffix(": ")
    return _encode(verb, message.encode("utf-8", "backslashreplace"))
