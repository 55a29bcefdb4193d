"""A study runs the same blocks on many links, and says what they log only once."""

import logging
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from logging.handlers import BufferingHandler

from gnuradio.otfspred.otfspred_python import KeptLog


@contextmanager
def kept_log() -> Iterator[list[str]]:
    """A list that ends up with what was logged meanwhile, through GNU Radio or `logging`.

    What a user's predictor prints goes to standard error, away from the results.
    """
    messages: list[str] = []
    blocks, root, python = KeptLog(), logging.getLogger(), BufferingHandler(sys.maxsize)
    usual, root.handlers = root.handlers, [python]
    try:
        with redirect_stdout(sys.stderr):
            yield messages
    finally:
        root.handlers = usual
        said = [*blocks.release(), *(record.getMessage() for record in python.buffer)]
        messages += dict.fromkeys(said)


def say_once(messages: Iterable[tuple[int | None, str]], links: int) -> None:
    """Each comes with its link, if it has one. Those that differ only in numbers count as one."""
    kinds: dict[str, dict[int | None, str]] = defaultdict(dict)
    for link, message in messages:
        kinds[re.sub(r"-?[\d.]+", "", message)].setdefault(link, message)
    for said in kinds.values():
        if where := sorted(link for link in said if link is not None):
            logging.warning("on %d of %d links, such as: %s", len(where), links, said[where[0]])
        else:
            logging.warning("%s", said[None])
