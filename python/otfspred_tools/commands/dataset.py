"""Render a training set from a seed. The defaults give the shipped model's."""

import argparse

from .. import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=options.archive, required=True, metavar="OUT.npz")
    parser.add_argument(
        "--links", type=options.within(int, 1, 100_000), default=16000, help="default: 16000"
    )
    parser.add_argument(
        "--scenario", type=options.listed(str), help="one or a list (default: the training mix)"
    )
    parser.add_argument("--without", metavar="SCENARIO", help="leave this out of the mix")
    options.add_seed(parser)
    options.add_split(parser, "train")


def run(arguments: argparse.Namespace) -> None:
    from otfspred.training import dataset

    from ..progress import progress_bar

    scenarios = arguments.scenario or dataset.MIX
    if arguments.without and arguments.without not in scenarios:
        raise ValueError(f"--without must name one of {', '.join(dict.fromkeys(scenarios))}")
    scenarios = [name for name in scenarios if name != arguments.without]
    with progress_bar(arguments.links, "link") as bar:
        data = dataset.generate(
            arguments.links, arguments.seed, arguments.split, scenarios, bar.update
        )
    data.write(arguments.output)
    print(f"{arguments.output}: h, {list(data.h.shape)} [link, time, tap]")
