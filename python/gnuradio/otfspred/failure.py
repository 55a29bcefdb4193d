"""Carries a failure inside a block's `work()` to whoever ran the flowgraph."""

import atexit
import os
import sys

from .otfspred_python import take_failure


def raise_on_failure() -> None:
    """Call after `run()` or `wait()`. Otherwise a failure makes the process exit with 1."""
    if cause := take_failure():
        raise RuntimeError(cause)


@atexit.register
def _exit_status() -> None:
    # A flowgraph that GRC generated checks nothing, and an exit handler cannot raise SystemExit.
    if take_failure():
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(1)
