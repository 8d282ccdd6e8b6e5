"""Turns a function into a worker for the Cleave job server.

from cleave_worker import Split, serve

def total(task):
    low, high = map(int, task.text.split())
    if high - low <= 1000:
        return str(sum(range(low, high)))
    middle = (low + high) // 2
    return Split([f"{low} {middle}", f"{middle} {high}"])

serve(total, merge=lambda task, outputs: str(sum(map(int, outputs))))
"""

from ._serve import serve
from ._task import Answer, BadInput, Split, Task

__all__ = ["Answer", "BadInput", "Split", "Task", "serve"]
