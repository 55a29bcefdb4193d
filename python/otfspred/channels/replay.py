"""A link of a channel file as the taps of a frame, at any time."""

from collections.abc import Callable

import numpy as np

from .._dsp import DopplerEstimator, Frame
from ..arrays import Complex, Real, energies
from .files import ChannelFile
from .rays import ROLL_OFF, first_tap, raised_cosine, report_loss

#: Cycles of the maximum Doppler per sample up to which a replay can fill in between samples.
REPLAY_LIMIT = 0.3
#: Taps of the frame's sample rate that a file's delays may span.
MAX_SPAN = 1024


def _longest_run(h: Complex) -> slice:
    edges = np.flatnonzero(np.diff(energies(h)[1], prepend=False, append=False)).reshape(-1, 2)
    return slice(*edges[np.diff(edges).argmax()]) if len(edges) else slice(0)


def _from_paths(h: Complex, delays: Real, frame: Frame) -> Complex:
    """Through the pulse of the scenarios, from the first path on. `delays` broadcast to `h`."""
    lit = np.broadcast_to(delays, h.shape)[h != 0]
    if not (span := np.ptp(lit) * frame.sample_rate) <= MAX_SPAN:
        raise ValueError(
            f"its delays span {span:.3g} of the frame's taps, over the limit of {MAX_SPAN}: "
            "they must be in seconds"
        )
    position = np.nan_to_num(first_tap(frame) + (delays - lit.min()) * frame.sample_rate)
    taps = range(max(int(span) + 2 * first_tap(frame) + 2, frame.delay_taps))
    return np.stack([np.sum(h * raised_cosine(tap - position), 1) for tap in taps], 1)


def _from_subcarriers(h: Complex, spacing: float, frame: Frame) -> Complex:
    """The middle of the band, through as much of that pulse's roll-off as the band holds."""
    count, step = h.shape[1], spacing / frame.sample_rate
    if count * step < 0.999 or not frame.delay_taps <= 1.001 / step <= MAX_SPAN:
        raise ValueError(
            f"{count} subcarriers {spacing:g} Hz apart must cover the frame's "
            f"{frame.sample_rate:g} Hz, with {frame.delay_taps} to {MAX_SPAN} of them"
        )
    frequency = (np.arange(count) - count // 2) * step
    gain = np.cos(np.pi / 2 * np.clip((np.abs(frequency) - 0.5) / ROLL_OFF + 0.5, 0, 1)) ** 2
    alias = frequency - np.sign(frequency)
    lone = (alias < frequency[0] - step / 2) | (alias > frequency[-1] + step / 2)
    gain[lone] = np.abs(frequency[lone]) <= 0.5
    # Delays wrap around, so the strongest is put in the middle.
    taps = np.arange(round(1 / step))
    response = h @ (gain[:, None] * np.exp(2j * np.pi * np.outer(frequency, taps)))
    taps += np.sum(np.abs(response) ** 2, 0).argmax() - len(taps) // 2
    return h @ (gain[:, None] * np.exp(2j * np.pi * np.outer(frequency, taps)))


def _taps(link: ChannelFile, frame: Frame) -> Complex:
    """[time, tap] at the frame's sample rate, however many that takes."""
    h = link.h[0].astype(complex)
    if link.domain == "path":
        if link.delays is None:
            raise ValueError("paths need their delays: name that array with --delays")
        return _from_paths(h, link.delays[0].astype(float), frame)
    if link.domain == "subcarrier":
        if not link.spacing:
            raise ValueError("subcarriers need their spacing (--spacing, in Hz)")
        return _from_subcarriers(h, link.spacing, frame)
    if link.spacing and not np.isclose(link.spacing * frame.sample_rate, 1, rtol=1e-4):
        return _from_paths(h, link.spacing * np.arange(h.shape[1]), frame)
    if (taps := h.shape[1]) > frame.delay_taps:
        raise ValueError(
            f"it has {taps} taps: raise delay_taps from {frame.delay_taps}, or give their "
            "--spacing if they are not at the frame's sample rate"
        )
    return np.pad(h, ((0, 0), (0, frame.delay_taps - taps)))


class Replay:
    """A link's longest stretch without a gap, in the L adjacent taps that hold the most energy."""

    def __init__(
        self, data: ChannelFile, link: int, frame: Frame, warn: Callable[[str], object]
    ) -> None:
        if not 0 <= link < len(data.h):
            raise ValueError(f"there is no link {link}: the file has links 0 to {len(data.h) - 1}")
        one = data.take(np.s_[link : link + 1], slice(data.room(1)))
        one = one.take(slice(None), _longest_run(one.h[0]))
        self.sample_period = data.sample_period
        self.frames = int(one.h.shape[1] * self.sample_period / frame.period + 1e-3)
        if self.frames < 1:
            raise ValueError("it lasts less than a frame without a gap (all zeros, or not finite)")
        taps = _taps(one, frame)
        power = np.sum(np.abs(taps) ** 2, 0)
        held = np.convolve(power, np.ones(frame.delay_taps), "valid")
        first = np.flatnonzero(held >= 0.9999 * held.max())[-1]
        report_loss(1 - held[first] / power.sum(), frame, warn)
        self.h = taps[:, first : first + frame.delay_taps] * np.sqrt(len(taps) / held[first])
        self.max_doppler = self._doppler(one)

    def _doppler(self, one: ChannelFile) -> float:
        if one.max_doppler is not None:
            cycles = one.max_doppler[0] * self.sample_period
        else:
            cycles = DopplerEstimator(self.h.shape[1]).estimate(self.h.T, 1e-3)
        if cycles is None or cycles > REPLAY_LIMIT:
            raise ValueError(
                "it is too coarsely sampled to replay: max_doppler x sample_period "
                f"must be at most {REPLAY_LIMIT} (if it is, say so with --max-doppler)"
            )
        return float(cycles / self.sample_period)

    def as_file(self) -> ChannelFile:
        return ChannelFile(self.h[None], self.sample_period, np.array([self.max_doppler]))

    def gains(self, times: Real) -> Complex:
        """[time, L], at unit mean power, at `times` in seconds."""
        from scipy.interpolate import make_interp_spline  # a third of a second

        centres = (np.arange(len(self.h)) + 0.5) * self.sample_period
        return make_interp_spline(centres, self.h, k=min(7, len(self.h) - 1))(times)
