"""The frames that a predictor remembers."""

import numpy as np

from .. import _dsp
from ..arrays import Complex, Mask
from .base import Sampling
from .past import MEMORY, Past


class History:
    """The latest frames, with their error covariances."""

    def __init__(self, sampling: Sampling) -> None:
        self.capacity = max(MEMORY // sampling.terms, 2)
        # Twice the room, so that the frames stay in order and seldom move.
        shape = (2 * self.capacity, sampling.taps, sampling.terms)
        self._samples = np.zeros(shape, complex)
        self._covariance = np.zeros((*shape, sampling.terms), complex)
        self._known = np.zeros(2 * self.capacity, bool)
        self._estimator = _dsp.DopplerEstimator(sampling.taps)
        self._end = 0
        self.count = 0

    def keep(self, frames: int) -> None:
        """Forgets all but so many of the newest frames."""
        self.count = min(self.count, frames)

    def append(self, samples: Complex, covariance: Complex | None) -> bool:
        """Adds a frame, and says whether it was more than a gap."""
        if self._end == 2 * self.capacity:
            for frames in (self._samples, self._covariance, self._known):
                frames[: self.capacity] = frames[self.capacity :]
            self._end = self.capacity
        energy = np.vdot(samples, samples).real
        known = bool(0 < energy < np.inf and (covariance is None or np.isfinite(covariance.sum())))
        self._known[self._end] = known
        self._samples[self._end] = samples if known else 0
        self._covariance[self._end] = covariance if known and covariance is not None else 0
        self._end += 1
        self.count += 1
        return known

    def latest(self, frames: int) -> tuple[Complex, Complex, Mask]:
        """Views of samples [frame, tap, term], their covariances, and which frames are known."""
        span = slice(self._end - min(frames, self.count, self.capacity), self._end)
        return self._samples[span], self._covariance[span], self._known[span]

    def scale_older(self, gain: complex) -> None:
        """Multiplies every frame but the newest by `gain`."""
        samples, covariance, _ = self.latest(self.capacity)
        samples[:-1] *= gain
        covariance[:-1] *= abs(gain) ** 2

    def past(self, doppler: float | None) -> Past | None:
        """None if no remembered frame is known."""
        known = self.latest(self.capacity)[2]
        if not known.any():
            return None
        # A history starts with its first known frame.
        samples, covariance, known = self.latest(len(known) - int(np.argmax(known)))
        _, taps, terms = samples.shape
        noise = np.einsum("flii->lfi", covariance).real.reshape(taps, -1)
        samples = samples.transpose(1, 0, 2).reshape(taps, -1)
        known = np.repeat(known, terms)
        return Past.of_taps(samples, np.maximum(noise, 0), known, doppler, self._estimator)
