"""The `otfspred` command."""

import argparse
import os
import re
import sys
from collections.abc import Sequence

from .commands import (
    bench,
    ber,
    dataset,
    demo,
    doctor,
    evaluate,
    predict,
    receive,
    reproduce,
    train,
    transmit,
)


def main(argv: Sequence[str] | None = None) -> int:
    """Exits with 0 on success, 1 on an error, 2 on wrong usage and 130 on Ctrl-C."""
    parser = argparse.ArgumentParser(
        prog="otfspred", description="OTFS links with a GPT-2 channel predictor."
    )
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for module in (
        demo,
        ber,
        transmit,
        receive,
        predict,
        evaluate,
        dataset,
        train,
        reproduce,
        bench,
        doctor,
    ):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        # Before Python 3.14, argparse takes a list such as -5,0,5 for an option.
        command._negative_number_matcher = re.compile(r"-\.?\d")
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)

    # GNU Radio logs to standard output by default, where results go.
    os.environ["GR_CONF_LOG_LOG_FILE"] = "stderr"
    try:
        arguments.run(arguments)
    except (ValueError, OSError, ImportError, RuntimeError) as error:
        print(f"otfspred: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
