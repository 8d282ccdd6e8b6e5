import time

# In seconds. It only ends a test that has gone wrong, so it allows for a very busy machine.
TIMEOUT = 60


def wait_until(condition, what="the condition", timeout=TIMEOUT):
    """Returns the first true value of condition(). `what` is text, or a function that gives it."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(2 * pause, 0.1)
    return value
