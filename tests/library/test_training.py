import numpy as np
import pytest
import torch

from otfspred import _dsp
from otfspred.predictors import features, model_folder
from otfspred.predictors.gpt2 import ExportedNetwork
from otfspred.training import dataset, examples, loss, trainer
from reference import gaussian


@pytest.fixture(scope="module")
def data():
    return dataset.generate(32, seed=5, scenarios=("rma-los", "hst-sfn"))


def test_the_shipped_export_equals_the_trained_gpt2(data, rng):
    from transformers import GPT2Model

    network = trainer.load(model_folder.SHIPPED)
    assert isinstance(network.gpt2, GPT2Model)
    batch = examples.draw_batch(data, 7, rng)
    with torch.no_grad():
        trained = network(torch.tensor(batch.spectra), torch.tensor(batch.descriptor))
    exported = ExportedNetwork(model_folder.SHIPPED)(batch.spectra, batch.descriptor)
    for ours, theirs in zip(exported, trained, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=2e-3)


def test_the_filter_in_the_loss_equals_the_streaming_one(rng):
    spectrum, observed = rng.random((1, features.BINS)) ** 8, gaussian(rng, 1, 128)
    noise = 10 ** rng.uniform(-3, 0, (1, 128))
    correlation = loss.autocorrelation(torch.tensor(spectrum), torch.tensor([896]), 160)
    mean, variance, covariance = loss.wiener(correlation, *map(torch.tensor, (observed, noise)))

    bank = _dsp.FilterBank(1, 8)
    errors = noise.reshape(16, 8, 1) * np.eye(8)
    streamed = features.to_autocorrelation(spectrum, 896, 160)[0]
    bank.restart(0, streamed, 0, observed.reshape(16, 8), errors, np.ones(16, bool))
    means, covariances = map(np.concatenate, zip(*map(bank.predict, (1, 2, 3, 4)), strict=True))
    np.testing.assert_allclose(mean[0], means.ravel(), atol=1e-8)
    np.testing.assert_allclose(variance[0], np.einsum("fii->fi", covariances).ravel(), atol=1e-8)
    np.testing.assert_allclose(covariance[0], covariances[0], atol=1e-8)


def test_the_filters_gradient_equals_finite_differences(rng):
    observed = torch.tensor(gaussian(rng, 1, 16))

    def results(spectrum, noise):
        return loss.wiener(loss.autocorrelation(spectrum, torch.tensor([640]), 48), observed, noise)

    inputs = [torch.tensor(0.1 + rng.random((1, n)), requires_grad=True) for n in (512, 16)]
    assert torch.autograd.gradcheck(results, inputs, fast_mode=True)


def test_training_learns_and_resumes_exactly(data, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_STEPS", 10)
    recipe = trainer.Recipe(steps=30, batch=8, layers=1, width=16)
    losses = {}
    trainer.train(data, tmp_path / "whole", recipe, progress=losses.__setitem__)

    def interrupt(step, _):
        if step == 25:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trainer.train(data, tmp_path / "cut", recipe, progress=interrupt)
    with pytest.raises(ValueError, match="other data or settings"):
        trainer.train(data, tmp_path / "cut", trainer.Recipe(steps=31))
    resumed = {}
    trainer.train(data, tmp_path / "cut", recipe, progress=resumed.__setitem__)
    assert resumed == {step: losses[step] for step in range(21, 31)}

    batch = examples.draw_batch(data, 64, np.random.default_rng(99))
    network = trainer.load(tmp_path / "cut")
    after = loss.prediction_loss(network, batch, torch.device("cpu"))
    network.silence_heads()
    assert after < loss.prediction_loss(network, batch, torch.device("cpu")) - 0.1
