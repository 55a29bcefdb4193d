"""Subcarriers as delay taps, which is what predictors take, and back again."""

from dataclasses import replace

import numpy as np

from ..arrays import Complex, Real, energies
from .files import ChannelFile

#: Subcarriers that are predicted together. More take longer for each, and gain little.
BAND = 64


def _bands(count: int) -> np.ndarray:
    """[band, subcarrier]. All are of one width, so they may overlap a little."""
    bands = -(-count // BAND)
    width = -(-count // bands)
    return np.linspace(0, count - width, bands).round().astype(int)[:, None] + np.arange(width)


def as_taps(data: ChannelFile) -> ChannelFile:
    """Each band of subcarriers as a further antenna, by a unitary transform."""
    if data.domain != "subcarrier":
        return data
    links, samples, count = data.h.shape
    bands = _bands(count)
    whole = energies(data.h.reshape(-1, count))[1].reshape(links, samples, 1)
    taps = np.fft.ifft(np.where(whole, data.h, 0)[..., bands], norm="ortho").swapaxes(1, 2)
    return replace(
        data.take(np.repeat(np.arange(links), len(bands)), slice(0)),
        h=taps.reshape(-1, samples, bands.shape[1]).astype(data.h.dtype, copy=False),
        antennas=data.antennas * len(bands),
        domain="tap",
        spacing=None,
    )


def as_subcarriers(taps: Complex, variance: Real, count: int) -> tuple[Complex, Real]:
    """Undoes `as_taps`, for gains and the variances of their independent errors."""
    bands, (_, steps, _) = _bands(count), taps.shape
    gains, spread = np.fft.fft(taps, norm="ortho"), variance.mean(2, keepdims=True)
    h = np.empty((len(taps) // len(bands), steps, count), taps.dtype)
    variance = np.empty(h.shape, variance.dtype)
    for whole, by_band in ((h, gains), (variance, spread)):
        whole[..., bands] = by_band.reshape(len(h), len(bands), steps, -1).swapaxes(1, 2)
    return h, variance
