import os

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI has every tool, so a skip there means that a test has silently stopped running."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CLEAVE_NO_SKIP"):
        report.outcome = "failed"
        report.longrepr = f"CLEAVE_NO_SKIP is set, and this test was skipped: {report.longrepr}"
