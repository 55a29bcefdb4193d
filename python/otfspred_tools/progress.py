"""The progress bar of long work."""

import sys

from tqdm import tqdm


def progress_bar(total: int, unit: str, done: int = 0) -> tqdm:
    """On standard error, once the work has lasted a second. A log file gets few updates."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(total=total, initial=done, unit=unit, delay=1, leave=False, mininterval=interval)
