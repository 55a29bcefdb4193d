"""The fading channel block, from a scenario or from a file."""

from pathlib import Path

from gnuradio import gr
from otfspred import Frame
from otfspred.channels import ChannelFile, Link
from otfspred.channels.rays import report_outside
from otfspred.channels.replay import Replay
from otfspred.channels.replay_scale import file_power
from otfspred.channels.selection import thinned

from . import otfspred_python

#: Seconds. Not even a pedestrian's fading could be followed with samples further apart.
LIKELY_PERIOD = 0.1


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
    scale: str | None = None,
    **layout: object,
) -> otfspred_python.fading_channel:
    """Replays one link of a channel file, and ends with it.

    The file as a whole has unit mean power, or with `scale="link"` the link alone. Where links
    differ by more than fading explains, `scale` must say "file" or "link". `layout` has what the
    file does not say itself, as for `ChannelFile.open`.
    """
    frame = frame or Frame()
    if not isinstance(file, ChannelFile):
        file = ChannelFile.open(file, **layout)
    elif unused := [name for name, value in layout.items() if value is not None]:
        raise ValueError(f"{unused[0]} is for a file's path: give it to ChannelFile.open instead")
    data = thinned(file)
    try:
        replay = Replay(data, link, frame)
    except ValueError as error:
        raise ValueError(f"link {link} cannot be replayed: {error}") from None
    if power := file_power(data, frame, data.h.shape[1], scale):
        replay.scale_by(power)
    return replay_block(frame, replay, snr, seed, link)


def replay_block(
    frame: Frame, replay: Replay, snr: float, seed: int, link: int = 0
) -> otfspred_python.fading_channel:
    """`seed` and `link` choose the noise."""
    block, warn = otfspred_python.fading_channel, gr.logger("fading_channel").warn
    report_outside(replay.outside, frame, warn)
    if replay.max_doppler > frame.max_doppler:
        warn(
            f"the file's Doppler of {replay.max_doppler:.0f} Hz is beyond the frame's "
            f"{frame.max_doppler:.0f} Hz: raise max_speed"
        )
    if replay.sample_period > LIKELY_PERIOD:
        warn(
            f"each of the file's samples lasts {replay.sample_period / frame.period:.0f} frames: "
            f"is its sample_period of {replay.sample_period:g} in seconds?"
        )
    spline = replay.spline(block.replay_margin(frame))
    noise_seed = _noise_seed(Link("awgn", link, seed))
    return block.replay(frame, *spline, replay.early, replay.frames, snr, noise_seed)
