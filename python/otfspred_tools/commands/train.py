"""Train the GPT-2 predictor. The defaults give the shipped model; a cut-off run resumes."""

import argparse
from pathlib import Path

from .. import options
from ..options import within

SETTINGS = {
    "steps": within(int, 1, 10_000_000),
    "batch": within(int, 1, 4096),
    "learning_rate": within(float, 0, 1),
}
NETWORK = {"layers": within(int, 1, 12), "width": within(int, 4, 768)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, metavar="FILE", help="a channel file")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    for name, kind in (SETTINGS | NETWORK).items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind)
    parser.add_argument("--backbone", help="gpt2 (default), or cnn as a control of equal size")
    parser.add_argument("--descriptor", help="doppler,snr (default), doppler, snr or none")
    parser.add_argument("--threads", type=within(int, 1, 1024), default=1, help="default: 1")
    options.add_seed(parser)
    options.add_file_layout(parser)


def run(arguments: argparse.Namespace) -> None:
    from otfspred.channels import ChannelFile

    from ..progress import progress_bar

    data = ChannelFile.read(arguments.data, **options.file_layout(arguments))
    try:
        from otfspred.training.network import Architecture
        from otfspred.training.trainer import Recipe, train
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"training needs the 'train' extra ({error})") from error

    def given(*names: str) -> dict:
        return {name: value for name in names if (value := getattr(arguments, name)) is not None}

    network = Architecture(**given(*NETWORK, "backbone", "descriptor"))
    recipe = Recipe(**given(*SETTINGS, "seed"), network=network)
    with progress_bar(recipe.steps, "step") as bar:

        def show(step: int, loss: float) -> None:
            bar.set_postfix(loss=f"{loss:.2f}", refresh=False)
            bar.update(step - bar.n)

        train(data, arguments.output, recipe, arguments.threads, show)
    print(f"{arguments.output}: use it with --predictor, or in the CSI Predictor block")
