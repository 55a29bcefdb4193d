"""What the GPT-2 reads: several spectra of a tap on one Doppler axis, and a descriptor."""

from typing import NamedTuple

import numpy as np
import scipy.fft

from ..arrays import Complex, Mask, Real
from .history import MEMORY, Past
from .spectral import jakes

#: Raised whenever the features change, since a model fits only those it was trained on.
FEATURE_SET = 1
BINS = 512
#: The axis reaches this many maximum Dopplers to either side, so a low tag is survivable.
MARGIN = 1.3
#: Periodogram lengths; the first is the reference that the network corrects.
PERIODOGRAMS = (128, 512, 256, 48)
#: Length and order of each autoregressive spectrum.
AUTOREGRESSIONS = ((512, 64), (192, 32))
SPECTRA = len(PERIODOGRAMS) + len(AUTOREGRESSIONS) + 2
DESCRIPTORS = 8
TRAINING_TAPS = 10

_FFT_SIZES = np.array([size << shift for shift in range(4) for size in (512, 640, 768, 896)])
_AXIS = np.arange(BINS) - BINS // 2


class Features(NamedTuple):
    spectra: Real  #: [tap, BINS, SPECTRA], logarithms, relative to the tap's power
    descriptor: Real  #: [tap, DESCRIPTORS]; the first is the log of the relative noise floor
    fft_size: int  #: a bin is 1 / fft_size cycles per sample wide


def _autoregressive(past: Past, taps: Mask, length: int, order: int, size: int) -> Real:
    fits = [past.burg(tap, length, order) for tap in np.flatnonzero(taps).tolist()]
    polynomials = np.array([fit[0] for fit in fits])
    # Damping widens each line to about a bin, so that none falls between two.
    polynomials *= (1 - 2 / size) ** np.arange(polynomials.shape[1])
    response = np.abs(scipy.fft.fft(polynomials, size)) ** 2
    return np.array([[fit[1]] for fit in fits]) / (response + 1e-30)


def _jakes_spectrum(doppler: float, size: int) -> Real:
    lags = size // 2
    return scipy.fft.hfft(jakes(doppler, lags) * (1 - np.arange(lags) / lags), size)


def extract(past: Past, taps: Mask) -> Features:
    """The features of the chosen taps."""
    wanted = BINS / (2 * MARGIN * past.doppler)
    size = int(_FFT_SIZES[max(int(np.searchsorted(_FFT_SIZES, wanted, "right")) - 1, 0)])
    power = past.power[taps, None]
    own = [past.periodogram(length, size, taps) for length in PERIODOGRAMS]
    own += [_autoregressive(past, taps, *fit, size) for fit in AUTOREGRESSIONS]
    # With fewer taps than in training, a noisy tap would pass for one that fills the band.
    noise = np.mean(past.usual_stated_noise + past.unstated_noise)
    empty_taps = max(TRAINING_TAPS - len(past.power), 0) * noise
    total = past.power.sum() + empty_taps
    pooled = (past.periodogram(256, size).sum(0) + empty_taps) / total
    shared = [pooled, _jakes_spectrum(past.doppler, size)]

    spectra = np.empty((len(power), BINS, SPECTRA), np.float32)
    for index, spectrum in enumerate([s / power for s in own] + shared):
        spectra[..., index] = spectrum[..., _AXIS]
    spectra = np.log(np.clip(spectra * np.float32(BINS / size), 1e-7, 1e5))

    values = (
        np.log(past.floor / past.power)[taps],
        np.log(past.usual_stated_noise / past.power + 1e-7)[taps] / 4 + 2,
        np.log(past.power / total)[taps] / 2 + 1,
        np.log(past.doppler) + 2,
        np.log(size / BINS),
        np.log(past.known.size / MEMORY) + 1,
        4 * (1 - past.known.mean()),
        4 * (1 - past.weight[taps][:, past.known].mean(1)),
    )
    descriptor = np.stack(np.broadcast_arrays(*values), axis=1).astype(np.float32)
    return Features(spectra, descriptor, size)


def to_autocorrelation(spectrum: Real, fft_size: int, lags: int) -> Complex:
    """[tap, lag] for spectra [tap, BINS] that are flat within each bin."""
    whole = np.zeros((len(spectrum), fft_size))
    whole[:, _AXIS] = spectrum
    lag = np.arange(lags)
    return scipy.fft.ifft(whole)[:, lag % fft_size] * (np.sinc(lag / fft_size) * fft_size / BINS)
