"""The Wiener predictor for an autoregressive spectrum, fitted by Burg's method."""

import numpy as np

from ..arrays import Complex, Mask, Real
from .history import Past
from .wiener import Wiener


class Burg(Wiener):
    # Tuned on validation links: benchmarks/tune_baselines.py.
    order = 32
    length = 192
    #: Samples below which the Jakes spectrum predicts better than a fitted one.
    least = 64

    def autocorrelation(self, past: Past, taps: Mask, lags: int) -> tuple[Complex, Real]:
        known = int(np.sum(past.known[1:] & past.known[:-1]))  # lone samples fit nothing
        if known < self.least:
            return super().autocorrelation(past, taps, lags)
        order = min(self.order, known // 5)
        chosen = np.flatnonzero(taps).tolist()
        fits = [past.burg(tap, self.length, order, lags)[2][:lags] for tap in chosen]
        # The fit takes in the usual noise, so none is added.
        return np.array(fits), 1e-7 * past.power[taps]
