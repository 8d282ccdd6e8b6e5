"""Work of shapes in which a cost could grow faster than `n`.

Each function prepares the daemon `d`, and returns the part to time.
"""

from wide_rig import calls, pb

# (name, the usual n, function)
SHAPES = []


def shape(name, n):
    return lambda prepare: SHAPES.append((name, n, prepare))


def batch(d, kind, items, *options, status=0):
    path = d.save(b"\n".join(items))
    return lambda: d.command("batch", kind, path, *options, status=status)


def gate(d):
    """A job that ends only when the io pool is resumed."""
    d.command("pool", "pause", "io")
    return d.submit("echo").id


def release(d, last):
    return lambda: (d.command("pool", "resume", "io"), d.wait_job(last))


@shape("a chain of dependants", 50)
def _(d, n):
    last = gate(d)
    for _ in range(n):
        last = d.submit("echo", after=[last]).id
    return release(d, last)


@shape("dependants of one job", 2000)
def _(d, n):
    return release(d, d.fill(n, wait=False, kind="echo", after=[gate(d)])[-1])


@shape("inputs of one job", 100)
def _(d, n):
    parts = d.fill(n, wait=False, kind="echo", input=bytes(1000), after=[gate(d)])
    return release(d, d.submit("echo", input_from=parts).id)


@shape("a backlog, worked off", 900)
def _(d, n):
    gate(d)
    return release(d, d.fill(n, wait=False, kind="echo")[-1])


@shape("a backlog, cancelled", 200)
def _(d, n):
    gate(d)
    ids = d.fill(n, wait=False, kind="echo")
    return lambda: d.command("cancel", *reversed(ids))


@shape("ids to wait for", 100)
def _(d, n):
    ids = d.fill(n, kind="echo")
    return lambda: d.command("wait", *ids)


@shape("ids to delete", 50)
def _(d, n):
    ids = d.fill(n, kind="echo")
    return lambda: d.command("delete", *ids)


@shape("jobs with a time-out", 5000)
def _(d, n):
    return lambda: d.fill(n, kind="echo", timeout={"seconds": 60})


@shape("jobs that fail", 5000)
def _(d, n):
    return lambda: d.fill(n, kind="fib", input=b"x")


@shape("jobs to list", 5000)
def _(d, n):
    d.fill(n, kind="echo")
    return lambda: d.command("list", "--all")


@shape("jobs with one label of two", 5000)
def _(d, n):
    for label in "ab":
        d.fill(n, kind="echo", labels={label: "1"})
    return lambda: d.command("list", "--label", "a=1", "--label", "b=1")


@shape("jobs of 50 kB", 100)
def _(d, n):
    specs = [pb.JobSpec(kind="echo", input=bytes(50_000))] * 50
    return lambda: [calls.stream(d.jobs, specs) for _ in range(n // 50)]


@shape("items of 50 kB", 100)
def _(d, n):
    return batch(d, "echo", [b"x" * 50_000] * n)


@shape("items of 2 MB", 3)
def _(d, n):
    return batch(d, "echo", [b"x" * 2_000_000] * n)


@shape("items with a time-out", 20_000)
def _(d, n):
    return batch(d, "echo", [b"x"] * n, "--timeout", "1m")


@shape("items that fail", 5000)
def _(d, n):
    return batch(d, "fib", [b"x"] * n, status=1)


@shape("children of one worker task", 2000)
def _(d, n):
    return lambda: d.command("run", "tree", "-i", n, "-p", f"ways={n}")


@shape("lines in a log", 100_000)
def _(d, n):
    path = d.save(b"a line\n" * n)
    return lambda: d.command("run", "log", path)


@shape("bytes in one line, split", 5_000_000)
def _(d, n):
    path = d.save(b"a" * n)
    return lambda: d.command("run", "split", path)


@shape("bytes in an ephemeral job", 5_000_000)
def _(d, n):
    path = d.save(bytes(n))
    return lambda: d.command("run", "echo", path, "--ephemeral")


def scattered(i):
    return i * 0x9E3779B1 % (1 << 32)


def add_text_shape(name, kind, line, *options):
    """`line` gives the text for each number below n."""

    @shape(f"{kind}, {name}", 300_000)
    def _(d, n):
        path = d.save("".join(map(line, range(n))).encode())
        return lambda: d.command("run", kind, path, *options)


CYRILLIC_AND_HAN = str.maketrans("0123456789", "джилф世界文字語")
TEXTS = {
    "sorted": lambda i: f"{i:012}\n",
    "reversed": lambda i: f"{10**11 - i:012}\n",
    "all equal": lambda _: "one-and-only\n",
    "all distinct": lambda i: f"{scattered(i):012}\n",
    "other scripts": lambda i: f"{scattered(i)}\n".translate(CYRILLIC_AND_HAN),
    "one line": lambda i: f"{scattered(i):012} ",
}
for name, line in TEXTS.items():
    add_text_shape(name, "sort", line)
    add_text_shape(name, "wordcount", line)
add_text_shape("numbers as text", "sort", lambda i: f"{scattered(i) / 7}\n", "-p", "format=numbers")
