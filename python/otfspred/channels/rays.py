"""Rays along a track, and the taps that they make."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .. import _dsp
from ..arrays import Complex, Real

ROLL_OFF = 0.25
#: Taps that a link's response begins before its first path, whatever the frame.
PRECURSOR = 2
#: Taps after which the pulse has no more than a NEGLIGIBLE share of its energy left.
TAIL = 8
#: Shares of a link's energy outside the frame's taps: one that is left out, and one that is
#: rendered without a warning.
NEGLIGIBLE, TOLERATED = 1e-5, 0.01
#: Taps of the frame's sample rate that a scenario's delays may span.
MAX_RAY_SPAN = 4096

#: Seconds and samples a frame, where they are not the frame's own.
Timing = tuple[float, int] | None


def raised_cosine(time: Real) -> Real:
    """The pulse of transmitter and receiver together, at `time` in samples."""
    shift = ROLL_OFF * time
    return np.sinc(time) * np.pi / 4 * (np.sinc(shift + 0.5) + np.sinc(shift - 0.5))


def first_tap(frame: _dsp.Frame) -> int:
    """Where a ray without delay falls, which leaves room for the pulse's precursor."""
    return min(PRECURSOR, (frame.delay_taps - 1) // 4)


def extent(power: Real, first: int, frame: _dsp.Frame) -> tuple[slice, float]:
    """The taps to render, and the share of `power` [tap] outside the frame's L from `first` on."""
    share, last = power / power.sum(), first + frame.delay_taps
    early, late = np.cumsum(share[:first]), np.cumsum(share[last:][::-1])
    taps = slice(first - np.sum(early > NEGLIGIBLE), last + np.sum(late > NEGLIGIBLE))
    return taps, float(1 - share[first:last].sum())


def report_outside(share: float, frame: _dsp.Frame, warn: Callable[[str], object]) -> None:
    if share > TOLERATED:
        warn(
            f"{share:.0%} of the link's energy lies outside the frame's {frame.delay_taps} taps, "
            "and interferes: raise delay_taps"
        )


def metres_per_wavelength(frame: _dsp.Frame) -> float:
    return float(1 / _dsp.doppler_shift(3.6, frame.carrier_frequency))


def _steps(frame: _dsp.Frame, speed: float, frames: int, timing: Timing) -> tuple[float, int]:
    """Wavelengths travelled between two samples, and the number of samples."""
    period, terms = timing or (frame.period, frame.doppler_terms)
    return _dsp.doppler_shift(speed, frame.carrier_frequency) * period / terms, frames * terms


@dataclass(frozen=True)
class Rays:
    """Each ray's state at knots of a track that starts over after its last knot.

    The [knot, ray] arrays may have a single row, which then holds at every knot.
    """

    distance: Real  #: [knot], metres from 0
    delay: Real  #: [knot, ray], seconds after the first path
    power: Real  #: [knot, ray]
    cosine: Real  #: [knot, ray], of the angle between the ray and the direction of travel
    phase: Real  #: [ray], cycles
    kept_taps: int | None = None  #: all but so many of the strongest taps are zero

    def in_strongest_taps(self, count: int) -> "Rays":
        return replace(self, kept_taps=count)

    def _amplitude(self, frame: _dsp.Frame, taps: range) -> Real:
        """[knot, tap, ray] at unit total power, in those taps of the frame or beyond it."""
        position = first_tap(frame) + self.delay * frame.sample_rate
        pulse = raised_cosine(np.array(taps, float)[:, None] - position[:, None, :])
        amplitude = pulse * np.sqrt(self.power)[:, None, :]
        if self.kept_taps:
            amplitude[:, np.argsort(-np.sum(amplitude**2, axis=(0, 2)))[self.kept_taps :]] = 0
        return amplitude / np.sqrt(np.sum(amplitude**2, axis=(1, 2), keepdims=True))

    def _table(self, frame: _dsp.Frame, amplitude: Real, early: int = 0) -> _dsp.RayTable:
        distance = self.distance / metres_per_wavelength(frame)
        cosine = np.broadcast_to(self.cosine, (len(distance), len(self.phase)))
        return _dsp.RayTable(distance, cosine, amplitude, self.phase, early)

    def table(
        self, frame: _dsp.Frame, warn: Callable[[str], object] | None = None
    ) -> _dsp.RayTable:
        """The fading channel's form of these rays: all their taps, within the frame's L or not."""
        if (span := self.delay.max() * frame.sample_rate) > MAX_RAY_SPAN:
            raise ValueError(
                f"the link's delays span {span:.0f} taps, over the limit of {MAX_RAY_SPAN}: "
                "lower the frame's sample rate, delay_bins x subcarrier_spacing"
            )
        early = PRECURSOR - first_tap(frame)
        end = max(first_tap(frame) + math.ceil(span) + TAIL, frame.delay_taps)
        amplitude = self._amplitude(frame, range(-early, end))
        taps, outside = extent(np.sum(amplitude**2, axis=(0, 2)), early, frame)
        if warn:
            report_outside(outside, frame, warn)
        return self._table(frame, amplitude[:, taps], early - taps.start)

    def render(
        self, frame: _dsp.Frame, speed: float, frames: int, timing: Timing = None
    ) -> Complex:
        """[time, L] CSI of unit mean power at `speed` km/h, at the frame's Q samples a frame."""
        table = self._table(frame, self._amplitude(frame, range(frame.delay_taps)))
        return _dsp.render(table, *_steps(frame, speed, frames, timing))

    def paths(
        self, frame: _dsp.Frame, speed: float, frames: int, timing: Timing = None
    ) -> tuple[Complex, Real]:
        """What `render` sums: phasors [time, ray], and amplitudes [time or 1, tap, ray]."""
        step, count = _steps(frame, speed, frames, timing)
        distance = self.distance / metres_per_wavelength(frame)
        cosine = np.broadcast_to(self.cosine, (len(distance), len(self.phase)))
        phasors = []
        for first in range(0, len(self.phase), 16):  # each ray of a few as a tap of its own
            some = cosine[:, first : first + 16]
            alone = np.eye(some.shape[1])[None]
            table = _dsp.RayTable(distance, some, alone, self.phase[first : first + 16])
            phasors.append(_dsp.render(table, step, count))
        amplitude = self._amplitude(frame, range(frame.delay_taps))
        if len(amplitude) > 1:
            position = np.arange(count) * step % distance[-1]
            amplitude = np.apply_along_axis(
                lambda a: np.interp(position, distance, a), 0, amplitude
            )
        return np.hstack(phasors).astype(complex), amplitude
