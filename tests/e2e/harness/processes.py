"""Watching the processes that jobs start."""

from pathlib import Path

from .waiting import wait_until


def process_state(pid):
    """Such as "S", or "Z" for a zombie. None once it has been reaped."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None


def is_running(pid):
    return process_state(pid) not in (None, "Z", "X")


def wait_for_pids(path, count):
    """Until `count` processes have each added their id to a file."""

    def pids():
        found = list(map(int, path.read_text().split())) if path.exists() else []
        return found if len(found) >= count else None

    return wait_until(pids, f"{count} process ids in {path.name}")


def wait_until_ended(pids):
    wait_until(
        lambda: not any(map(is_running, pids)),
        lambda: f"{list(filter(is_running, pids))} to end",
    )
