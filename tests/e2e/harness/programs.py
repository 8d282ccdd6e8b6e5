import os
import re
import subprocess
from pathlib import Path

from .waiting import TIMEOUT

ROOT = Path(__file__).resolve().parents[3]
BIN_DIR = Path(os.environ.get("CLEAVE_BIN_DIR", ROOT / "build/release/bin")).resolve()

SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|\d+: runtime error: ")


def environment(extra=None):
    """This process's, without what would send a program to some other server."""
    others = re.compile(r"CLEAVE_SERVER|CLEAVE_ACCESS|NOTIFY_SOCKET|\w+_proxy", re.IGNORECASE)
    kept = {name: value for name, value in os.environ.items() if not others.fullmatch(name)}
    return kept | {name: str(value) for name, value in (extra or {}).items()}


def run_program(name, *args, input=b"", status=0, env=None, timeout=TIMEOUT, **options):
    """Runs a built program to its end and requires `status`, unless that is None.

    In the result, stdout is bytes and stderr is text.
    """
    result = subprocess.run(
        [BIN_DIR / name, *map(str, args)],
        input=input.encode() if isinstance(input, str) else input,
        capture_output=True,
        env=environment(env),
        timeout=timeout,
        **options,
    )
    result.stderr = result.stderr.decode(errors="replace")
    story = f"{name} {args} exited with {result.returncode}:\n{result.stderr}"
    assert not SANITIZER_REPORT.search(result.stderr), story
    assert status is None or result.returncode == status, story
    return result
