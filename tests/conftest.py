import os
import signal

import pytest

# If the tests were started in the background, the programs that they run would ignore it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI has every tool, so a skip there means that a test has silently stopped running."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CLEAVE_NO_SKIP"):
        report.outcome = "failed"
        report.longrepr = f"CLEAVE_NO_SKIP is set, and this test was skipped: {report.longrepr}"
