"""Trains the paper's network or a rival on the NMSE, and writes its model folder."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch

from ..predictors import model_folder
from ..training.loop import Run, computing, digest, load_trained, trained_state
from .card import card
from .design import Recipe
from .network import Regressor
from .samples import Samples, estimated

#: Points of a learning curve.
REVIEWS = 8


class Batch(NamedTuple):
    history: torch.Tensor
    descriptor: torch.Tensor
    future: torch.Tensor

    @classmethod
    def of(cls, samples: Samples, recipe: Recipe, rng: np.random.Generator) -> "Batch":
        """At unit power, with new noise, and a new phase that is common to a sample's taps."""
        design, count, terms = recipe.design, len(samples), samples.frames.shape[3]
        history, future = np.split(samples.frames, [design.history], 1)
        power = np.sum(np.abs(history).astype(float) ** 2, (1, 2, 3)) / (design.history * terms)
        gain = (np.exp(2j * np.pi * rng.random(count)) / np.sqrt(power))[:, None, None, None]
        snr = rng.uniform(*recipe.snrs, count)
        arrays = (
            estimated(gain * history, snr, rng),
            design.describe(samples.max_doppler, samples.frame_period / terms, snr),
            gain * future[:, : design.future],
        )
        return cls(*map(torch.from_numpy, arrays))

    def nmse(self, network: Regressor, rows: slice = slice(None)) -> torch.Tensor:
        """[sample]"""
        history, descriptor, future = (part[rows].to(network.position.device) for part in self)
        error, truth = (
            torch.view_as_real(frames).square().flatten(1).sum(1)
            for frames in (network(history, descriptor) - future, future)
        )
        return error / truth


@torch.no_grad()
def _mean_nmse(network: Regressor, batch: Batch) -> float:
    starts = range(0, len(batch.history), 64)
    return torch.cat([batch.nmse(network, slice(at, at + 64)) for at in starts]).mean().item()


def train(
    recipe: Recipe,
    training: Samples,
    validation: Samples,
    folder: Path,
    origin: str | None = None,
    threads: int = 1,
    progress: Callable[[int, float], object] = lambda step, loss: None,
    start: Path | None = None,
) -> Run:
    """Goes on from the checkpoint in `folder` until the run is closed.

    The model in the folder `start` gives the first weights, and must be of the recipe's design.
    """
    count, _, taps, terms = training.frames.shape
    if count < recipe.batch or not len(validation):
        raise ValueError(
            f"training needs {recipe.batch} samples of {training.frames.shape[1]} whole frames, "
            f"and one more to validate on, but has {count} and {len(validation)}"
        )
    in_epoch, steps = count // recipe.batch, recipe.steps(count)
    reviews = {round(steps * (point + 1) / REVIEWS) for point in range(REVIEWS)}
    data = {"origin": origin, "samples": count, "sha256": digest(training.frames)}
    about = {**asdict(recipe), "taps": taps, "terms": terms, "data": data}
    about["start"] = start and model_folder.digest(start)
    with computing(threads) as device:
        torch.manual_seed(recipe.seed)
        network = Regressor(recipe.design, taps, terms)
        rng = np.random.default_rng(recipe.seed)
        if start:
            weights = model_folder.read(start, model_folder.WEIGHTS)[1]
            load_trained(network, safetensors.torch.load(weights))
        else:
            network.normalise.fit(*Batch.of(training, recipe, rng)[:2])
        held_out = Batch.of(validation, recipe, rng)
        run = Run(network.to(device), folder, json.dumps(about))

        def loss_at(step: int) -> torch.Tensor:
            epoch, position = divmod(step, in_epoch)
            order = np.random.default_rng([recipe.seed, 1, epoch]).permutation(count)
            chosen = training[order[position * recipe.batch :][: recipe.batch]]
            rng = np.random.default_rng([recipe.seed, 2, step])
            return Batch.of(chosen, recipe, rng).nmse(network).mean()

        for loss in run.descend(loss_at, steps, recipe.learning_rate):
            if run.step in reviews:
                run.log.append([run.step / in_epoch, _mean_nmse(network, held_out)])
            progress(run.step, loss)
        config = {
            model_folder.REGRESSOR: about,
            "parameters": [
                sum(p.numel() for p in network.parameters() if p.requires_grad == trained)
                for trained in (True, False)
            ],
            "frozen_sha256": network.frozen_digest(),
            "compute": run.compute(),
            "validation": run.log,
        }
    weights = safetensors.torch.save(trained_state(network))
    model_folder.write(folder, config, {model_folder.WEIGHTS: weights}, card(config))
    return run
