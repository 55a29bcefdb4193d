import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.special import j0

from otfspred import Frame, doppler_shift
from otfspred.channels import Link
from otfspred.predictors import PREDICTORS, Sampling, make_predictor, model_folder
from otfspred.scoring import next_frame_nmse
from reference import decibels, gaussian

FRAME = Frame()
SAMPLING = Sampling(10, 8, FRAME.period)
DOPPLER = doppler_shift(500, 3e9)


def frames_of(scenario, count, rng, index=0):
    h = Link(scenario, index).rays(FRAME).render(FRAME, 500, count)
    return h.reshape(count, 8, 10).transpose(0, 2, 1) + 0.003 * gaussian(rng, count, 10, 8)


def predictions(name, frames):
    predictor, results = make_predictor(name, SAMPLING), []
    for samples in frames:
        predictor.observe(samples, None, DOPPLER)
        results.append(predictor.predict().samples)
    return np.array(results)


def nmse(name, scenario, tag=DOPPLER):
    """Actual and predicted, in dB."""
    predictor, rng = make_predictor(name, SAMPLING), np.random.default_rng(0)
    links = [Link(scenario, index).rays(FRAME).render(FRAME, 500, 72) for index in range(8)]
    scores = [next_frame_nmse(predictor, h, 25, tag, rng) for h in links]
    return 10 * np.log10(np.mean(scores, axis=0))


def test_the_shipped_weights_beat_random_ones(tmp_path):
    import torch

    from otfspred.training import trainer
    from otfspred.training.network import SpectrumNetwork

    torch.manual_seed(0)
    trainer.export(SpectrumNetwork(), tmp_path, {})
    for scenario in ("uma-nlos", "rma-los"):
        assert nmse("gpt2", scenario)[0] < nmse(tmp_path, scenario)[0] - 1


@pytest.mark.parametrize("scenario", ["uma-nlos", "rma-los"])
def test_gpt2_beats_the_classical_predictors_and_knows_its_error(scenario):
    actual, predicted = nmse("gpt2", scenario)
    assert actual < min(nmse(name, scenario)[0] for name in ("hold", "wiener", "burg"))
    assert predicted == pytest.approx(actual, abs=2)
    assert nmse("gpt2", scenario, tag=None)[0] == pytest.approx(actual, abs=0.5)


def test_wiener_reaches_theory_on_jakes_fading():
    full = toeplitz(j0(2 * np.pi * DOPPLER * FRAME.period / 8 * np.arange(168)))
    error = 0
    for power in 0.5 ** np.arange(4) / 1.875:
        among = power * full[:160, :160] + 10**-2.5 / 10 * np.eye(160)
        explained = full[160:, :160] @ np.linalg.solve(among, full[:160, 160:])
        error += power - power**2 * np.trace(explained) / 8
    assert nmse("wiener", "jakes")[0] == pytest.approx(10 * np.log10(error), abs=0.6)


@pytest.mark.parametrize("name", PREDICTORS)
@pytest.mark.parametrize("scale", [1e-6, 1e4])
def test_scale_does_not_matter(name, scale, rng):
    frames = frames_of("uma-los", 24, rng)
    plain = predictions(name, frames)
    assert decibels(predictions(name, scale * frames) / scale - plain, plain) < -60


@pytest.mark.parametrize("name", PREDICTORS)
def test_gaps_short_and_long_are_survived(name, rng):
    frames = frames_of("hst-sfn", 130, rng)
    seen = frames.copy()
    seen[:2], seen[20], seen[22, 3, 1], seen[30:110] = 0, np.inf, np.nan, 0
    results = predictions(name, seen)
    assert np.isfinite(results).all()
    assert not results[:2].any() and not results[100:110].any()
    assert results[-1].any()
    if name in ("gpt2", "burg"):
        for part in (slice(20, 29), slice(122, 129)):
            assert decibels(results[part] - frames[1:][part], frames[1:][part]) < -12


@pytest.mark.parametrize("gain", [0.01, 0.5j, 3, 1000])
def test_a_gain_step_costs_nothing_afterwards(gain, rng):
    frames = frames_of("rma-los", 50, rng)
    stepped = frames * np.where(np.arange(50) < 40, 1, gain)[:, None, None]
    errors = [
        decibels(predictions("gpt2", seen)[40:-1] - seen[41:], seen[41:])
        for seen in (frames, stepped)
    ]
    assert errors[1] < errors[0] + 1


@pytest.mark.parametrize(("taps", "terms", "cycles"), [(1, 1, 0.2), (3, 5, 1.0), (40, 16, 3.0)])
def test_the_shipped_model_fits_other_frames(taps, terms, cycles, rng):
    times = np.arange(200 * terms).reshape(200, 1, terms) / terms
    frames = gaussian(rng, taps, 1) * np.exp(2j * np.pi * 0.8 * cycles * times)
    predictor = make_predictor("gpt2", Sampling(taps, terms, 1e-2, horizon=2))
    for samples in frames[:-2]:
        predictor.observe(samples + 0.03 * gaussian(rng, taps, terms), None, cycles / 1e-2)
    assert decibels(predictor.predict(2).samples - frames[-1], frames[-1]) < -20


def test_a_lone_noisy_tap_is_not_taken_for_wideband_fading(rng):
    tone = np.exp(2j * np.pi * 0.16 * np.arange(480)).reshape(60, 1, 8)
    predictor = make_predictor("gpt2", Sampling(1, 8, 8.0))
    predictor.catch_up(tone[:-1] + 0.14 * gaussian(rng, 59, 1, 8), None, 0.2)
    samples, covariance = predictor.predict()
    assert decibels(samples - tone[-1], tone[-1]) < -20
    assert np.trace(covariance[0]).real / 8 < 0.02


def cut(path):
    path.write_bytes(path.read_bytes()[:100])


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "nor a model folder"),
        (lambda folder: (folder / "model.onnx").unlink(), "missing its file.*model.onnx"),
        (lambda folder: cut(folder / "model.onnx"), "model.onnx is cut short"),
        (lambda folder: cut(folder / "config.json"), "config.json is cut short"),
        (lambda folder: edit(folder / "config.json", 'set": 1', 'set": 9'), "made for"),
    ],
)
def test_a_bad_model_is_refused_at_construction(damage, message, tmp_path):
    damage(folder := shutil.copytree(model_folder.SHIPPED, tmp_path / "model"))
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        make_predictor(folder, SAMPLING)


def test_the_default_link_needs_neither_torch_nor_sionna():
    script = """
import sys
sys.modules.update(dict.fromkeys(["torch", "sionna", "transformers"]))
from otfspred_tools.link_run import *
print(run_link(Run(Setup(Frame()), Link(), 10)).errors.sum() / (10 * Frame().bits))
"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) < 0.01
