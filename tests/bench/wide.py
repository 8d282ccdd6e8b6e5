#!/usr/bin/python3
"""Times every kind and every call, by every route, to show cliffs and outliers.

    tests/bench/wide.py [SECTION...]

CLEAVE_BIN_DIR says where a release build is. Most figures come from one short run: look for those
that are several times their neighbours. "cpu" is the daemon's own, without its child processes, and
is the figure to trust on a busy machine.
"""

import argparse
import itertools
import re
import subprocess
import tempfile
import time
from pathlib import Path

from wide_clients import ROUTES, each_client
from wide_rig import numbers, pb, prose, rig
from wide_shapes import SHAPES

CLIENTS = [1, 16, 256]
MB = 1_000_000


def sized(make):
    return lambda: [make(size) for size in (32, 5 * MB, 50 * MB)]


# Each kind's inputs: tiny, usual, and ten times the usual work (for fib, eleven).
KINDS = {
    "echo": sized(prose),
    "sort": sized(prose),
    "wordcount": sized(prose),
    "count": sized(numbers),
    "fib": lambda: [b"1", b"33", b"38"],
    "skew": lambda: [b"1", b"500000", b"5000000"],
    "sleep": lambda: [b"0", b"10ms", b"100ms"],
    "command": sized(prose),
    "split": sized(prose),
    "merge": sized(prose),
    "worker": sized(prose),
    "tree": lambda: [b"2", b"500", b"5000"],
}


def tiny(kind):
    return {"fib": "1", "skew": "1", "sleep": "0", "tree": "2"}.get(kind, "0.25")


def row(name, *cells):
    print(f"{name:<30}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


def ms(cost):
    return f"{1e3 * cost.wall:.1f} ({1e3 * cost.cpu:.1f})"


def growth(before, after):
    return f"{after.wall / before.wall:.1f} ({after.cpu / before.cpu:.1f})"


def grid_heading(*more):
    row("", *(f"{over} x{count}" for over in ROUTES for count in CLIENTS), *more)


def median(costs):
    return sorted(costs, key=lambda cost: cost.wall)[len(costs) // 2]


def run_five_times(d, client, kind, data):
    """The median cost, with the highest peak."""
    arguments, costs = [f"{kind} {d.save(data)}"], []
    for _ in range(5):
        with d.meter() as cost:
            client.call("UploadJob", arguments, 1)
        costs.append(cost)
    usual = median(costs)
    usual.peak = max(cost.peak for cost in costs)
    return usual


def sizes():
    """One durable job, in ms (cpu). Memory: the rise for the largest, over input plus output."""
    row("", "tiny", "usual", "ten times", "growth", "memory MB", "of at most 3")
    for kind, inputs in KINDS.items():
        inputs = inputs()
        for d, routes in each_client(1):
            for over, client in routes.items():
                costs = [run_five_times(d, client, kind, data) for data in inputs]
                [job] = d.jobs.ListJobs(pb.ListJobsRequest(page_size=1)).jobs
                peak, size = costs[-1].peak, job.input_size + job.output_size
                share = f"{peak / size:.2f}" if size > MB else "-"
                cells = *map(ms, costs), growth(*costs[1:]), f"{peak / MB:.0f}", share
                row(f"{kind}, {client.name}, {over}", *cells)


def grid_row(d, routes, name, method, arguments, fewest):
    """`arguments(n)` gives those of n calls. Each cell has at least `fewest`."""
    cells, peak = [], 0
    for client, count in itertools.product(routes.values(), CLIENTS):
        if not client.offers(method):
            return
        these = arguments(max(count, fewest))
        with d.meter() as cost:
            client.call(method, these, count)
        cells.append(f"{len(these) / cost.wall:.0f} ({1e6 * cost.cpu / len(these):.0f})")
        peak = max(peak, cost.peak)
    row(f"{name}, {client.name}", *cells, f"{peak / MB:.0f}")


def crowd_each_kind(size, fewest):
    grid_heading("memory MB")
    for kind, inputs in KINDS.items():
        data = inputs()[size]
        for d, routes in each_client(max(CLIENTS)):
            grid_row(d, routes, kind, "UploadJob", repeated(f"{kind} {d.save(data)}"), fewest)


def repeated(argument):
    return lambda n: [argument] * n


def tiny_jobs():
    """Durable jobs, by how many clients send one at a time: jobs a second (cpu us a job)."""
    crowd_each_kind(size=0, fewest=64)


def usual_jobs():
    """As tiny_jobs, with inputs of the usual size."""
    crowd_each_kind(size=1, fewest=4)


def load():
    """Tiny jobs from the C++ client, by how many are in flight: jobs a second (cpu us a job)."""
    grid_heading()
    with rig() as d:
        for kind, *options in [["echo", "--durable"], *([kind] for kind in KINDS)]:
            d.submit(kind, tiny(kind), wait=True)
            cells = []
            for over, count in itertools.product(ROUTES, CLIENTS):
                options_here = [*options, "--concurrency", count, "--duration", "150ms"]
                with d.meter() as cost:
                    report = d.bench(kind, "-i", tiny(kind), *options_here, over=over)
                cpu = 1e6 * cost.cpu / report["succeeded"]
                cells.append(f"{report['jobs_per_second']:.0f} ({cpu:.1f})")
            row(" ".join([kind, *options]), *cells)


def arguments_by_method(d):
    """For each method, a function that gives the arguments of n calls."""
    [done] = d.fill(1, kind="echo", input=bytes(32))
    [batch] = d.fill(1, kind="echo", batch={"items": [b"x"] * 10})
    [failed] = d.fill(1, kind="fib", input=b"x")
    [gate] = d.fill(1, wait=False, kind="sleep", input=b"1h")
    folders = (f"{d.dir}/backup-{n}" for n in itertools.count())
    reads = "GetJob", "WaitJob", "WatchJob", "DownloadOutput", "ReadLog"
    return {
        # First, while the store is small.
        "Backup": lambda n: list(itertools.islice(folders, n)),
        **dict.fromkeys(["SubmitJob", "StreamJobs"], repeated("x" * 32)),
        "UploadJob": repeated(f"echo {d.save(bytes(32))}"),
        **dict.fromkeys(reads, repeated(done)),
        "ReadItems": repeated(batch),
        "ListJobs": repeated("10"),
        "CancelJob": lambda n: d.fill(n, wait=False, kind="echo", after=[gate]),
        "RetryJob": repeated(failed),
        "DeleteJob": lambda n: d.fill(n, kind="echo"),
        **dict.fromkeys(["ListKinds", "ListPools", "GetStatus"], repeated("-")),
        **dict.fromkeys(["GetPool", "UpdatePool"], repeated("io")),
        **dict.fromkeys(["PausePool", "ResumePool"], repeated("text")),
    }


def rpcs():
    """Every method, by how many clients call it: calls a second (cpu us a call)."""
    grid_heading("memory MB")
    for d, routes in each_client(max(CLIENTS)):
        for method, arguments in arguments_by_method(d).items():
            grid_row(d, routes, method, method, arguments, fewest=64)


def batches():
    """cleave batch, in ms (cpu). The slow item takes 1 s and the others 1 ms, on 64 threads."""
    row("", "time", "memory MB")
    quick, slow = [b"1ms"] * 10_000, [b"1s"]
    with rig() as d:
        for name, items, *args in [
            ("10,000 sleeps", quick, "sleep"),
            ("and a slow one first", slow + quick, "sleep"),
            ("or in the middle", quick[:5000] + slow + quick[5000:], "sleep"),
            ("100,000 of 0 s, slow one first", slow + [b"0"] * 100_000, "sleep"),
            ("100,000 echoes", [b"x" * 32] * 100_000, "echo"),
            ("1,000,000 echoes", [b"x" * 32] * MB, "echo"),
            ("the same, unordered", [b"x" * 32] * MB, "echo", "--unordered"),
            ("the same, ephemeral", [b"x" * 32] * MB, "echo", "--ephemeral"),
            ("the same, as JSON", [b"x" * 32] * MB, "echo", "--json"),
            ("1,000,000 fibs of 1", [b"1"] * MB, "fib"),
            ("100,000 sorts of a line", [b"1"] * 100_000, "sort"),
            ("100,000 word counts", [b"1"] * 100_000, "wordcount"),
            ("1,000 commands", [b"1"] * 1000, "command"),
            ("20,000 worker tasks", [b"1"] * 20_000, "worker"),
            ("the same, each with a timeout", [b"1"] * 20_000, "timed"),
        ]:
            path = d.save(b"\n".join(items))
            with d.meter() as cost:
                d.command("batch", *args, path)
            row(name, ms(cost), f"{cost.peak / MB:.0f}")


def shapes():
    """Work of unusual shapes, in ms (cpu)."""
    row("", "n", "time", "for ten times n", "growth", "memory MB")
    for name, n, prepare in SHAPES:
        costs = []
        for count in n, 10 * n:
            with rig() as d:
                work = prepare(d, count)
                with d.meter() as cost:
                    work()
            costs.append(cost)
        row(name, n, *map(ms, costs), growth(*costs), f"{cost.peak / MB:.0f}")


def store():
    """The command line, in ms (cpu), by the jobs in the store. Only the oldest fits a filter."""
    with rig() as d:
        [oldest] = d.fill(1, kind="fib", input=b"x", labels={"needle": "yes"})
        table, stored = {}, 1
        for count in 1000, 100_000, 1_000_000:
            d.fill(count - stored, kind="echo", input=bytes(32), labels={"hay": "yes"})
            stored = count
            d.kill()
            table.setdefault("", []).append(f"{count:,}")
            table.setdefault("start-up after a kill", []).append(f"{1e3 * d.timed_start():.1f}")
            for name in [
                "submit echo -i x",
                f"status {oldest}",
                "list",
                "list --kind fib",
                "list --pool cpu",
                "list --state failed",
                "list --label needle=yes",
                "list --label hay=yes --kind fib",
                "backup",
            ]:
                folder = [d.dir / f"backup-{count}"] if name == "backup" else []
                with d.meter() as cost:
                    d.command(*name.split(), *folder)
                table.setdefault(name, []).append(ms(cost))
            table.setdefault("peak memory, MB", []).append(f"{d.peak() / MB:.0f}")
        for name, cells in table.items():
            row(name, *cells)


def wakeups():
    """For each job: context switches / membarrier calls, in the daemon. Needs perf, as root."""
    paces = {"1,000 a second": ["--rate", 1000]}
    paces |= {f"{count} in flight": ["--concurrency", count] for count in CLIENTS}
    row("", *paces)
    with rig() as d:
        counts = d.dir / "counts"
        perf = ["perf", "stat", "-x,", "-o", counts, "-p", d.pid, "--no-inherit"]
        perf += ["-e", "context-switches,syscalls:sys_enter_membarrier", "--"]
        for job in ["echo", "echo --durable", "fib -i 1", "fib -i 25", "sort -i 1", "worker"]:
            d.bench(*job.split(), "--duration", "100ms")  # Starts the threads that perf follows.
            cells = []
            for pace in paces.values():
                report = d.bench(*job.split(), *pace, "--duration", "300ms", under=perf)
                events = [line.split(",")[0] for line in counts.read_text().splitlines()[-2:]]
                cells.append(" / ".join(f"{int(n) / report['succeeded']:.2f}" for n in events))
            row(job, *cells)


def atomics():
    """For each job: atomic read-modify-writes in the daemon and its libraries. Needs Valgrind."""
    row("", *(f"{count} in flight" for count in CLIENTS))
    with tempfile.TemporaryDirectory() as folder:
        callgrind = ["valgrind", "--quiet", "--fair-sched=yes", "--tool=callgrind"]
        callgrind += ["--collect-bus=yes", f"--callgrind-out-file={folder}/counts"]

        def since_last_asked(pid):
            subprocess.run(
                ["callgrind_control", "--dump", str(pid)], check=True, capture_output=True
            )
            [dump] = Path(folder).glob("counts.*")
            count = int(re.search(r"^totals: \d+ (\d+)", dump.read_text(), re.MULTILINE)[1])
            dump.unlink()
            return count

        # Valgrind cannot follow the daemon into its child processes.
        jobs = ["echo", "echo --durable", "fib -i 1", "fib -i 22 -p threshold=1"]
        with rig(wrapper=callgrind) as d:
            for job in jobs:
                d.bench(*job.split(), "--duration", "300ms")
                cells = []
                for count in CLIENTS:
                    since_last_asked(d.pid)
                    report = d.bench(*job.split(), "--concurrency", count, "--duration", "2s")
                    cells.append(f"{since_last_asked(d.pid) / report['succeeded']:.1f}")
                row(job, *cells)


def main():
    every = sizes, tiny_jobs, usual_jobs, load, rpcs, batches, shapes, store, wakeups, atomics
    sections = {section.__name__: section for section in every}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("section", nargs="*", help=f"{', '.join(sections)}; all if none")
    names = parser.parse_args().section or sections
    for name in names:
        if name not in sections:
            parser.error(f'no section "{name}" (choices: {", ".join(sections)})')
    for name in names:
        print(f"\n{name}: {sections[name].__doc__}")
        start = time.monotonic()
        sections[name]()
        print(f"({time.monotonic() - start:.0f} s)")


if __name__ == "__main__":
    main()
