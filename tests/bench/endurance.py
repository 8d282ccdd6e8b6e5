"""Saturates one node on PostgreSQL while retention removes its jobs, and prints each interval.

CLEAVE_BIN_DIR=build/release/bin /usr/bin/python3 tests/bench/endurance.py [-- BENCH_OPTION...]
"""

import argparse
import json
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))

from harness.cluster import Cluster, Postgres


def cpu_seconds(pid):
    """Of a process and all its children, living or not."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--intervals", type=int, default=10)
    parser.add_argument("--seconds", type=int, default=60, help="of each interval")
    parser.add_argument("bench", nargs="*", help="more arguments for cleave bench")
    options = parser.parse_args()
    load = ["bench", "--durable", "--json", "--duration", f"{options.seconds}s"]
    load += options.bench or ["--concurrency", "500"]

    with Postgres() as postgres, Cluster(postgres) as cluster:
        node = cluster.node(f"retention: {options.seconds / 2}s")
        pids = (postgres.process.pid, node.pid)
        print("  jobs/s  p99 ms  database us/job  node us/job  store MB")
        for _ in range(options.intervals):
            before = list(map(cpu_seconds, pids))
            report = json.loads(node.spawn_cleave(*load).communicate()[0])
            database, own = (
                (cpu_seconds(pid) - start) * 1e6 / report["succeeded"]
                for pid, start in zip(pids, before, strict=True)
            )
            size = node.metrics()("cleave_store_size_bytes") / 1e6
            rate, p99 = report["jobs_per_second"], report["p99_seconds"] * 1e3
            print(f"{rate:8.0f}{p99:8.1f}{database:17.1f}{own:13.1f}{size:10.0f}", flush=True)


if __name__ == "__main__":
    main()
