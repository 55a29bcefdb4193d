"""The filters between a frame's samples and a radio's: a root-raised cosine at each end."""

from otfspred import Frame
from otfspred.channels.rays import ROLL_OFF

from .otfspred_python import pulse_filter

#: Of the pulse, in the frame's samples.
SPAN: int = pulse_filter.span
#: The transmitter's RMS over full scale, whose peaks are those of Gaussian noise; and with fading.
LEVEL, FADED_LEVEL = 0.18, 0.1


def pulse_shaper(
    frame: Frame, sample_rate: float, level: float = LEVEL, tail: int = 0
) -> pulse_filter:
    """A frame's samples in; a radio's out, at `sample_rate` and with an RMS of `level`.

    A radio drops what it has queued when the flowgraph ends. Before one, let a `tail` of zeros
    follow the input that is longer than its queue: 2,621,440 samples do for a HackRF.
    """
    return pulse_filter.shaper(frame, sample_rate, ROLL_OFF, level, tail)


def matched_filter(frame: Frame, sample_rate: float) -> pulse_filter:
    """A radio's samples in, at `sample_rate`; Frame Sync's out, at twice the frame's rate.

    Where the radio has rounded that rate, the one in its `rx_rate` tag is used.
    """
    return pulse_filter.matched(frame, sample_rate, ROLL_OFF)
