"""What a handler is given, and what it may answer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass


class BadInput(Exception):
    """The input or a parameter is at fault. The task fails and is not tried again."""


@dataclass(slots=True)
class Task:
    """A job's input, an item of a batch, or one of the inputs of a Split."""

    input: bytes
    params: Mapping[str, str]
    """Every parameter that the kind declares, with defaults filled in."""
    job_id: str
    """Empty for an ephemeral job."""
    attempt: int
    """From 1."""

    @property
    def text(self) -> str:
        """The input as UTF-8. Other bytes are kept as os.fsdecode keeps them in file names."""
        return self.input.decode("utf-8", "surrogateescape")


class Split:
    """The answer "run these inputs, then give me their outputs to merge"."""

    __slots__ = ("inputs",)

    def __init__(self, inputs: Iterable[bytes | str]) -> None:
        if isinstance(inputs, bytes | str):
            raise TypeError("Split takes a list of inputs, not one input")
        self.inputs = [to_bytes(each, "an input of a Split") for each in inputs]


Answer = bytes | str | Split


def to_bytes(value: object, what: str) -> bytes:
    if isinstance(value, str):
        return value.encode("utf-8", "surrogateescape")
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    raise TypeError(f"{what} must be bytes or str, not {type(value).__name__}")
