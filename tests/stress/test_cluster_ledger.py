"""The ledger on three nodes that share a PostgreSQL server, through the faults of a cluster."""

import contextlib
import functools
import signal
import time

import api
from harness import pb, wait_until
from harness.cluster import Cluster, Postgres
from ledger import Ledger
from link import Link

CONFIG = """
shutdown_grace: 200ms
pools: {narrow: {core_threads: 2}}
kinds:
  relay: {pool: io, command: [cat]}
  slow: {pool: narrow, command: [sh, -c, "sleep 0.05; exec cat"]}
"""


class ClusterLedger(Ledger):
    def __init__(self, node):
        super().__init__(node)
        self._mix[self.long_batch] = 0.4

    def long_batch(self, rng):
        """Long enough to spread over the nodes."""
        items = [rng.randbytes(8) for _ in range(30)]
        entry = self._add(rng, {"kind": "slow", "batch": {"items": items}}, output=lambda: items)
        entry.wait = False
        return [entry]


@contextlib.contextmanager
def frozen(node):
    node.signal(signal.SIGSTOP)
    try:
        yield
    finally:
        node.signal(signal.SIGCONT)


class Faults:
    """Each fault strikes, lasts until it has had its effect, and is mended."""

    def __init__(self, postgres, links, rng):
        self.postgres, self.links, self.rng = postgres, links, rng
        self.nodes = list(links)

    def kill(self):
        node = self.rng.choice(self.nodes)
        node.kill()
        if self.rng.random() < 0.5:
            self._outlast_the_lease_of(node)
        node.start()

    def freeze(self):
        node = self.rng.choice(self.nodes)
        with frozen(node):
            self._outlast_the_lease_of(node)

    def reset_link(self):
        self._cut_link("reset")

    def silence_link(self):
        self._cut_link("silent")

    def lose_answers(self):
        """Within the lease, so that a node carries on without knowing whether it committed."""
        for link in self.links.values():
            link.mode = "deaf"
        time.sleep(0.05)
        for link in self.links.values():
            link.mode = "up"

    def restart_database(self):
        self.postgres.stop(crash=self.rng.random() < 0.5)
        for node in self.nodes:
            wait_until(functools.partial(api.problem, node), "the node to notice")
        self.postgres.start()

    def rolling_restart(self):
        for node in self.nodes:
            node.stop()
            node.start()

    def one_of_each(self):
        faults = [self.kill, self.freeze, self.reset_link, self.silence_link, self.lose_answers]
        faults += [self.restart_database, self.rolling_restart]
        return self.rng.sample(faults, len(faults))

    def wait_for_health(self):
        for node in self.nodes:
            node.wait_for_metric("cleave_accepting_jobs", 1)
            node.wait_for_metric("cleave_store_nodes", len(self.nodes))

    def _cut_link(self, mode):
        node = self.rng.choice(self.nodes)
        self.links[node].mode = mode
        self._outlast_the_lease_of(node)
        self.links[node].mode = "up"

    def _outlast_the_lease_of(self, node):
        other = next(other for other in self.nodes if other is not node)
        other.wait_for_metric("cleave_store_nodes", lambda count: count < len(self.nodes))
        # The others are now at work on its jobs.
        time.sleep(self.rng.uniform(0, 0.3))


def test_three_nodes(rng, length):
    with contextlib.ExitStack() as stack:
        # Its crashes spare the kernel, and a slow sync would outlast so short a lease.
        postgres = stack.enter_context(Postgres("--fsync=off"))
        links = [stack.enter_context(Link(postgres.dir / ".s.PGSQL.5432")) for _ in range(3)]
        cluster = stack.enter_context(Cluster(postgres, lease="2s"))
        through = f"host=127.0.0.1 user=cleave dbname={cluster.database} sslmode=disable port="
        nodes = [cluster.node(CONFIG, connection=f"{through}{link.port}") for link in links]
        faults = Faults(postgres, dict(zip(nodes, links, strict=True)), rng)
        ledger = ClusterLedger(nodes[0])

        with ledger.load(rng, nodes):
            for _ in range(length(1, 10)):
                for fault in faults.one_of_each():
                    faults.wait_for_health()
                    time.sleep(rng.uniform(0.1, 0.4))
                    print(fault.__name__)
                    fault()
            faults.wait_for_health()
        # Through a node that has seen none of it, and is patient with a busy machine.
        cluster.lease = "15s"
        ledger.d = cluster.node(CONFIG)
        print(dict(ledger.audit()))
        # Nor is any part of a batch left behind.
        unfinished = "SELECT count(*) FROM cleave.unfinished"
        wait_until(lambda: postgres.sql(unfinished, cluster.database) == "0", "the last part")


def test_a_thawed_node_that_claims_its_own_job_again_can_stop_it(cluster, rng, length):
    observer = cluster.node(CONFIG)
    cluster.lease = "2s"
    node = cluster.node(CONFIG + "  own: {pool: io, command: [sleep, '600']}")
    # The load makes it likely that the node freezes between renewing its lease and claiming.
    with Ledger(node).load(rng):
        for number in range(length(1, 12)):
            job = api.once_available(node.submit, "own", request_id=f"own-{number}")
            observer.wait_for_state(job.id, pb.JOB_STATE_RUNNING)
            with frozen(node):
                observer.wait_for_state(job.id, pb.JOB_STATE_QUEUED)
            wait_until(lambda id=job.id: observer.job(id).attempts > 1, "a second attempt")
            api.once_available(observer.cancel, job.id)
    # Fails if a job is still running that the node has lost track of.
    node.stop()
