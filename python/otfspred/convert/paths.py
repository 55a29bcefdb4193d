"""How paths show in the samples of each tap, and the paths that explain such samples."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ..arrays import Complex, Real

#: Points per tap, and per Doppler term, of the search that starts a path's fit.
SEARCH_DENSITY = 4
#: Share of an item's energy below which no further path is sought.
NEGLIGIBLE = 1e-6
#: Keeps two paths that nearly coincide from taking huge, opposite gains.
RIDGE = 1e-4


class Paths(NamedTuple):
    """Arrays [..., path]."""

    gain: Complex
    delay: Real  #: seconds
    doppler: Real  #: Hz


@dataclass
class PathModel:
    tap_delays: np.ndarray  #: [L], samples
    times: Real  #: [Q], seconds from the origin of a path's phase
    sample_rate: float
    frame_period: float
    max_doppler: float
    pulse: Callable[[Real], Real]
    path_phase: str

    def __post_init__(self) -> None:
        terms = len(self.times)
        # Closer than whole bins, whose sum would repeat every frame and so err at the frame's ends.
        dopplers = (np.arange(terms) - (terms - 1) / 2) * terms / (terms + 3) / self.frame_period
        self._lattice = self.tap_delays / self.sample_rate, dopplers
        self._left = np.linalg.inv(self.pulses(self._lattice[0]).T)
        self._right = np.linalg.inv(self.tones(dopplers))

    def on_lattice(self, samples: Complex) -> Paths:
        """L * Q paths at fixed places whose sum is the samples [..., L, Q]."""
        delays, dopplers = self._lattice
        gain = self._left @ samples @ self._right
        return Paths(
            gain.reshape(*gain.shape[:-2], len(delays) * len(dopplers)),
            np.repeat(delays, len(dopplers)),
            np.tile(dopplers, len(delays)),
        )

    def pulses(self, delay: Real) -> Real:
        return self.pulse(self.tap_delays - delay[..., None] * self.sample_rate)

    def tones(self, doppler: Real) -> Complex:
        return np.exp(2j * np.pi * doppler[..., None] * self.times)

    def delay_phase(self, delay: Real, doppler: Real) -> Complex:
        """What takes a gain from the user's `path_phase` to "t"."""
        return np.exp(-2j * np.pi * (self.path_phase == "t-tau") * doppler * delay)

    def check_range(self, delay: Real, doppler: Real) -> None:
        first, last = self.tap_delays[[0, -1]]
        samples = delay * self.sample_rate
        outside = (samples < first - 0.5) | (samples > last + 0.5)
        if outside.any():
            raise ValueError(
                f"a delay of {delay[outside][0]:g} s is {samples[outside][0]:g} samples, and the "
                f"taps span {first} to {last}: raise delay_taps or precursor_taps"
            )
        limit = len(self.times) / (2 * self.frame_period)
        aliased = np.abs(doppler) > limit
        if aliased.any():
            raise ValueError(
                f"a Doppler of {doppler[aliased][0]:g} Hz is beyond the {limit:.0f} Hz that "
                f"{len(self.times)} doppler_terms hold: raise max_doppler"
            )

    def resolve(self, samples: Complex, count: int) -> tuple[Paths, Complex]:
        """Up to `count` paths in samples [L, Q], and what they leave.

        Each starts at the peak of the remainder's matched filter; then all are fitted together,
        with the gains eliminated by least squares.
        """
        scale = float(np.linalg.norm(samples)) or 1.0
        target = residual = samples.ravel() / scale
        first, last = self.tap_delays[[0, -1]]
        low, high = (first - 0.49, -1), (last + 0.49, 1)
        unit = np.array([1 / self.sample_rate, self.max_doppler])
        delays = np.linspace(first, last, SEARCH_DENSITY * (last - first) + 1)
        dopplers = np.linspace(-1, 1, SEARCH_DENSITY * len(self.times) + 1)
        pulses, tones = self.pulses(delays * unit[0]), self.tones(dopplers * unit[1])
        pulses = pulses / np.linalg.norm(pulses, axis=1, keepdims=True)
        ridge = RIDGE * len(self.times)

        def project(places: Real) -> tuple[Complex, Complex]:
            delay, doppler = (places.reshape(-1, 2) * unit).T
            atoms = self.pulses(delay)[:, :, None] * self.tones(doppler)[:, None, :]
            atoms = atoms.reshape(len(delay), -1)
            gram = atoms.conj() @ atoms.T + ridge * np.eye(len(delay))
            gain = np.linalg.solve(gram, atoms.conj() @ target)
            return gain, target - gain @ atoms

        def misfit(places: Real) -> Real:
            gain, error = project(places)
            return np.append(error, math.sqrt(ridge) * gain).view(float)

        gain: Complex = np.zeros(0, complex)
        places = np.zeros(0)
        while len(gain) < count and np.vdot(residual, residual).real > NEGLIGIBLE:
            match = np.abs(pulses @ residual.reshape(samples.shape) @ tones.conj().T)
            row, column = np.unravel_index(match.argmax(), match.shape)
            places = least_squares(
                misfit,
                np.append(places, (delays[row], dopplers[column])),
                bounds=(np.tile(low, len(gain) + 1), np.tile(high, len(gain) + 1)),
                ftol=1e-4,
                max_nfev=20,
            ).x
            gain, residual = project(places)
        order = np.argsort(-np.abs(gain))
        found = Paths(gain[order] * scale, *(places.reshape(-1, 2) * unit)[order].T)
        return found, scale * residual.reshape(samples.shape)
