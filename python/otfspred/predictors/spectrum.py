"""A stream's Doppler spectrum as the filter takes it, and the one that needs no fit."""

from typing import NamedTuple

import numpy as np
from scipy.special import j0

from .._dsp import Past
from ..arrays import Complex, Mask, Real


class Spectrum(NamedTuple):
    """Streams as sums of stationary parts, each sliding in frequency at its own rate."""

    correlation: Complex  #: [stream, part, lag]: E h[n + lag] conj(h[n]) now
    rates: Real  #: [part], cycles per sample squared
    noise: Real  #: [stream], the power of the white error that the source did not state
    caution: Real  #: [stream], a factor on the filter's own error covariance

    @classmethod
    def stationary(cls, correlation: np.ndarray, noise: Real) -> "Spectrum":
        return cls(correlation[:, None].astype(complex), np.zeros(1), noise, np.ones(len(noise)))


def jakes(doppler: float, lags: int) -> Real:
    """The autocorrelation for scatterers all around, with `doppler` in cycles per sample."""
    return j0(2 * np.pi * doppler * np.arange(lags))


def jakes_spectrum(past: Past, streams: Mask, lags: int) -> Spectrum:
    correlation = past.likely_power[streams, None] * jakes(past.doppler, lags)
    return Spectrum.stationary(correlation, past.unstated_noise[streams])
