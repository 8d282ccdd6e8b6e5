from harness.fixtures import daemon

__all__ = ["daemon"]
