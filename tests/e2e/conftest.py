from harness.fixtures import cluster, daemon, postgres

__all__ = ["cluster", "daemon", "postgres"]
