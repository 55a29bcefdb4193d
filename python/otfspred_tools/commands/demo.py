"""Compare the receivers on 16-QAM at 500 km/h, in a table and a plot."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from ..options import picture

EXAMPLE = "link_500kmh"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gui", action="store_true", help="run the live Qt flowgraph instead")
    parser.add_argument(
        "--plot", type=picture, default="otfspred-demo.png", help="default: %(default)s"
    )


def _run_gui() -> None:
    checkout = Path(__file__).parents[3] / "examples"
    installed = [base / "share/gnuradio/examples/otfspred" for base in Path(__file__).parents]
    found = [folder for folder in (checkout, *installed) if (folder / f"{EXAMPLE}.grc").exists()]
    if not found:
        raise FileNotFoundError(f"{EXAMPLE}.grc is not installed")
    with tempfile.TemporaryDirectory() as folder:
        compile_it = ["grcc", "-o", folder, str(found[0] / f"{EXAMPLE}.grc")]
        for command in (compile_it, [sys.executable, f"{folder}/{EXAMPLE}.py"]):
            if status := subprocess.run(command, stdout=sys.stderr).returncode:
                raise RuntimeError(f"{EXAMPLE}.grc failed with status {status}")


def run(arguments: argparse.Namespace) -> None:
    if arguments.gui:
        _run_gui()
        return
    from otfspred import Frame
    from otfspred.channels import Link

    from ..ber_plots import plot_ber
    from ..ber_report import table
    from ..ber_study import RECEIVERS, rivals, study
    from ..link_run import Setup

    setups = [Setup(Frame(), receiver) for receiver in RECEIVERS] + rivals(Setup(Frame()))
    rows = study(setups, [Link("uma-nlos", index) for index in range(16)], frames=200)
    print(table(rows))
    print("\nThe last three rows are the alternatives. Only a gap to burg is the GPT-2's doing.")
    plot_ber(rows, arguments.plot)
    print(f"Plot: {arguments.plot}")
