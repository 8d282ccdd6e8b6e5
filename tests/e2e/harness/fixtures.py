import contextlib

import pytest

from .cluster import Cluster, Postgres
from .daemon import Daemon


@pytest.fixture
def daemon():
    """Makes Daemons, with the same arguments, and closes them after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(Daemon(*args, **options))


@pytest.fixture(scope="module")
def postgres():
    with Postgres("--fsync=off") as server:
        yield server


@pytest.fixture
def cluster(postgres):
    with Cluster(postgres) as nodes:
        yield nodes
