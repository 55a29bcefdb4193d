import numpy as np
import pytest
import scipy.linalg
import scipy.signal

from otfspred import _dsp
from otfspred.predictors.zoom import Zoom
from reference import gaussian


@pytest.mark.parametrize("terms", [1, 6, 8, 10])
def test_the_filter_equals_dense_conditioning(terms, rng):
    """Two streams, each a sum of drifting tones, seen through a mix of two taps."""
    known, time = np.array([1, 1, 0, 1, 0, 0, 1], bool), np.arange(10 * terms)
    frequencies, rates = rng.uniform(-0.3, 0.3, (2, 3, 4, 1)), np.array([0, -2e-3, 1e-3])
    tones = np.exp(2j * np.pi * frequencies * time)  # [stream, part, tone, time]
    mix = np.linalg.qr(gaussian(rng, 2, 2))[0]
    samples = gaussian(rng, 7, 2, terms)
    roots = gaussian(rng, 7, 2, terms, terms) * rng.uniform(0.5, 2, (7, 2, 1, 1))
    errors = roots @ roots.conj().swapaxes(2, 3)

    bank = _dsp.FilterBank(2, terms)
    for stream in range(2):
        model = tones[stream].sum(1), rates, 0.5, 1.5
        bank.restart(stream, mix[stream], *model, samples[:5], errors[:5], known[:5])
    bank.skip()
    bank.observe(samples[6], errors[6])
    mean, covariance = bank.predict(3)

    seen, wanted = np.flatnonzero(np.repeat(known, terms)), time[-terms:]
    chirps = np.exp(1j * np.pi * rates[:, None, None] * (time - 5 * terms) ** 2)
    for row, rays in zip(mix, (tones * chirps).reshape(2, 12, -1), strict=True):
        full = rays.T @ rays.conj()
        noise = scipy.linalg.block_diag(*np.einsum("l,flij->fij", abs(row) ** 2, errors[known]))
        across = full[np.ix_(wanted, seen)]
        weights = across @ np.linalg.inv(full[np.ix_(seen, seen)] + noise + 0.5 * np.eye(len(seen)))
        np.testing.assert_allclose(row @ mean, weights @ (row @ samples[known]).ravel(), atol=1e-9)
        left = full[np.ix_(wanted, wanted)] - weights @ across.conj().T
        covariance -= 1.5 * abs(row[:, None, None]) ** 2 * left
    np.testing.assert_allclose(covariance, 0, atol=1e-9)


def test_zoom_equals_the_direct_sum(rng):
    zoom, x, y = Zoom(0.0037, 50, 31, -3.5, 2.25), gaussian(rng, 2, 50), gaussian(rng, 2, 31)
    matrix = np.exp(-2j * np.pi * 0.0037 * np.outer(np.arange(50) - 3.5, np.arange(31) + 2.25))
    np.testing.assert_allclose(zoom(x), x @ matrix, atol=1e-10)
    np.testing.assert_allclose(zoom.power(x), abs(x @ matrix) ** 2, atol=1e-9)
    np.testing.assert_allclose(zoom.adjoint(y), y @ matrix.conj().T, atol=1e-10)


def test_unmixing_parts_sources_of_equal_power_by_their_bands(rng):
    """Their covariance is the identity, so no eigenvectors could."""
    sources = np.zeros((6, 240), complex)
    for index in range(3):
        sources[index, 80 * index : 80 * index + 80] = 30 * gaussian(rng, 80)
    mixing = np.linalg.qr(gaussian(rng, 6, 6))[0]
    mix = _dsp.unmix(mixing @ sources + gaussian(rng, 6, 240), 1)
    np.testing.assert_allclose(mix @ mix.conj().T, np.eye(6), atol=1e-12)
    assert abs(mix @ mixing)[:, :3].max(0).min() > 0.995
    assert abs(_dsp.unmix(sources + gaussian(rng, 6, 240), 1))[:, :3].max(0).min() > 0.9999


def test_burg_finds_an_autoregression_through_gaps(rng):
    truth = np.poly([0.9 * np.exp(0.5j), 0.8 * np.exp(-1.3j)])
    x = scipy.signal.lfilter([1], truth, gaussian(rng, 40_000))
    weights = 1.0 * (np.arange(len(x)) % 50 < 40)
    polynomial, innovation = _dsp.burg(x * weights, weights, 2)
    np.testing.assert_allclose(polynomial, truth, atol=0.02)
    assert innovation == pytest.approx(1, rel=0.05)
