"""A kind, `gate`, whose jobs run until the test lets them end, and which records their order."""

import os

from .waiting import wait_until

# The input names the job. Opening a pipe blocks until the other end is opened too.
_SCRIPT = """\
#!/bin/sh
rm -f "gate-$1"; mkfifo "gate-$1"
echo "$1" >> started
exec cat "gate-$1"
"""


class Gates:
    """Starts a daemon with the kind on pool `p`, whose entry is `pool`."""

    def __init__(self, daemon, pool="{core_threads: 1}", more=""):
        self.config = (
            f'pools:\n  p: {pool}\nkinds:\n  gate: {{pool: p, command: [./gate, "{{}}"]}}\n'
        )
        self.daemon = daemon(self.config + more, files={"gate": _SCRIPT, "started": ""})

    def started(self):
        return (self.daemon.dir / "started").read_text().split()

    def submit(self, name, **spec):
        return self.daemon.submit("gate", name, **spec)

    def start(self, name, **spec):
        """Submits a job and waits until it is running."""
        job = self.submit(name, **spec)
        self.wait_for_start(name)
        return job

    def wait_for_start(self, name):
        wait_until(lambda: name in self.started(), lambda: f"{name} in {self.started()}")

    def open(self, name):
        """Lets a job end, once it has started."""
        self.wait_for_start(name)
        os.close(os.open(self.daemon.dir / f"gate-{name}", os.O_WRONLY))
