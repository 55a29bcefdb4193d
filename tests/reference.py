"""Textbook forms, written apart from the product, for tests to compare against."""

import numpy as np
from scipy.special import erfc


def gaussian(rng, *shape):
    return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)) / np.sqrt(2)


def decibels(error, truth):
    return 10 * np.log10(np.sum(np.abs(error) ** 2) / np.sum(np.abs(truth) ** 2))


def qam(bits, order):
    """TS 38.211 section 5.1."""
    s = 1 - 2.0 * np.reshape(bits, (-1, order)).T
    if order == 2:
        return (s[0] + 1j * s[1]) / np.sqrt(2)
    if order == 4:
        return (s[0] * (2 - s[2]) + 1j * s[1] * (2 - s[3])) / np.sqrt(10)
    return (s[0] * (4 - s[2] * (2 - s[4])) + 1j * s[1] * (4 - s[3] * (2 - s[5]))) / np.sqrt(42)


def qam_ber(order, snr):
    """Gray QAM in AWGN at a linear symbol SNR (Cho and Yoon, 2002)."""
    weights = {2: [1], 4: [3, 2, -1], 6: [7, 6, -1, 0, 1, 0, -1]}[order]
    distance = np.sqrt(1.5 * snr / (2**order - 1))
    terms = [w * erfc((2 * i + 1) * distance) / 2 for i, w in enumerate(weights)]
    return sum(terms) / {2: 1, 4: 4, 6: 12}[order]


def data_gain(frame, pilot=True):
    return np.sqrt(frame.grid_size * (1 - pilot * frame.pilot_energy) / frame.symbols)


def dd_grid(frame, symbols, pilot=True):
    grid = np.zeros((frame.delay_bins, frame.doppler_bins), complex)
    grid[: frame.data_rows] = data_gain(frame, pilot) * symbols.reshape(frame.data_rows, -1)
    grid[frame.delay_bins - frame.delay_taps, frame.doppler_bins // 2] = pilot * np.sqrt(
        frame.pilot_energy * frame.grid_size
    )
    return grid


def modulate(grid):
    """The inverse discrete Zak transform."""
    return np.fft.ifft(grid, axis=1, norm="ortho").T.ravel()


def csi_item(gain_at, terms):
    """The manual's formula, for gain_at(time in frame periods) -> [tap, time]."""
    times = (np.arange(terms) + 0.5) / terms
    waves = np.exp(-2j * np.pi * np.outer(times, np.arange(terms) - terms // 2))
    return (gain_at(times) @ waves / terms).ravel()
