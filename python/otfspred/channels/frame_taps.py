"""Paths, subcarriers and taps of any rate, as the taps of a frame."""

from collections.abc import Callable

import numpy as np

from .._dsp import Frame
from ..arrays import Complex, Real, energies
from .files import ChannelFile
from .rays import ROLL_OFF, first_tap, raised_cosine, report_loss

#: Taps of the frame's sample rate that a file's delays may span.
MAX_SPAN = 1024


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
    used = np.flatnonzero(h.any(0))
    if len(used) < h.shape[1]:  # guards are left out, and a null at DC is bridged
        h = np.array([np.interp(np.arange(used[0], used[-1] + 1), used, row[used]) for row in h])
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


def _all_taps(h: Complex, link: ChannelFile, frame: Frame) -> Complex:
    """[time, tap] at the frame's sample rate, however many that takes."""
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
    if (taps := h.shape[1]) > frame.delay_taps and not link.spacing:
        raise ValueError(
            f"it has {taps} taps: raise delay_taps from {frame.delay_taps} (--delay-taps), or give "
            "their --spacing in seconds. If they are subcarriers or paths, say so with --axes"
        )
    return np.pad(h, ((0, 0), (0, max(frame.delay_taps - taps, 0))))


def frame_taps(
    h: Complex, about: ChannelFile, frame: Frame, warn: Callable[[str], object]
) -> Complex:
    """The L adjacent taps with the most energy, of the one link `about`, whose gains are `h`."""
    taps = _all_taps(h.astype(complex), about, frame)
    power = energies(taps.T)[0]
    held = np.convolve(power, np.ones(frame.delay_taps), "valid")
    first = np.flatnonzero(held >= 0.9999 * held.max())[-1]
    report_loss(1 - held[first] / power.sum(), frame, warn)
    return taps[:, first : first + frame.delay_taps]
