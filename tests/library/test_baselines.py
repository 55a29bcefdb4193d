import numpy as np
import pytest
import scipy.linalg
from scipy.signal.windows import dpss

from otfspred.predictors import PREDICTORS, Sampling
from otfspred.predictors.fitted import tuned
from otfspred.predictors.sbl import evidence
from reference import decibels, gaussian

SAMPLING = Sampling(1, 8, 8.0)  # so that a Doppler in Hz is in cycles per sample
SHARP = {"cycles": 40, "spread": 0, "diffuse": 0}


@pytest.mark.parametrize(
    ("name", "settings"),
    [("burg", {"order": 0.25}), ("esprit", {"order": 0.35}), ("sbl", {"rounds": 14})],
)
def test_three_tones_are_continued_below_the_noise(name, settings, rng):
    tones = np.exp(2j * np.pi * np.outer(np.arange(328), [-0.171, 0.043, 0.058])) @ [1, 0.5j, 0.2]
    frames = tones.reshape(-1, 1, 8)
    predictor = PREDICTORS[name](SAMPLING, **SHARP, **settings)
    predictor.catch_up(frames[:-1] + 0.05 * gaussian(rng, 40, 1, 8), None, 0.2)
    assert decibels(predictor.predict().samples - frames[-1], frames[-1]) < -26


def test_the_evidence_equals_its_dense_form(rng):
    power, samples = rng.random(64) ** 4, gaussian(rng, 20)
    tones = np.exp(2j * np.pi * np.outer(np.arange(20), np.arange(64)) / 64)
    inverse = np.linalg.inv((tones * power) @ tones.conj().T + 0.1 * np.eye(20))
    fit, sparsity = evidence(power, 0.1, samples)
    np.testing.assert_allclose(fit, abs(tones.conj().T @ inverse @ samples) ** 2, rtol=1e-8)
    np.testing.assert_allclose(sparsity, np.diag(tones.conj().T @ inverse @ tones).real, rtol=1e-8)


def test_bem_extends_the_slepian_sequences_of_its_band(rng):
    band, noise, count = 0.102, 1e-4, 96
    rays = np.exp(2j * np.pi * np.outer(np.arange(512), rng.uniform(-0.1, 0.1, 400)))
    seen = rays @ gaussian(rng, 400) / 20 + 0.01 * gaussian(rng, 512)
    predictor = PREDICTORS["bem"](SAMPLING, **SHARP, depth=90)
    predictor.catch_up(seen.reshape(-1, 1, 8), noise * np.eye(8)[None], 0.1)

    sequences, concentration = dpss(count, count * band, 28, return_ratios=True)
    kernel = scipy.linalg.toeplitz(2 * band * np.sinc(2 * band * np.arange(count + 8)))
    extended = kernel[count:, :count] @ sequences.T / concentration
    shrunk = concentration / (concentration + 2 * band * noise / np.mean(abs(seen[-256:]) ** 2))
    expected = extended @ (shrunk * (sequences @ seen[-count:]))
    assert decibels(predictor.predict().samples[0] - expected, expected) < -20


def test_settings_come_from_the_nearest_tuned_speed():
    assert tuned("burg", "hst-sfn", 430) == tuned("burg", "hst-sfn", 500)
    assert tuned("burg", "hst-sfn", 500) != tuned("burg", "uma-nlos", 500)
    assert tuned("burg", "jakes", 500) == tuned("burg") == PREDICTORS["burg"](SAMPLING).settings
