"""Prints the seconds that a warm multiprocessing pool takes to echo a file's lines.

Usage: echo_pool.py FILE CHUNK_SIZE
"""

import multiprocessing
import sys
import time
from pathlib import Path


def echo(item: bytes) -> bytes:
    return item


if __name__ == "__main__":
    items = Path(sys.argv[1]).read_bytes().splitlines()
    with multiprocessing.Pool(2) as pool:
        pool.map(echo, items[:1000])
        start = time.perf_counter()
        echoed = list(pool.imap(echo, items, int(sys.argv[2])))
        print(time.perf_counter() - start)
    if echoed != items:
        sys.exit("the echoes differ from the items")
