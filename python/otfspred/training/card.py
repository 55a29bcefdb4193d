"""The model card: what a model is, and what it was made from."""

from typing import Any

from .. import __version__
from ..predictors.model_folder import first_weights, origin
from .network import Architecture


def card(network: Architecture, parameters: int, training: dict[str, Any]) -> str:
    data, compute = training["data"], training["compute"]
    links, samples, taps = data["shape"]
    start = first_weights(training["start"])
    return f"""# CSI predictor for gr-otfspred {__version__}

It reads Doppler spectra of a channel's past, and gives a Wiener filter the spectrum to come. It
has no language pretraining. Check it on your channels with
`otfspred evaluate --channel FILE --predictor FOLDER,burg,long-burg,chirp-burg,tracker,sbl`.

| | |
|---|---|
| Network | {network.backbone}, {network.layers} layers of width {network.width}, \
{parameters:,} parameters |
| First weights | {start} |
| Descriptor | {network.descriptor} |
| Data | {links:,} links of {samples:,} samples and {taps} taps |
| Data's SHA-256 | `{data["sha256"]}` |
| Seed | {training["seed"]} |
| Training | {training["steps"]:,} steps of {training["batch"]} streams, at a learning rate of up \
to {training["learning_rate"]:g} |
| Compute | {compute["seconds"] / 60:.1f} minutes before the calibration; \
device {compute["device"]}, threads {compute["threads"]} |

{origin(data)}
"""
