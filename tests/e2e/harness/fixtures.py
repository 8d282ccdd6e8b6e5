import contextlib

import pytest

from .daemon import Daemon


@pytest.fixture
def daemon():
    """Makes Daemons, with the same arguments, and closes them after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(Daemon(*args, **options))
