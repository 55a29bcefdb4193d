"""The error covariance of a predictor that gives none."""

import numpy as np
import scipy.linalg

from ..arrays import Complex, Real
from .spectrum import jakes


class ErrorRecord:
    """Its recent errors stand in, by frames ahead. At first they are the whole channel."""

    #: Frames that the record spans, and that its first guess counts for.
    SPAN, GUESS = 32, 2

    def __init__(self, frames: int, taps: int, terms: int) -> None:
        self._seen = np.zeros((frames, taps, terms, terms), complex)
        self._count, self._unseen = np.zeros(frames), np.ones(frames)

    def add(self, ahead: int, error: Complex) -> None:
        """`error` is [tap, term], for a channel of unit power."""
        at = ahead - 1
        self._count[at] += 1
        share = 1 / min(self._count[at] + self.GUESS, self.SPAN)
        self._seen[at] += share * (error[:, :, None] * error[:, None].conj() - self._seen[at])
        self._unseen[at] *= 1 - share

    def covariance(self, ahead: int, power: Real, doppler: float) -> Complex:
        """For taps of that `power`, and a maximum Doppler in cycles per sample."""
        shape = scipy.linalg.toeplitz(jakes(doppler, self._seen.shape[2]))
        guess = power[:, None, None] * (shape + 1e-3 * np.eye(len(shape))) + 0j
        if ahead > len(self._seen) or not self._count[ahead - 1]:
            return guess
        seen, unseen = self._seen[ahead - 1], self._unseen[ahead - 1]
        # The first errors give the level, while the guess still fills in their shape.
        level = np.einsum("lii->", seen).real / len(shape) / (1 - unseen)
        return power.sum() * seen + unseen * level * guess
