"""The Wiener predictor for an autoregressive spectrum, fitted by Burg's method."""

import numpy as np

from ..arrays import Complex, Mask, Real
from .history import MEMORY, Past
from .wiener import Wiener


class Burg(Wiener):
    # Tuned on validation links: benchmarks/tune_baselines.py.
    #: The history, in cycles of the maximum Doppler: the geometry drifts with distance.
    cycles = 28
    samples_per_order = 6
    #: Samples below which the Jakes spectrum predicts better than a fitted one.
    least = 64

    def autocorrelation(self, past: Past, taps: Mask, lags: int) -> tuple[Complex, Real]:
        known = int(np.sum(past.known[1:] & past.known[:-1]))  # lone samples fit nothing
        if known < self.least:
            return super().autocorrelation(past, taps, lags)
        length = int(np.clip(self.cycles / past.doppler, 128, MEMORY))
        order = min(length, known) // self.samples_per_order
        chosen = np.flatnonzero(taps).tolist()
        fits = [past.burg(tap, length, order, lags)[2][:lags] for tap in chosen]
        # The fit takes in the usual noise, so none is added.
        return np.array(fits), 1e-7 * past.power[taps]
