"""Train the GPT-2 predictor. The defaults give the shipped model; a cut-off run resumes."""

import argparse
from pathlib import Path

from .. import options
from ..options import within

SETTINGS = {
    "steps": within(int, 1, 10_000_000),
    "batch": within(int, 1, 4096),
    "learning_rate": within(float, 0, 1),
    "layers": within(int, 1, 12),
    "width": within(int, 4, 768),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, metavar="FILE", help="a channel file")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    for name, kind in SETTINGS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind)
    parser.add_argument("--threads", type=within(int, 1, 1024), default=1, help="default: 1")
    options.add_seed(parser)
    options.add_file_layout(parser)


def run(arguments: argparse.Namespace) -> None:
    from otfspred.channels import ChannelFile

    from ..progress import progress_bar

    data = ChannelFile.read(arguments.data, **options.file_layout(arguments))
    try:
        from otfspred.training.trainer import Recipe, train
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"training needs the 'train' extra ({error})") from error

    chosen = {name: getattr(arguments, name) for name in (*SETTINGS, "seed")}
    recipe = Recipe(**{name: value for name, value in chosen.items() if value is not None})
    with progress_bar(recipe.steps, "step") as bar:

        def show(step: int, loss: float) -> None:
            bar.set_postfix(loss=f"{loss:.2f}", refresh=False)
            bar.update(step - bar.n)

        train(data, arguments.output, recipe, arguments.threads, show)
    print(f"{arguments.output}: use it with --predictor, or in the CSI Predictor block")
