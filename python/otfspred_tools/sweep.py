"""What the commands that give rows of results share."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

from otfspred import ChannelFile
from otfspred.predictors import label
from otfspred.storage import check_replaceable

from . import options, results
from .executor import Workers
from .results import Row

#: Options that change no figure.
INCIDENTAL = {"run", "workers", "scheduler", "json", "csv", "output", "plot", "paper", "ebn0"}


def workers(arguments: argparse.Namespace) -> Workers:
    return Workers(arguments.workers, arguments.scheduler)


def channel(arguments: argparse.Namespace) -> ChannelFile | None:
    """The file that `--channel` names. Refuses options that describe one if there is none."""
    layout = options.file_layout(arguments)
    if arguments.channel:
        return ChannelFile.open(arguments.channel, **layout)
    if unused := layout | options.given(arguments, "terms"):
        flag = min(unused).replace("_", "-")
        raise ValueError(f"--{flag} describes a channel file: name one with --channel")
    return None


def _plain(value: object) -> object:
    if isinstance(value, list):
        return list(map(_plain, value))
    return label(value) if isinstance(value, Path | type) else value


def with_options(rows: Sequence[Row], arguments: argparse.Namespace) -> list[Row]:
    """Each row with all that it takes to get it again."""
    given = options.given(arguments, *(name for name in vars(arguments) if name not in INCIDENTAL))
    return [row | {"options": {key: _plain(value) for key, value in given.items()}} for row in rows]


def check_outputs(arguments: argparse.Namespace) -> None:
    """So that a long run does not end in a file that cannot be written."""
    for path in options.given(arguments, "output", "plot").values():
        check_replaceable(path)


def show(rows: list[Row], arguments: argparse.Namespace, table: Callable[[list[Row]], str]) -> None:
    if arguments.json or arguments.csv:
        print((results.as_json if arguments.json else results.as_csv)(rows), end="")
    else:
        print(table(rows))
