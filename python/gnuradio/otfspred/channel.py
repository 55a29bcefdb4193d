"""The fading channel block, from a scenario or from a file."""

from pathlib import Path

import numpy as np

from gnuradio import gr
from otfspred import Frame
from otfspred.channels import ChannelFile, Link
from otfspred.channels.replay import Replay
from otfspred.channels.selection import thinned

from . import otfspred_python


def _noise_seed(link: Link) -> int:
    return int(link.generator("noise").integers(2**63))


def fading_channel(
    frame: Frame | None = None,
    scenario: str = "uma-nlos",
    speed: float = 500,
    snr: float = 24,
    seed: int = 1,
    link: int = 0,
    split: str = "test",
) -> otfspred_python.fading_channel:
    """Renders one link of a scenario without end, at `speed` km/h and `snr` dB."""
    frame = frame or Frame()
    chosen = Link(scenario, link, seed, split)
    table = chosen.rays(frame).table(frame, gr.logger("fading_channel").warn)
    return otfspred_python.fading_channel(frame, table, speed, snr, _noise_seed(chosen))


def channel_replay(
    frame: Frame | None,
    file: str | Path | ChannelFile,
    snr: float = 24,
    seed: int = 1,
    link: int = 0,
    **layout: object,
) -> otfspred_python.fading_channel:
    """Replays one link of a channel file at unit mean power, and ends with it.

    `layout` has what the file does not say itself, as for `ChannelFile.open`.
    """
    frame = frame or Frame()
    data = file if isinstance(file, ChannelFile) else ChannelFile.open(file, **layout)
    warn = gr.logger("fading_channel").warn
    try:
        replay = Replay(thinned(data), link, frame, warn)
    except ValueError as error:
        raise ValueError(f"link {link} cannot be replayed: {error}") from None
    if replay.max_doppler > frame.max_doppler:
        warn(
            f"the file's Doppler of {replay.max_doppler:.0f} Hz is beyond the frame's "
            f"{frame.max_doppler:.0f} Hz: raise max_speed"
        )
    gains = replay.gains(
        np.array(otfspred_python.fading_channel.replay_times(frame, replay.frames))
    )
    noise_seed = _noise_seed(Link("awgn", link, seed))
    return otfspred_python.fading_channel.replay(frame, gains, snr, noise_seed)
