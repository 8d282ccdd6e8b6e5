import random

import pytest
from harness.fixtures import cluster, daemon, postgres

__all__ = ["cluster", "daemon", "postgres"]


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run at full length, for many minutes")
    parser.addoption("--seed", type=int, default=1, help="of the load and the faults")


@pytest.fixture
def length(request):
    """length(short, full) chooses between two sizes."""
    return lambda short, full: full if request.config.getoption("--full") else short


@pytest.fixture
def rng(request):
    return random.Random(request.config.getoption("--seed"))
