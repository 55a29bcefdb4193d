"""The model card of the paper's network or a rival."""

from typing import Any

from .. import __version__
from ..predictors.model_folder import REGRESSOR, first_weights, origin
from .design import Design
from .language_model import HUB_NAME


def card(config: dict[str, Any]) -> str:
    about, compute, (trained, frozen) = config[REGRESSOR], config["compute"], config["parameters"]
    design, data = Design(**about["design"]), about["data"]
    base = "none"
    if design.has_gpt2:
        source = (
            f"`{HUB_NAME}` (OpenAI, MIT licence)" if design.weights == "pretrained" else "GPT-2"
        )
        base = f"{design.layers} {design.weights} layers of {source}, {frozen:,} frozen parameters"
    return f"""# {design.network} for gr-otfspred {__version__}

It regresses {design.future} frames of a channel from the last {design.history}, and fits only \
frames of L = {about["taps"]} and Q = {about["terms"]}.
This folder holds the trained parameters alone.

| | |
|---|---|
| Trained parameters | {trained:,} |
| First weights | {first_weights(about["start"])} |
| Base | {base} |
| Descriptor | {design.descriptor} |
| Normalisation | {design.normalisation} |
| Data | {data["samples"]:,} samples, with estimates at {about["snrs"][0]:g} to \
{about["snrs"][1]:g} dB |
| Data's SHA-256 | `{data["sha256"]}` |
| Seed | {about["seed"]} |
| Training | {about["epochs"]} epochs in batches of {about["batch"]}, at a learning rate of up to \
{about["learning_rate"]:g} |
| Compute | {compute["seconds"] / 60:.1f} minutes; device {compute["device"]}, \
threads {compute["threads"]} |

{origin(data)}
"""
