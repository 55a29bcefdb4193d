"""Predict the samples that follow a channel file's last."""

import argparse
from pathlib import Path

from .. import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a channel file, .npz or .npy")
    parser.add_argument("-o", "--output", type=options.archive, required=True, metavar="OUT.npz")
    parser.add_argument("--predictor", default="gpt2", help=options.PREDICTOR_HELP)
    parser.add_argument("--steps", type=int, default=32, help="samples ahead (default: 32)")
    parser.add_argument(
        "--snr",
        type=options.within(float, -100, 300),
        metavar="DB",
        help="of the file's samples (default: estimated)",
    )
    options.add_file_layout(parser)


def run(arguments: argparse.Namespace) -> None:
    from otfspred.channels import ChannelFile
    from otfspred.forecast import forecast

    from ..progress import progress_bar

    data = ChannelFile.read(arguments.file, **options.file_layout(arguments))
    if arguments.output.exists() and arguments.output.samefile(arguments.file):
        raise ValueError(f"the output would replace the input {arguments.file}: name another")
    with progress_bar(len(data.h), "link") as bar:
        h, variance = forecast(
            data, arguments.predictor, arguments.steps, arguments.snr, bar.update
        )
    ChannelFile(h, data.sample_period, data.max_doppler).write(arguments.output, variance=variance)
    print(f"{arguments.output}: h and variance, {list(h.shape)} [link, step, tap]")
