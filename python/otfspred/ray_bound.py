"""The best linear predictor for one who knows every ray but for its phase. For scoring only."""

import numpy as np
import scipy.linalg

from .arrays import Complex, Real
from .predictors import Prediction, Predictor, Sampling


class RayBound(Predictor):
    """Estimates each ray's complex gain from all taps and all frames since the link's start.

    `phasors` and `amplitude` are those of `Rays.paths`, and `noise` is each estimate's error power.
    """

    def __init__(self, sampling: Sampling, phasors: Complex, amplitude: Real, noise: float) -> None:
        super().__init__(sampling)
        self._phasors, self._amplitude, self._noise = phasors, amplitude, max(noise, 1e-9)
        #: A solve for hundreds of rays takes as long as dozens of frames of any other predictor.
        self.affordable_stride = 15 if phasors.shape[1] > 64 else 1
        self.reset()

    def reset(self) -> None:
        rays = self._phasors.shape[1]
        self._information = np.eye(rays, dtype=complex)
        self._evidence = np.zeros(rays, complex)
        self._new: list[Complex] = []
        self._time = 0
        self._factor = self._information.copy()

    def observe(
        self, samples: Complex, covariance: Complex | None = None, max_doppler: float | None = None
    ) -> None:
        self._new.append(samples.T)

    def _basis(self, start: int, count: int) -> Complex:
        """[time, tap, ray]: what each ray adds to each tap."""
        span = slice(start, start + count)
        amplitude = self._amplitude[span] if len(self._amplitude) > 1 else self._amplitude
        return amplitude * self._phasors[span, None]

    def _take_in(self) -> None:
        samples = np.concatenate(self._new)
        basis = self._basis(self._time, len(samples)).reshape(samples.size, -1)
        if len(self._amplitude) == 1:  # the same product, in a tenth of the time
            phasors, amplitude = self._phasors[self._time :][: len(samples)], self._amplitude[0]
            gram = (phasors.conj().T @ phasors) * (amplitude.T @ amplitude)
        else:
            gram = basis.conj().T @ basis
        self._information += gram / self._noise
        self._evidence += (samples.ravel().conj() @ basis).conj() / self._noise
        self._factor = scipy.linalg.cholesky(self._information, lower=True, check_finite=False)
        self._time += len(samples)
        self._new.clear()

    def predict(self, ahead: int = 1) -> Prediction:
        if self._new:
            self._take_in()
        taps, terms = self.sampling.taps, self.sampling.terms
        basis = self._basis(self._time + (ahead - 1) * terms, terms).transpose(1, 0, 2)
        right = np.column_stack([basis.reshape(taps * terms, -1).conj().T, self._evidence])
        white = scipy.linalg.solve_triangular(self._factor, right, lower=True, check_finite=False)
        rows = white[:, :-1].conj().T.reshape(taps, terms, -1)
        return Prediction(rows @ white[:, -1], rows @ rows.conj().transpose(0, 2, 1))
