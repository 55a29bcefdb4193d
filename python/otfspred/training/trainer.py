"""The training loop, and the model folder that it leaves."""

import hashlib
import json
import logging
import math
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from threadpoolctl import threadpool_limits

from ..channels import ChannelFile
from ..predictors import features, model_folder
from ..predictors.calibration import Calibration
from ..storage import replacing
from .calibrate import calibrate
from .card import card
from .examples import draw_batch
from .loss import prediction_loss
from .network import Architecture, SpectrumNetwork
from .optimizer import Optimizer

CHECKPOINT = "checkpoint.safetensors"
CHECKPOINT_STEPS = 200
#: Keeps the calibration to about a tenth of the training's time.
STEPS_PER_CALIBRATION_LINK = 7


@dataclass(frozen=True)
class Recipe:
    """The settings of a training run. The defaults made the shipped model."""

    steps: int = 24000
    batch: int = 32
    learning_rate: float = 2.5e-3
    seed: int = 1
    network: Architecture = field(default_factory=Architecture)


def export(network: SpectrumNetwork, folder: Path) -> dict[str, bytes]:
    """Writes a model folder that is not calibrated, and returns its files."""
    network = network.cpu().eval()
    shapes = (features.SPECTRA, features.BINS), (features.DESCRIPTOR_SIZE,), ()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network,
            tuple(torch.ones(2, *shape) for shape in shapes),
            input_names=features.Features._fields,
            output_names=["spectrum", "noise", "caution"],
            dynamic_shapes=[{0: "streams"}] * len(shapes),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    exported = program.model_proto
    # The exporter notes each node's source file, which means nothing on another machine.
    for node in exported.graph.node:
        del node.metadata_props[:]
    files = {
        model_folder.WEIGHTS: safetensors.torch.save(network.state_dict()),
        model_folder.EXPORT: exported.SerializeToString(),
        model_folder.CALIBRATION: Calibration().as_bytes(),
    }
    model_folder.write(folder, {"network": asdict(network.architecture)}, files)
    return files


def finish(
    network: SpectrumNetwork, data: ChannelFile, folder: Path, training: dict[str, Any]
) -> None:
    """Calibrates a trained network, and writes its model folder."""
    links = training["steps"] // STEPS_PER_CALIBRATION_LINK + 1
    with tempfile.TemporaryDirectory() as draft:
        files = export(network, Path(draft))
        calibration = calibrate(data, Path(draft), links, training["seed"])
    files[model_folder.CALIBRATION] = calibration.as_bytes()
    config = {"network": asdict(network.architecture), "training": training}
    model_folder.write(folder, config, files)
    parameters = sum(tensor.numel() for tensor in network.parameters())
    with replacing(folder / model_folder.CARD) as stream:
        stream.write(card(network.architecture, parameters, training).encode())


def load(folder: Path) -> SpectrumNetwork:
    config, weights = model_folder.read(folder, model_folder.WEIGHTS)
    network = SpectrumNetwork(Architecture(**config["network"]))
    network.load_state_dict(safetensors.torch.load(weights))
    return network.eval()


@dataclass
class _Run:
    """What an interrupted run needs to go on exactly as it would have."""

    network: SpectrumNetwork
    optimizer: Optimizer
    identity: str
    step: int = 0
    seconds: float = 0

    def save(self, path: Path) -> None:
        tensors = {f"network/{key}": value for key, value in self.network.state_dict().items()}
        for index, state in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{key}": value for key, value in state.items()}
        with replacing(path) as stream:
            notes = {
                "identity": self.identity,
                "step": str(self.step),
                "seconds": str(self.seconds),
            }
            stream.write(safetensors.torch.save(tensors, notes))

    def resume(self, path: Path) -> None:
        groups: dict[str, dict[str, torch.Tensor]] = {}
        with safetensors.safe_open(path, "pt") as file:
            notes = file.metadata()
            for name in file.keys():  # noqa: SIM118 - not a mapping
                group, key = name.split("/")
                groups.setdefault(group, {})[key] = file.get_tensor(name)
        if notes["identity"] != self.identity:
            raise ValueError(f"{path} belongs to other data or settings: delete it, or use them")
        self.network.load_state_dict(groups.pop("network"))
        state = {int(index): values for index, values in groups.items()}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": state})
        self.step, self.seconds = int(notes["step"]), float(notes["seconds"])


def _learning_rate(recipe: Recipe, step: int) -> float:
    warm_up = min((step + 1) / (0.02 * recipe.steps), 1)
    return recipe.learning_rate * warm_up * (1 + math.cos(math.pi * step / recipe.steps)) / 2


def train(
    data: ChannelFile,
    folder: Path,
    recipe: Recipe,
    threads: int = 1,
    progress: Callable[[int, float], object] = lambda step, loss: None,
) -> None:
    """Trains a network into `folder`, going on from the checkpoint there if a run was cut off."""
    with threadpool_limits(threads):
        torch.set_num_threads(threads)
        _train(data, folder, recipe, progress)


def _train(
    data: ChannelFile, folder: Path, recipe: Recipe, progress: Callable[[int, float], object]
) -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(recipe.seed)
    network = SpectrumNetwork(recipe.network).to(device)
    network.silence_heads()
    optimizer = Optimizer(network)
    digest = hashlib.sha256(np.ascontiguousarray(data.h).data).hexdigest()
    source = {"origin": data.origin, "shape": data.h.shape, "sha256": digest}
    training = {**asdict(recipe), "data": source}
    run = _Run(network, optimizer, json.dumps(training))
    if (checkpoint := folder / CHECKPOINT).exists():
        run.resume(checkpoint)

    started = time.monotonic() - run.seconds
    while run.step < recipe.steps:
        batch = draw_batch(data, recipe.batch, np.random.default_rng([recipe.seed, run.step]))
        loss = prediction_loss(network, batch, device)
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
        optimizer.descend(_learning_rate(recipe, run.step))
        run.step, run.seconds = run.step + 1, time.monotonic() - started
        if run.step % CHECKPOINT_STEPS == 0:
            run.save(checkpoint)
        progress(run.step, loss.item())
    compute = {"device": device.type, "threads": torch.get_num_threads(), "seconds": run.seconds}
    del training["network"]
    finish(network, data, folder, {**training, "compute": compute})
    checkpoint.unlink(missing_ok=True)
