"""Turn a file into a SigMF recording that a radio can play."""

import argparse
from pathlib import Path

from .. import options
from ..options import within
from ..radio.frame_options import add_frame, frame_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "-o",
        "--output",
        type=options.file_ending(".sigmf-meta", ".sigmf-data", any_case=False),
        required=True,
        metavar="NAME.sigmf-meta",
    )
    parser.add_argument("--sample-rate", type=float, help="default: twice the frame's, 1.92e6")
    parser.add_argument(
        "--level", type=float, help="RMS over full scale (default: 0.18, or 0.1 with fading)"
    )
    parser.add_argument("--scenario", help="fade the signal as on this channel (default: none)")
    parser.add_argument("--speed", type=within(float, 0, 10_000), help="its km/h (default: 500)")
    parser.add_argument("--link", type=within(int, 0, 2**31), help="its number (default: 0)")
    add_frame(parser, "the frame")


def run(arguments: argparse.Namespace) -> None:
    from gnuradio import otfspred
    from gnuradio.otfspred.pulse import FADED_LEVEL, LEVEL

    from ..radio.file_link import transmit

    a, frame, fading = arguments, frame_of(arguments), options.given(arguments, "speed", "link")
    if fading and not a.scenario:
        raise ValueError(f"--{min(fading)} describes a channel: name one with --scenario")
    if a.file.resolve() in (
        a.output.with_suffix(f".sigmf-{n}").resolve() for n in ("data", "meta")
    ):
        raise ValueError(f"the recording would take the place of {a.file}")
    channel = [otfspred.fading_channel(frame, a.scenario, snr=300, **fading)] if a.scenario else []
    rate = 2 * frame.sample_rate if a.sample_rate is None else a.sample_rate
    usual = FADED_LEVEL if channel else LEVEL
    samples = transmit(
        a.file, a.output, frame, rate, usual if a.level is None else a.level, channel
    )
    print(f"{a.output}: {samples:,} samples at {rate:,.0f} a second, {samples / rate:.3f} s")
