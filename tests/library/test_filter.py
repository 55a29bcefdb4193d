import numpy as np
import pytest
import scipy.linalg
import scipy.signal

from otfspred import _dsp
from reference import gaussian


@pytest.mark.parametrize("terms", [1, 6, 8, 10])
def test_the_filter_equals_dense_conditioning(terms, rng):
    known = np.array([1, 1, 0, 1, 0, 0, 1], bool)
    lags = np.arange(10 * terms)
    correlation = np.exp(2j * np.pi * np.outer(lags, rng.uniform(-0.3, 0.3, 9))).mean(1)
    samples = gaussian(rng, 7, terms)
    roots = gaussian(rng, 7, terms, terms) * rng.uniform(0.01, 1, (7, 1, 1))
    errors = roots @ roots.conj().transpose(0, 2, 1)

    bank = _dsp.FilterBank(1, terms)
    bank.restart(0, correlation, 0.01, samples[:5], errors[:5], known[:5])
    bank.skip()
    bank.observe(samples[6:], errors[6:])
    mean, covariance = bank.predict(3)

    full = scipy.linalg.toeplitz(correlation)
    seen, wanted = np.flatnonzero(np.repeat(known, terms)), lags[-terms:]
    noise = scipy.linalg.block_diag(*errors[known]) + 0.01 * np.eye(len(seen))
    across = full[np.ix_(wanted, seen)]
    weights = across @ np.linalg.inv(full[np.ix_(seen, seen)] + noise)
    np.testing.assert_allclose(mean[0], weights @ samples[known].ravel(), atol=1e-9)
    expected = full[np.ix_(wanted, wanted)] - weights @ across.conj().T
    np.testing.assert_allclose(covariance[0], expected, atol=1e-9)


def test_burg_finds_an_autoregression_through_gaps(rng):
    truth = np.poly([0.9 * np.exp(0.5j), 0.8 * np.exp(-1.3j)])
    x = scipy.signal.lfilter([1], truth, gaussian(rng, 40_000))
    weights = 1.0 * (np.arange(len(x)) % 50 < 40)
    polynomial, innovation, correlation = _dsp.burg(x * weights, weights, 2, 12)
    np.testing.assert_allclose(polynomial, truth, atol=0.02)
    assert innovation == pytest.approx(1, rel=0.05)
    measured = [np.vdot(x[: len(x) - k], x[k:]) / len(x) for k in range(12)]
    np.testing.assert_allclose(correlation, measured, atol=0.05 * measured[0].real)
