"""Short ways to ask the cleave command about jobs."""

from .waiting import TIMEOUT


def submit(daemon, kind, text, *options):
    """Returns the job's id."""
    return daemon.cleave("submit", kind, "-i", text, *options).stdout.decode().strip()


def status(daemon, id):
    [job] = daemon.cleave_json("status", id)
    return job


def listed(daemon, *options):
    """The ids that `cleave list` gives."""
    return [job["id"] for job in daemon.cleave_json("list", *options)]


def finish(process, status=0, input=None):
    """Waits for a spawned program, requires `status`, and returns its output and its errors."""
    output, errors = process.communicate(input, timeout=TIMEOUT)
    assert process.returncode == status, (output and output[-3000:], errors)
    return output, (errors or b"").decode()
