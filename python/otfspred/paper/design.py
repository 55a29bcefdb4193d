"""The settings that describe a network which regresses a channel's samples."""

from dataclasses import dataclass

import numpy as np

from .._dsp import Frame, doppler_shift
from ..arrays import Real
from .samples import FUTURE, HISTORY

PAPER = "gpt2-paper"
RIVALS = ("lstm", "transformer", "cnn-transformer", "linformer", "llm4cp")
FINE_TUNING_RATE = 1e-3
CHOICES = {
    "network": (PAPER, *RIVALS),
    "descriptor": ("doppler", "speed", "snr", "none"),
    "normalisation": ("scaled", "whitened"),
    "weights": ("pretrained", "random"),
    "layers": range(13),
}


@dataclass(frozen=True)
class Design:
    network: str = PAPER
    descriptor: str = "doppler"
    normalisation: str = "scaled"
    layers: int = 6  #: of GPT-2, where the network has one; 0 is no backbone
    weights: str = "pretrained"  #: of those frozen layers
    history: int = HISTORY
    future: int = FUTURE

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise ValueError(f"{name} is one of {', '.join(map(str, choices))}, not {value!r}")

    @property
    def has_gpt2(self) -> bool:
        return self.network in (PAPER, "llm4cp") and self.layers > 0

    def describe(self, max_doppler: Real, sample_period: float, snr: Real) -> Real:
        """The descriptor, from the Doppler in Hz and the estimates' SNR in dB."""
        values = {
            "doppler": max_doppler * sample_period,
            "speed": max_doppler / doppler_shift(1, Frame().carrier_frequency),
            "snr": snr,
            "none": 0 * snr,
        }
        return values[self.descriptor].astype(np.float32)


@dataclass(frozen=True)
class Recipe:
    """The settings of a training run."""

    design: Design
    snrs: tuple[float, float] = (10.0, 40.0)  #: dB, the range of the history's
    epochs: int = 4
    learning_rate: float = 5e-3
    batch: int = 16
    seed: int = 1

    def steps(self, samples: int) -> int:
        return self.epochs * (samples // self.batch)
