import contextlib
import shutil
import signal
import subprocess
import tempfile
import textwrap
from pathlib import Path

from .daemon import Daemon
from .waiting import TIMEOUT, wait_until

RUN_POSTGRES = Path(__file__).parents[2] / "support" / "run-postgres"


class Postgres:
    """A private PostgreSQL server that listens only on a socket in `dir`."""

    def __init__(self, *options):
        self.dir = Path(tempfile.mkdtemp(prefix="cleave-postgres-"))
        self.options = options
        self._databases = 0
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        shutil.rmtree(self.dir, ignore_errors=True)

    def start(self):
        command = [RUN_POSTGRES, self.dir, "--log_min_messages=panic", *self.options]
        self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        ready = ["pg_isready", "--quiet", "--dbname", self.connection("postgres")]
        wait_until(lambda: subprocess.run(ready, check=False).returncode == 0, "PostgreSQL")

    def stop(self, crash=False):
        self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self.process.wait(TIMEOUT)

    def connection(self, database):
        return f"host={self.dir} user=cleave dbname={database}"

    def sql(self, statement, database="postgres"):
        command = ["psql", "-XAtc", statement, self.connection(database)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    @contextlib.contextmanager
    def locking(self, table, database):
        """Makes every statement on `table` wait."""
        command = ["psql", "-XAtq", self.connection(database)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as psql:
            psql.stdin.write(f"BEGIN; LOCK {table}; SELECT 'locked';\n".encode())
            psql.stdin.flush()
            assert psql.stdout.readline() == b"locked\n"
            yield

    def new_database(self):
        self._databases += 1
        name = f"test{self._databases}"
        self.sql(f"CREATE DATABASE {name}")
        return name


class Cluster(contextlib.ExitStack):
    """Daemons that share a new database. Leaving a `with` block closes them."""

    def __init__(self, postgres, lease="15s"):
        super().__init__()
        self.postgres, self.lease = postgres, lease
        self.database = postgres.new_database()

    def node(self, config="", *, connection=None, **options):
        """A Daemon with the store added to `config`. `connection` is another way to the server."""
        connection = connection or self.postgres.connection(self.database)
        store = f'store: {{postgres: "{connection}", lease: {self.lease}}}\n'
        return self.enter_context(Daemon(store + textwrap.dedent(config), **options))

    def nodes(self, count, config="", **options):
        """Returns once each of them knows of all."""
        nodes = [self.node(config, **options) for _ in range(count)]
        for node in nodes:
            node.wait_for_metric("cleave_store_nodes", count)
        return nodes
