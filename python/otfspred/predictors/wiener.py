"""The Wiener predictor for a Jakes spectrum."""

import numpy as np

from ..arrays import Complex, Mask, Real
from .history import Past
from .spectral import SpectralPredictor, jakes


class Wiener(SpectralPredictor):
    def autocorrelation(self, past: Past, taps: Mask, lags: int) -> tuple[Complex, Real]:
        correlation = np.outer(past.signal_power[taps], jakes(past.doppler, lags))
        return correlation.astype(complex), past.unstated_noise[taps]
