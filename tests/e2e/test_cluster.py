"""Several daemons on one PostgreSQL database behave as one."""

import os
import signal

import grpc
import pytest
from harness import pb, wait_until

# Every node's scripts meet in one folder. `gate NAME` notes where it runs, and ends when told to.
SCRIPTS = {
    "gate": """\
        #!/bin/sh
        echo "$1 $NODE $$" >> "$SHARED/started"
        echo "log of $1" >&2
        until [ -e "$SHARED/open-$1" ] || [ -e "$SHARED/open-all" ]; do sleep 0.02; done
        echo "$1"
        """,
    "deaf": """\
        #!/bin/sh
        trap 'touch "$SHARED/asked"' TERM
        echo "deaf $NODE $$" >> "$SHARED/started"
        until [ -e "$SHARED/open-all" ]; do sleep 0.02; done
        """,
    "chunk": """\
        #!/bin/sh
        ./gate chunk > /dev/null && tr a-z A-Z
        """,
}


class Nodes:
    def __init__(self, cluster, shared):
        self.cluster, self.shared = cluster, shared
        (shared / "started").touch()

    def add(self, name, pool="{core_threads: 1}", gate=True, lease="5m"):
        """Only a node that is to lose its lease gets a short one, which a busy machine can end."""
        self.cluster.lease = lease
        env = f"env: {{NODE: {name}, SHARED: {self.shared}}}"
        config = f"pools:\n  p: {pool}\nkinds:\n  cat: {{pool: p, command: [cat]}}\n"
        if gate:
            config += f'  gate: {{pool: p, command: [./gate, "{{}}"], {env}}}\n'
            config += f"  deaf: {{pool: p, command: [./deaf], kill_after: 1m, {env}}}\n"
            config += f"  upper: {{pool: p, command: [./chunk], split: lines, {env}}}\n"
        return self.cluster.node(config, files=SCRIPTS)

    def add_all(self, names, pool="{core_threads: 1}", mortal=""):
        nodes = [self.add(name, pool, lease="4s" if name in mortal else "5m") for name in names]
        for node in nodes:
            node.wait_for_metric("cleave_store_nodes", len(nodes))
        return nodes

    def started(self):
        """(name, node, process id) in order."""
        return [line.split() for line in (self.shared / "started").read_text().splitlines()]

    def wait_for_starts(self, count):
        wait_until(lambda: len(self.started()) >= count, lambda: f"{count} in {self.started()}")
        return self.started()

    def open(self, name):
        (self.shared / f"open-{name}").touch()


@pytest.fixture
def nodes(cluster, tmp_path):
    return Nodes(cluster, tmp_path)


def wait_for_end(pid):
    wait_until(lambda: not os.path.exists(f"/proc/{pid}"), f"the end of process {pid}")


def test_any_node_answers_for_a_job(nodes):
    a, b = nodes.add("a"), nodes.add("b", gate=False)
    job = a.submit("gate", "x", request_id="once")
    logs = b.spawn_cleave("logs", "-f", job.id)
    assert logs.stdout.readline() == b"log of x\n"
    dependant = b.submit("cat", input_from=[job.id])
    nodes.open("x")
    assert logs.wait() == 0
    assert b.wait_job(dependant.id).output == b"x\n"

    large = os.urandom(5 << 20)
    id = a.cleave("submit", "cat", "--request-id", "large", input=large).stdout.strip().decode()
    assert b.cleave("submit", "cat", "--request-id", "large", input=large).stdout.split() == [
        id.encode()
    ]
    b.wait_job(id)
    assert b.cleave("result", id).stdout == large


def test_a_cancel_stops_the_process_on_another_node(nodes):
    a, b = nodes.add("a"), nodes.add("b", gate=False)
    job = a.submit("gate", "x")
    [(_, _, pid)] = nodes.wait_for_starts(1)
    assert b.cancel(job.id).state == pb.JOB_STATE_CANCELLED
    wait_for_end(pid)
    assert a.job(job.id).state == pb.JOB_STATE_CANCELLED


def test_a_free_node_takes_the_most_urgent_job_that_it_has_the_kind_for(nodes):
    pool = "{core_threads: 1, queue: {type: priority}}"
    a, bare = nodes.add("a", pool), nodes.add("bare", pool, gate=False)
    a.submit("gate", "first")
    nodes.wait_for_starts(1)
    low, _ = a.submit("gate", "low"), a.submit("gate", "high", priority=5)
    assert a.submit("cat", "passes", wait=True).output == b"passes"
    nodes.add("b", pool)
    assert nodes.wait_for_starts(2)[1][:2] == ["high", "b"]
    assert bare.job(low.id).state == pb.JOB_STATE_QUEUED


@pytest.mark.parametrize("policy", ["abort", "discard_oldest"])
def test_a_pause_and_the_capacity_hold_for_all_nodes(nodes, policy):
    a, b = nodes.add_all("ab", f"{{core_threads: 1, queue: {{capacity: 2}}, rejection: {policy}}}")
    a.cleave("pool", "pause", "p")
    wait_until(lambda: b.pool("p").paused, "the pause")
    first, second = b.submit("cat"), a.submit("cat")
    for node in (a, b):
        node.wait_for_metric("cleave_pool_queued_jobs", 2, pool="p")
    if policy == "abort":
        with pytest.raises(grpc.RpcError) as refusal:
            b.submit("cat")
        assert refusal.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    else:
        b.submit("cat")
        assert a.wait_job(first.id).state == pb.JOB_STATE_DISCARDED
    b.cleave("pool", "resume", "p")
    assert a.wait_job(second.id).state == pb.JOB_STATE_SUCCEEDED


def test_a_batch_spreads_and_outlives_a_helping_node(nodes):
    a, b, _ = nodes.add_all("abc", "{core_threads: 2}", mortal="b")
    items = b"".join(b"%d\n" % i for i in range(30))
    id = a.cleave("batch", "gate", "--detach", input=items).stdout.strip().decode()
    assert sorted(node for _, node, _ in nodes.wait_for_starts(6)) == list("aabbcc")
    b.kill()
    nodes.open("all")
    a.cleave("wait", id)
    assert a.cleave("result", id).stdout == items
    assert [job["id"] for job in a.cleave_json("list")] == [id]
    assert a.cleave("logs", id).stdout.count(b"log of") >= 30


def test_cancelling_a_batch_stops_its_items_everywhere(nodes):
    a, b = nodes.add_all("ab")
    id = a.cleave("batch", "gate", "--detach", input=b"1\n2\n3\n4\n").stdout.strip().decode()
    started = nodes.wait_for_starts(2)
    b.cancel(id)
    for _, _, pid in started:
        wait_for_end(pid)


def test_a_job_gets_its_turn_while_a_batch_fills_every_node(nodes):
    a, b = nodes.add_all("ab", "{core_threads: 1}")
    batch = a.cleave("batch", "sleep", "--pool", "p", "--detach", input=b"20ms\n" * 100_000)
    for node in (a, b):
        node.wait_for_metric("cleave_pool_active_threads", 1, pool="p")
    assert b.submit("cat", "turn", wait=True).output == b"turn"
    assert a.job(batch.stdout.strip().decode()).state == pb.JOB_STATE_RUNNING


def test_a_split_command_spreads(nodes):
    a, _, _ = nodes.add_all("abc")
    text = b"".join(b"line %d\n" % i for i in range(50_000))
    id = a.cleave("submit", "upper", input=text).stdout.strip().decode()
    assert sorted(node for _, node, _ in nodes.wait_for_starts(3)) == list("abc")
    nodes.open("all")
    a.wait_job(id)
    assert a.cleave("result", id).stdout == text.upper()


def test_a_node_that_was_frozen_stops_its_stale_work(nodes):
    a = nodes.add("a", lease="4s")
    job = a.submit("gate", "x")
    [(_, _, stale)] = nodes.wait_for_starts(1)
    b = nodes.add("b")
    a.signal(signal.SIGSTOP)
    assert nodes.wait_for_starts(2)[1][:2] == ["x", "b"]
    a.signal(signal.SIGCONT)
    wait_for_end(stale)
    nodes.open("x")
    done = a.wait_job(job.id)
    assert (done.state, done.attempts) == (pb.JOB_STATE_SUCCEEDED, 2)
    assert b.job(job.id) == done


def test_a_cancel_outlives_the_lease_of_the_node_that_took_it(nodes):
    a = nodes.add("a", lease="4s")
    job = a.submit("deaf")
    nodes.wait_for_starts(1)
    cancel = a.jobs.CancelJob.future(pb.CancelJobRequest(id=job.id), timeout=60)
    wait_until((nodes.shared / "asked").exists, "the request to stop")
    b = nodes.add("b", gate=False)
    a.signal(signal.SIGSTOP)
    b.wait_for_state(job.id, pb.JOB_STATE_QUEUED)
    a.signal(signal.SIGCONT)
    assert cancel.result().state == pb.JOB_STATE_CANCELLED
    nodes.open("all")


def test_a_draining_node_leaves_unstarted_jobs_to_others(nodes):
    a = nodes.add("a")
    running = a.submit("gate", "running")
    nodes.wait_for_starts(1)
    a.submit("gate", "queued")
    a.signal(signal.SIGTERM)
    b = nodes.add("b")
    assert nodes.wait_for_starts(2)[1][:2] == ["queued", "b"]
    nodes.open("all")
    a.wait()
    assert b.job(running.id).attempts == 1


def test_submits_are_refused_while_the_database_is_away(nodes):
    a = nodes.add("a")
    job = a.submit("gate", "x")
    nodes.wait_for_starts(1)
    nodes.cluster.postgres.stop()
    try:
        with pytest.raises(grpc.RpcError) as refusal:
            a.submit("cat")
        assert refusal.value.code() == grpc.StatusCode.UNAVAILABLE
        a.wait_for_metric("cleave_accepting_jobs", 0)
        nodes.open("x")
    finally:
        nodes.cluster.postgres.start()
    a.wait_for_metric("cleave_accepting_jobs", 1)
    done = a.wait_job(job.id)
    assert (done.output, done.attempts) == (b"x\n", 1)


def test_one_broken_connection_fails_no_other_call(nodes):
    postgres, database = nodes.cluster.postgres, nodes.cluster.database
    a = nodes.add("a")
    job = a.submit("cat", wait=True)
    end_waiters = "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted"
    # Only the node's upkeep uses this table.
    with postgres.locking("cleave.removed", database):
        wait_until(lambda: postgres.sql(end_waiters), "a statement to break")
    assert a.wait_job(job.id).state == pb.JOB_STATE_SUCCEEDED
    assert a.submit("cat", "next", wait=True).output == b"next"


def test_many_threads_share_few_connections(nodes):
    a = nodes.add("a", "{core_threads: 40}")
    a.cleave("pool", "pause", "p")
    text = "x" * 2000  # Too long to come with a claim, so each job's thread reads it.
    jobs = [a.submit("cat", text) for _ in range(40)]
    sessions = f"SELECT sessions FROM pg_stat_database WHERE datname = '{nodes.cluster.database}'"
    before = int(nodes.cluster.postgres.sql(sessions))
    a.cleave("pool", "resume", "p")
    assert all(a.wait_job(job.id).output == text.encode() for job in jobs)
    a.stop()
    assert int(nodes.cluster.postgres.sql(sessions)) - before <= 8
