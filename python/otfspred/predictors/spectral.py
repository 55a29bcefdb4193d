"""The streaming path: a Doppler spectrum every few frames, and a Wiener filter every frame."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.special import j0

from .. import _dsp
from ..arrays import Complex, Mask, Real
from .base import Prediction, Predictor, Sampling
from .history import History
from .past import LEAST_TO_UNMIX, Past

#: Samples that a filter starts from after a new spectrum: for streams that matter, and the rest.
WINDOW, SHORT_WINDOW = 96, 32
#: Samples between spectra. They grow with each stream that needs its own, to bound the cost.
BASE_SPACING, SPACING, LONGEST_SPACING = 16, 32, 160
#: Mean whitened error power of a frame that calls for a new spectrum, and that ends the history.
RENEW_MISFIT, BREAK_MISFIT = 4.0, 12.0
#: Share of a frame's whitened power that a break, or a step in gain, leaves unexplained.
BREAK_SHARE = 0.1
#: A frame with a break in it predicts so many times worse than its spectrum says.
AFTER_BREAK = 3.5
#: The log-likelihood by which a step in gain must explain a frame better.
STEP_EVIDENCE = 30.0
#: A stream needs its own spectrum if its Jakes error would be this share of the strongest one's.
RELEVANT = 0.2
#: Samples below which there is no spectrum to read, and the Jakes one stands in.
LEAST = 8
#: What a stream that shows only noise is taken to hold, of the power that the noise could hide, for
#: each visible stream but the first: the more there are, the likelier that others lie just below.
UNSEEN = 0.5


class Spectrum(NamedTuple):
    """Streams as sums of stationary parts, each sliding in frequency at its own rate."""

    correlation: Complex  #: [stream, part, lag]: E h[n + lag] conj(h[n]) now
    rates: Real  #: [part], cycles per sample squared
    noise: Real  #: [stream], the power of the white error that the source did not state
    caution: Real  #: [stream], a factor on the filter's own error covariance

    @classmethod
    def stationary(cls, correlation: np.ndarray, noise: Real) -> "Spectrum":
        return cls(correlation[:, None].astype(complex), np.zeros(1), noise, np.ones(len(noise)))


class Fit(NamedTuple):
    """What the filters were last started from."""

    taps: Past
    streams: Past
    own: Mask  #: [stream], those with a spectrum of their own
    filtered: Mask  #: [stream], those that are not predicted as zero
    errors: Real  #: [stream], the error power that the filters expect of the next frame


def jakes(doppler: float, lags: int) -> Real:
    """The autocorrelation for scatterers all around, with `doppler` in cycles per sample."""
    return j0(2 * np.pi * doppler * np.arange(lags))


def jakes_spectrum(past: Past, streams: Mask, lags: int) -> Spectrum:
    power = np.maximum(past.signal_power, past.hidden_power)
    if past.known.sum() >= LEAST_TO_UNMIX:
        seen, hidden = visible(past), past.hidden_power
        unseen = np.maximum(UNSEEN * (seen.sum() - 0.95) * hidden, power - 2 * hidden)
        power = np.where(seen, power, unseen)
    correlation = np.outer(power[streams], jakes(past.doppler, lags))
    return Spectrum.stationary(correlation, past.unstated_noise[streams])


def visible(past: Past) -> Mask:
    """The streams that stand clear of their noise, or else the strongest."""
    power = past.signal_power
    return (power > 4 * past.hidden_power) | (power == power.max())


def _jakes_error(past: Past) -> Real:
    """[stream]: roughly what a Jakes spectrum leaves of the next 8 samples, by a fitted rule."""
    clean = np.clip(1 - past.signal_power / past.power, 1e-9, 1)
    return past.signal_power * clean ** (0.018 / max(past.doppler, 0.018))


class SpectralPredictor(Predictor):
    """A predictor is this class and an estimate of each stream's spectrum."""

    def __init__(self, sampling: Sampling) -> None:
        super().__init__(sampling)
        self._window = max(WINDOW // sampling.terms, 2)
        self._short_window = max(SHORT_WINDOW // sampling.terms, 1)
        self._refresh = 1
        self._lags = (self._window + 1 + sampling.horizon) * sampling.terms + LONGEST_SPACING
        self._filters = _dsp.FilterBank(sampling.taps, sampling.terms)
        self._history = History(sampling)
        self.reset()

    @abstractmethod
    def spectrum(self, past: Past, streams: Mask, lags: int) -> Spectrum:
        """The chosen streams' spectrum, as so many lags of its autocorrelation."""

    def renewed(self, fit: Fit) -> None:
        """Hears of each new start of the filters."""

    def reset(self) -> None:
        self._history.keep(0)
        self._fitted_at: int | None = None
        self._broken = False
        self._steady = np.inf  # frames since a path appeared in a silent stream
        self._error = 0.0  # the strongest stream's expected error, over the channel's power

    def observe(
        self, samples: Complex, covariance: Complex | None = None, max_doppler: float | None = None
    ) -> None:
        history = self._history
        known = history.append(samples, covariance)
        self._steady += 1
        if self._fitted_at is not None:
            if not known:
                self._filters.skip()
            elif not self._continues():
                self._fitted_at = None
        # A young history changes quickly, so its spectrum is renewed more often.
        interval = min(history.count // 4, self._refresh, self._steady / 2)
        if self._fitted_at is None or history.count - self._fitted_at >= interval:
            self._fit(self.sampling.normalised(max_doppler))

    def catch_up(
        self, frames: Complex, covariance: Complex | None = None, max_doppler: float | None = None
    ) -> None:
        for samples in frames[-self._history.capacity :]:
            self._history.append(samples, covariance)
        self._error = 0.0
        self._fit(self.sampling.normalised(max_doppler))

    def predict(self, ahead: int = 1) -> Prediction:
        if self._fitted_at is None:
            return self.sampling.nothing_known()
        return Prediction(*self._filters.predict(ahead))

    def _continues(self) -> bool:
        """Filters the newest frame. After a gain step or a handover, mends the history."""
        history = self._history
        observed, predicted, cross, count = self._filters.observe(*history.latest(1)[:2])
        misfit = observed + predicted - 2 * cross.real
        gain = cross / predicted if predicted > 0 else 1
        left = observed - abs(gain) ** 2 * predicted  # what that gain does not explain
        stepped = misfit - left > STEP_EVIDENCE and abs(gain - 1) ** 2 > BREAK_SHARE
        if self._broken:  # the frame before this one had a part on each side of the break
            self._broken = False
        elif stepped and left < 3 * abs(gain) ** 2 * count:
            history.scale_older(gain)
            return False
        elif misfit > max(BREAK_MISFIT * count, BREAK_SHARE * observed):
            self._broken = True
        elif self._filters.stirring() > BREAK_MISFIT:
            self._steady = 0
            return False
        else:
            return misfit <= RENEW_MISFIT * count
        history.keep(1)
        self._error = 0.0
        return False

    def _fit(self, doppler: float | None) -> None:
        taps = self._history.past(doppler)
        if taps is None:
            self.reset()
            return
        mix, past = taps.unmixed()
        count, power, seen = past.known.sum(), past.signal_power, visible(past)
        filtered = seen | (count < LEAST_TO_UNMIX)
        relevant = _jakes_error(past) >= RELEVANT * self._error * past.power.sum()
        relevant |= power == power.max()
        own = seen & relevant & (count >= LEAST and not self._broken)
        gap = len(past.known) - past.end  # the windows reach back from before it
        windows = np.where(own, self._window, self._short_window)
        # A filter that reached back past a new path's onset would take the path for noise.
        windows = np.minimum(windows, max(self._steady, 1)).astype(int) + gap // self.sampling.terms
        windows[~filtered] = 0
        for streams, estimate in ((own, self.spectrum), (~own, jakes_spectrum)):
            if streams.any():
                correlation, rates, noise, caution = estimate(past, streams, self._lags + gap)
                caution = caution * (AFTER_BREAK if self._broken else 1)
                for row, stream in enumerate(np.flatnonzero(streams).tolist()):
                    model = correlation[row], rates, noise[row], caution[row]
                    frames = self._history.latest(windows[stream])
                    self._filters.restart(stream, mix[stream], *model, *frames)
        self._fitted_at = self._history.count
        errors = np.array([self._filters.error_power(stream) for stream in range(len(mix))])
        self._error = errors[np.argmax(power)] / past.power.sum()
        self.renewed(Fit(taps, past, own, filtered, errors))
        spacing = min(BASE_SPACING + SPACING * int(own.sum()), LONGEST_SPACING)
        self._refresh = max(spacing // self.sampling.terms, 1)
