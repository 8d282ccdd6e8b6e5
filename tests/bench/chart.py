"""Draws the chart of docs/performance.md.

scripts/bench --json | /usr/bin/python3 tests/bench/chart.py > docs/performance.svg
"""

import json
import math
import sys

# The rows whose ratio is already our speed over a peer's, with that peer.
PEERS = {
    "executor": "Java ThreadPoolExecutor",
    "sort": "the fastest of Rayon, Java, oneTBB",
    "wordcount": "tr | sort | uniq -c",
    "sort_lines": "sort --parallel=2",
    "command": "xargs -P2",
    "worker": "multiprocessing.Pool.imap",
    "split": "parallel --pipepart",
    "stream": "gearmand",
    "durable": "Redis, synced",
    "postgres": "bare SQL",
}
FORK_JOIN_ROWS = ("fib", "count", "uneven")
FORK_JOIN_PEERS = {"rayon_ms": "Rayon", "java_ms": "Java ForkJoinPool", "tbb_ms": "oneTBB"}

LEVEL_X, DOUBLING, ROW_HEIGHT, TOP = 420, 64, 24, 56


def bars(rows):
    for row in rows:
        if row["row"] in FORK_JOIN_ROWS:
            peer = min((key for key in FORK_JOIN_PEERS if key in row), key=row.get)
            yield row[peer] / row["ours_ms"], row["row"], FORK_JOIN_PEERS[peer]
        elif row["row"] in PEERS and row["ratio"]:
            yield row["ratio"], row["row"], PEERS[row["row"]]


def draw(bars):
    bottom = TOP + ROW_HEIGHT * len(bars)
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{bottom + 32}"'
    yield ' font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="#fff"/>'
    yield '<text x="16" y="28" font-size="16">Times as fast as the peer, on 2 cores</text>'
    for power in range(-1, 5):
        x, colour = LEVEL_X + DOUBLING * power, "#ddd" if power else "#333"
        yield f'<path d="M{x} {TOP - 6}V{bottom}" stroke="{colour}"/>'
        yield f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{2**power:g}</text>'
    for place, (speed, name, peer) in enumerate(bars):
        y, end = TOP + ROW_HEIGHT * place, LEVEL_X + round(DOUBLING * math.log2(speed))
        left, right = sorted((LEVEL_X, end))
        colour = "#2b7bba" if speed >= 1 else "#d9772b"
        yield f'<text x="16" y="{y + 13}" font-weight="bold">{name}</text>'
        yield f'<text x="104" y="{y + 13}">{peer}</text>'
        yield f'<rect x="{left}" y="{y}" width="{right - left}" height="17" fill="{colour}"/>'
        yield f'<text x="{right + 6}" y="{y + 13}">{speed:.3g}</text>'
    yield "</svg>"


if __name__ == "__main__":
    print("\n".join(draw(sorted(bars(map(json.loads, sys.stdin)), reverse=True))))
