"""The frames that a predictor remembers, and what can be measured on them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import scipy.fft

from .. import _dsp
from ..arrays import Complex, Mask, Real
from .base import Sampling

#: Samples of each tap that are kept.
MEMORY = 512
#: Samples over which power and noise are measured.
RECENT = 256


@lru_cache(maxsize=256)
def _taper(length: int) -> Real:
    return np.sin(np.pi * (np.arange(length) + 0.5) / length) ** 2


@dataclass(frozen=True)
class Past:
    """The samples so far, oldest first. Frequencies are in cycles per sample."""

    samples: Complex  #: [tap, time], zero in gaps
    stated_noise: Real  #: [tap, time], the error power that the source stated, or zero
    known: Mask  #: [time], false in gaps
    tagged_doppler: float | None
    estimator: _dsp.DopplerEstimator

    @cached_property
    def doppler(self) -> float:
        """The maximum Doppler: as tagged, unless the samples clearly reach further."""
        gaps = np.flatnonzero(~self.known)  # they would throw images across the spectrum
        unbroken = self.samples[:, gaps[-1] + 1 :] if gaps.size else self.samples
        seen = self.estimator.estimate(unbroken, 1e-4)
        if not self.tagged_doppler:
            return seen or 0.5
        window = 3 / min(max(unbroken.shape[1], 1), 128)
        return seen if seen and seen > 1.1 * self.tagged_doppler + window else self.tagged_doppler

    @cached_property
    def weight(self) -> Real:
        """[tap, time], 0 to 1: low for samples that are much noisier than usual, 0 in gaps."""
        noise = self.stated_noise + 1e-300
        usual = np.median(noise[:, self.known], axis=1, keepdims=True)
        return np.minimum(1, 2 * usual / noise) * self.known

    def _recent_mean(self, values: Real) -> Real:
        weight = self.weight[:, self.known][:, -RECENT:]
        return np.sum(weight * values[:, self.known][:, -RECENT:], 1) / weight.sum(1)

    @cached_property
    def power(self) -> Real:
        """[tap], noise included. Never zero."""
        power = self._recent_mean(np.abs(self.samples) ** 2)
        return power + 1e-12 * power.sum()

    @cached_property
    def usual_stated_noise(self) -> Real:
        return self._recent_mean(self.stated_noise)

    @cached_property
    def floor(self) -> Real:
        """[tap]: the white level in the quietest part of the spectrum."""
        spectrum = self.periodogram(RECENT, RECENT)
        quartile = np.partition(spectrum, RECENT // 4, axis=1)[:, RECENT // 4]
        # Noise alone has its lower quartile at 0.29 of its mean; with half the band taken, 0.69.
        return np.clip(2 * quartile, 1e-7 * self.power, self.power)

    @cached_property
    def unstated_noise(self) -> Real:
        """[tap]: the white error to assume on top of the stated one."""
        if self.stated_noise.any():
            return 1e-6 * self.power
        # A band with no quiet part shows no floor.
        return self.floor if self.doppler < 0.4 else np.minimum(self.floor, 0.03 * self.power)

    @cached_property
    def signal_power(self) -> Real:
        """[tap], without the noise, but no less than the noise could hide."""
        hidden = np.maximum(self.power, self.usual_stated_noise) / np.sqrt(
            min(self.known.sum(), RECENT)
        )
        return np.maximum(self.power - self.usual_stated_noise - self.unstated_noise, hidden)

    @cached_property
    def _shrunk(self) -> Complex:
        """The samples, with those that are mostly noise drawn towards zero."""
        excess = self.stated_noise * (1 - self.weight)
        return self.samples / (1 + excess / self.power[:, None])

    @cached_property
    def end(self) -> int:
        """The time just past the last known sample."""
        return int(np.flatnonzero(self.known)[-1]) + 1

    def _last(self, length: int) -> slice:
        return slice(max(self.end - length, 0), self.end)

    def periodogram(self, length: int, bins: int, taps: Mask | slice = slice(None)) -> Real:
        """[tap, bins] of the last `length` samples before any final gap. Its mean is the power."""
        span = self._last(length)
        taper = _taper(span.stop - span.start) * self.known[span]
        spectrum = scipy.fft.fft(self._shrunk[taps, span] * taper, bins)
        return (spectrum.real**2 + spectrum.imag**2) / (taper @ taper)

    def burg(
        self, tap: int, length: int, order: int, lags: int = 0
    ) -> tuple[Complex, float, Complex]:
        """The polynomial, innovation power and autocorrelation of an autoregressive fit."""
        span = self._last(length)
        order = min(order, (span.stop - span.start) // 2)
        return _dsp.burg(self.samples[tap, span], self.weight[tap, span], order, lags)


class History:
    """The latest frames, with their error covariances."""

    def __init__(self, sampling: Sampling) -> None:
        self.capacity = max(MEMORY // sampling.terms, 2)
        shape = (sampling.taps, self.capacity, sampling.terms)
        self._samples = np.zeros(shape, complex)
        self._covariance = np.zeros((*shape, sampling.terms), complex)
        self._known = np.zeros(self.capacity, bool)
        self._estimator = _dsp.DopplerEstimator(sampling.taps)
        self.count = 0

    def clear(self) -> None:
        self.count = 0

    def append(self, samples: Complex, covariance: Complex | None) -> bool:
        """Adds a frame, and says whether it was more than a gap."""
        slot = self.count % self.capacity
        self.count += 1
        energy = np.vdot(samples, samples).real
        known = bool(0 < energy < np.inf and (covariance is None or np.isfinite(covariance.sum())))
        self._known[slot] = known
        self._samples[:, slot] = samples if known else 0
        self._covariance[:, slot] = covariance if known and covariance is not None else 0
        return known

    def newest(self) -> tuple[Complex, Complex]:
        slot = (self.count - 1) % self.capacity
        return self._samples[:, slot], self._covariance[:, slot]

    def _slots(self, frames: int) -> np.ndarray:
        return (
            np.arange(max(self.count - min(frames, self.capacity), 0), self.count) % self.capacity
        )

    def latest(self, frames: int) -> tuple[Complex, Complex, Mask]:
        """Samples [tap, frame, term], their covariances, and which frames are known."""
        slots = self._slots(frames)
        return self._samples[:, slots], self._covariance[:, slots], self._known[slots]

    def keep_newest(self) -> None:
        samples, covariance = self.newest()
        self.clear()
        self.append(samples, covariance)

    def scale_older(self, gain: complex) -> None:
        """Multiplies every frame but the newest by `gain`."""
        older = self._slots(self.capacity)[:-1]
        self._samples[:, older] *= gain
        self._covariance[:, older] *= abs(gain) ** 2

    def past(self, doppler: float | None) -> Past | None:
        """None if no remembered frame is known."""
        slots = self._slots(self.capacity)
        if not self._known[slots].any():
            return None
        slots = slots[np.argmax(self._known[slots]) :]  # a history starts with its first frame
        taps, _, terms = self._samples.shape
        samples = self._samples[:, slots].reshape(taps, -1)
        noise = np.einsum("...ii->...i", self._covariance).real[:, slots].reshape(taps, -1)
        known = np.repeat(self._known[slots], terms)
        return Past(samples, np.maximum(noise, 0), known, doppler, self._estimator)
