"""Checks that the C++ files given as arguments include only what their folder may depend on."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What each folder may use directly. It may also use whatever those may.
USES: dict[str, list[str]] = {
    "core": [],
    "proto": ["gRPC"],
    "util": ["core"],
    "client": ["proto", "util"],
    "server/sdk": ["core"],
    "server/config": ["server/sdk", "util"],
    "server/pools": ["server/config"],
    "server/jobs": ["server/pools"],
    "server/kinds": ["server/jobs"],
    "server/store": ["server/jobs", "SQLite"],
    "server/metrics": ["server/jobs", "Prometheus"],
    "server/rpc": ["server/jobs", "proto"],
    "server/daemon": ["server/kinds", "server/store", "server/metrics", "server/rpc"],
}

# Headers that are not included by their path from the root: the first prefix that fits decides.
OWNERS = {
    "cleave/v1/": "proto",
    "google/": "gRPC",
    "grpc": "gRPC",
    "prometheus/": "Prometheus",
    "sqlite3": "SQLite",
    "tests/": "tests",
}
INCLUDE_ROOTS = ["", "core", "server/sdk", "client", "client/include"]


def folder_of(path: Path) -> str | None:
    return next((folder for folder in USES if path.is_relative_to(folder)), None)


def owner_of(header: str) -> str | None:
    for prefix, owner in OWNERS.items():
        if header.startswith(prefix):
            return owner
    paths = (Path(root, header) for root in INCLUDE_ROOTS)
    return next((folder_of(path) for path in paths if path.is_file()), None)


def reachable(folder: str) -> set[str]:
    return {folder}.union(*map(reachable, USES.get(folder, [])))


def violations(path: Path) -> Iterator[str]:
    folder = folder_of(path)
    if folder is None:
        if path.parts[0] not in ("tests", "examples"):
            yield f"{path}: its folder has no place in scripts/layers.py"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        include = re.match(r'\s*#\s*include\s*["<](.+?)[">]', line)
        owner = owner_of(include[1]) if include else None
        if owner and owner not in reachable(folder):
            yield f"{path}:{number}: {folder} must not depend on {owner}"


if __name__ == "__main__":
    graphlib.TopologicalSorter(USES).prepare()  # Raises if the table has a cycle.
    sys.exit("\n".join(v for name in sys.argv[1:] for v in violations(Path(name))) or 0)
