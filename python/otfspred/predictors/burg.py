"""The Wiener predictor for an autoregressive spectrum, fitted by Burg's method."""

import numpy as np
import scipy.fft

from .. import _dsp
from ..arrays import Complex
from .fitted import FittedPredictor, Stream


class Burg(FittedPredictor):
    """Its `order` is a share of the history's samples."""

    name, least_known = "burg", 0.0

    def autocorrelation(self, stream: Stream) -> Complex:
        order = max(round(self.settings["order"] * np.count_nonzero(stream.weight)), 2)
        polynomial, innovation = _dsp.burg(stream.samples, stream.weight, order)
        size, inside = stream.grid(24)
        # Damping widens each line to about a bin, so that none falls between two.
        response = scipy.fft.fft(polynomial * (1 - 2 / size) ** np.arange(order + 1), size)
        power = innovation / (np.abs(response) ** 2 + 1e-30)
        return stream.correlation(inside * np.maximum(power - stream.noise, 0.1 * power))
