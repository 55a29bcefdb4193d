"""The Wiener predictor for a Jakes spectrum."""

from ..arrays import Complex, Mask, Real
from .history import Past
from .spectral import SpectralPredictor, jakes_model


class Wiener(SpectralPredictor):
    def autocorrelation(self, past: Past, taps: Mask, lags: int) -> tuple[Complex, Real]:
        correlation, noise = jakes_model(past, lags)
        return correlation[taps], noise[taps]
