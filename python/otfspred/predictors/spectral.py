"""The streaming path: a Doppler spectrum every few frames, and a Wiener filter every frame."""

from abc import abstractmethod

import numpy as np
from scipy.special import j0

from .. import _dsp
from ..arrays import Complex, Mask, Real
from .base import Prediction, Predictor, Sampling
from .history import History, Past

#: Samples that the filter starts from after a new spectrum: for taps that matter, and the rest.
WINDOW, SHORT_WINDOW = 128, 24
#: The most samples between spectra. Twice as many cost 1 dB on a drifting line of sight.
REFRESH = 64
#: Mean whitened error power beyond which a frame does not continue the history.
BREAK_MISFIT = 12.0
#: Mean and peak whitened power of a history that a spectrum still explains.
MEAN_MISFIT, PEAK_MISFIT = 2.5, 25.0
#: Samples below which there is no spectrum to read, and the Jakes one stands in.
LEAST = 8


def taps_that_matter(past: Past) -> Mask:
    power = past.signal_power
    strong = power > min(1e-3 * power.sum(), 0.1 * power.max())
    return (strong & (power > (past.power - power) / 4)) | (power == power.max())


def jakes(doppler: float, lags: int) -> Real:
    """The autocorrelation for scatterers all around, with `doppler` in cycles per sample."""
    return j0(2 * np.pi * doppler * np.arange(lags))


def jakes_model(past: Past, lags: int) -> tuple[Complex, Real]:
    """Every tap's autocorrelation and unstated noise, if its spectrum is the Jakes one."""
    correlation = np.outer(past.signal_power, jakes(past.doppler, lags))
    return correlation.astype(complex), past.unstated_noise.copy()


class SpectralPredictor(Predictor):
    """A predictor is this class and an estimate of each tap's autocorrelation."""

    def __init__(self, sampling: Sampling) -> None:
        super().__init__(sampling)
        self._window = max(WINDOW // sampling.terms, 2)
        self._short_window = max(SHORT_WINDOW // sampling.terms, 1)
        self._refresh = max(REFRESH // sampling.terms, 1)
        self._lags = (self._window + self._refresh + sampling.horizon) * sampling.terms
        self._filters = _dsp.FilterBank(sampling.taps, sampling.terms)
        self._history = History(sampling)
        self._fitted_at: int | None = None

    @abstractmethod
    def autocorrelation(self, past: Past, taps: Mask, lags: int) -> tuple[Complex, Real]:
        """For the chosen taps: [tap, lag], and the power [tap] of the unstated white error."""

    def reset(self) -> None:
        self._history.clear()
        self._fitted_at = None

    def observe(
        self, samples: Complex, covariance: Complex | None = None, max_doppler: float | None = None
    ) -> None:
        history = self._history
        known = history.append(samples, covariance)
        if self._fitted_at is not None:
            if not known:
                self._filters.skip()
            elif not self._continues():
                self._fitted_at = None
        # A young history changes quickly, so its spectrum is renewed more often.
        interval = min(history.count // 4, self._refresh)
        if self._fitted_at is None or history.count - self._fitted_at >= interval:
            self._fit(self.sampling.normalised(max_doppler))

    def catch_up(
        self, frames: Complex, covariance: Complex | None = None, max_doppler: float | None = None
    ) -> None:
        for samples in frames[-self._history.capacity :]:
            self._history.append(samples, covariance)
        self._fit(self.sampling.normalised(max_doppler))

    def predict(self, ahead: int = 1) -> Prediction:
        if self._fitted_at is None:
            return self.sampling.nothing_known()
        return Prediction(*self._filters.predict(ahead))

    def _continues(self) -> bool:
        """Filters the newest frame. After a gain step or lost samples, mends the history."""
        samples, covariance = self._history.newest()
        observed, predicted, cross = self._filters.observe(samples, covariance)
        if observed + predicted - 2 * cross.real < BREAK_MISFIT * samples.size:
            return True
        gain = cross / predicted if predicted > 0 else 0
        if observed - abs(gain) ** 2 * predicted < 3 * abs(gain) ** 2 * samples.size:
            self._history.scale_older(gain)
        else:
            self._history.keep_newest()
        return False

    def _fit(self, doppler: float | None) -> None:
        past = self._history.past(doppler)
        if past is None:
            self.reset()
            return
        matter = taps_that_matter(past)
        correlation, noise = jakes_model(past, self._lags)
        if past.known.sum() >= LEAST:
            correlation[matter], noise[matter] = self.autocorrelation(past, matter, self._lags)
        samples, covariance, known = self._history.latest(self._window)
        for tap, window in enumerate(np.where(matter, self._window, self._short_window)):
            frames = samples[tap, -window:], covariance[tap, -window:], known[-window:]
            self._restart(tap, correlation[tap], noise[tap], past.power[tap], frames)
        self._fitted_at = self._history.count

    def _restart(
        self,
        tap: int,
        correlation: Complex,
        noise: float,
        power: float,
        frames: tuple[Complex, Complex, Mask],
    ) -> None:
        """Restarts a filter, with as much more noise as it takes to explain the frames.

        A filter would amplify what its spectrum rules out, such as a glitch, without bound.
        """
        samples, covariance, known = frames
        while True:
            mean, peak = self._filters.restart(tap, correlation, noise, samples, covariance, known)
            excess = max(mean / MEAN_MISFIT, peak / PEAK_MISFIT)
            if not excess > 1 or noise > power:
                return
            stated = np.einsum("fii->fi", covariance[known]).real.min()
            noise = (noise + max(stated, 0)) * np.clip(excess, 3, 100)
