"""Measure bit error rates through the real flowgraph."""

import argparse
import itertools
from pathlib import Path

from .. import options
from ..options import listed, within


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = options.adder(parser)
    receivers = "pilot-only,data-aided,predicted,perfect"
    add(
        "--scenario",
        str,
        "uma-nlos",
        "uma-nlos, uma-los, rma-nlos, rma-los, hst-*, jakes, ce-bem, awgn",
    )
    add("--speed", listed(within(float, 0, 10_000)), "500", "km/h, one or a list")
    add("--snr", listed(within(float, -100, 300)), "24", "dB, one or a list")
    add("--receiver", listed(str), receivers, "one or a list")
    add("--predictor", listed(str), "gpt2", f"{options.PREDICTOR_HELP}, or a list")
    add("--pilot", listed(str), "light", "light, guarded or both")
    add(
        "--pilot-period",
        listed(within(int, 1, 1000)),
        "1",
        "one frame in so many has a pilot; a list",
    )
    add("--modulation", str, "16qam", "qpsk, 16qam or 64qam")
    add("--rounds", listed(within(int, 1, 100)), "24", "the equalizer's limit, one or a list")
    add("--delay-taps", within(int, 1, 256), 10, "the frame's L")
    add("--max-speed", within(float, 0, 10_000), 600, "km/h that the frame is set up for")
    add("--links", within(int, 1, 10_000), 16, "independent channels")
    add("--frames", within(int, 1, 1_000_000), 200, "frames of each link")
    parser.add_argument(
        "--pilot-energy",
        type=listed(within(float, 0, 1)),
        help="share of a frame, one or a list (default: 0.02, 0.15)",
    )
    parser.add_argument(
        "--errors",
        type=within(int, 1, 10**12),
        help="use no more links once the rows of an SNR each have so many",
    )
    options.add_seed(parser)
    options.add_split(parser, "test")
    parser.add_argument(
        "--channel", type=Path, metavar="FILE", help=f"replay {options.CHANNEL_HELP}"
    )
    parser.add_argument("--rivals", action="store_true", help="add the demo's three alternatives")
    options.add_sweep(parser)
    parser.add_argument("--ebn0", action="store_true", help="plot against Eb/N0, not SNR")
    options.add_file_layout(parser)


def measure(arguments: argparse.Namespace) -> list[dict]:
    from otfspred import Frame
    from otfspred.channels import Link

    from .. import results, sweep
    from ..ber_study import rivals, study
    from ..link_run import Setup

    a = arguments
    sweep.check_outputs(a)
    shared = {name: getattr(a, name) for name in ("modulation", "delay_taps", "max_speed")}
    frames = [
        Frame(pilot=pilot, pilot_energy=energy, pilot_period=period, **shared)
        for pilot, energy, period in itertools.product(
            a.pilot, a.pilot_energy or [None], a.pilot_period
        )
    ]
    setups = []
    for speed, snr, rounds in itertools.product(
        a.speed[:1] if a.channel else a.speed, a.snr, a.rounds
    ):
        for frame, receiver in itertools.product(frames, a.receiver):
            predictors = a.predictor if receiver == "predicted" else a.predictor[:1]
            setups += [Setup(frame, receiver, name, snr, speed, rounds) for name in predictors]
        if a.rivals:
            setups += rivals(Setup(frames[0], snr=snr, speed=speed, rounds=rounds))
    links = [Link(a.scenario, index, a.seed, a.split) for index in range(a.links)]

    rows = study(setups, links, a.frames, sweep.channel(a), sweep.workers(a), a.errors)
    rows = sweep.with_options(rows, a)
    with results.saving(rows):
        if a.output:
            results.save(rows, a.output)
        if a.plot:
            from ..ber_plots import plot_ber

            plot_ber(rows, a.plot, a.ebn0, a.paper)
    return rows


def run(arguments: argparse.Namespace) -> None:
    from ..ber_report import table
    from ..sweep import show

    show(measure, arguments, table)
