"""Rays along a track, and the taps that they make."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .. import _dsp
from ..arrays import Complex, Real

ROLL_OFF = 0.25
#: Share of a link's energy that may lie past the last tap before a warning is due.
TOLERATED_LOSS = 0.01

#: Seconds and samples a frame, where they are not the frame's own.
Timing = tuple[float, int] | None


def raised_cosine(time: Real) -> Real:
    """The pulse of transmitter and receiver together, at `time` in samples."""
    shift = ROLL_OFF * time
    return np.sinc(time) * np.pi / 4 * (np.sinc(shift + 0.5) + np.sinc(shift - 0.5))


def first_tap(frame: _dsp.Frame) -> int:
    """Where a ray without delay falls, which leaves room for the pulse's precursor."""
    return min(2, (frame.delay_taps - 1) // 4)


def report_loss(share: float, frame: _dsp.Frame, warn: Callable[[str], object]) -> None:
    if share > TOLERATED_LOSS:
        warn(
            f"{share:.0%} of a link's energy lies outside the {frame.delay_taps} taps, "
            "and is left out: raise delay_taps to keep it"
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

    def _amplitude(self, frame: _dsp.Frame) -> tuple[Real, float]:
        """[knot, tap, ray] at unit total power, and the share of energy past the last tap."""
        position = first_tap(frame) + self.delay * frame.sample_rate
        pulse = raised_cosine(
            np.arange(frame.delay_taps, dtype=float)[:, None] - position[:, None, :]
        )
        amplitude = pulse * np.sqrt(self.power)[:, None, :]
        if self.kept_taps:
            amplitude[:, np.argsort(-np.sum(amplitude**2, axis=(0, 2)))[self.kept_taps :]] = 0
        amplitude /= np.sqrt(np.sum(amplitude**2, axis=(1, 2), keepdims=True))
        late = self.power * (position > frame.delay_taps - 0.5)
        return amplitude, float(np.max(late.sum(1) / self.power.sum(1)))

    def table(
        self, frame: _dsp.Frame, warn: Callable[[str], object] | None = None
    ) -> _dsp.RayTable:
        """The renderer's form of these rays, for the frame's carrier, sample rate and taps."""
        amplitude, lost = self._amplitude(frame)
        if warn:
            report_loss(lost, frame, warn)
        knots, rays = len(self.distance), len(self.phase)
        return _dsp.RayTable(
            self.distance / metres_per_wavelength(frame),
            np.broadcast_to(self.cosine, (knots, rays)),
            np.broadcast_to(amplitude, (knots, frame.delay_taps, rays)),
            self.phase,
        )

    def render(
        self, frame: _dsp.Frame, speed: float, frames: int, timing: Timing = None
    ) -> Complex:
        """[time, tap] gains at `speed` km/h, at the frame's Q samples a frame."""
        return _dsp.render(self.table(frame), *_steps(frame, speed, frames, timing))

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
            alone = np.tile(np.eye(some.shape[1]), (len(distance), 1, 1))
            table = _dsp.RayTable(distance, some, alone, self.phase[first : first + 16])
            phasors.append(_dsp.render(table, step, count))
        amplitude = self._amplitude(frame)[0]
        if len(amplitude) > 1:
            position = np.arange(count) * step % distance[-1]
            amplitude = np.apply_along_axis(
                lambda a: np.interp(position, distance, a), 0, amplitude
            )
        return np.hstack(phasors).astype(complex), amplitude
