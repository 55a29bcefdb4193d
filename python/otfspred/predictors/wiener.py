"""The Wiener predictor for a Jakes spectrum."""

from ..arrays import Mask
from .past import Past
from .spectral import SpectralPredictor, Spectrum, jakes_spectrum


class Wiener(SpectralPredictor):
    def spectrum(self, past: Past, streams: Mask, lags: int) -> Spectrum:
        return jakes_spectrum(past, streams, lags)
