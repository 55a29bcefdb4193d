"""Channels, CSI predictors and their training for zero-padded OTFS. Needs no GNU Radio."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

# Loads the environment's C++ runtime before torch or ONNX Runtime can load the system's older one.
import numpy  # noqa: F401

from ._dsp import Frame, doppler_shift
from .channels import ChannelFile, Link
from .forecasting import Forecast, forecast
from .predictors import Prediction, Predictor, Sampling, make_predictor

__version__ = "0.1.0"
__all__ = [
    "ChannelFile",
    "Forecast",
    "Frame",
    "Link",
    "Prediction",
    "Predictor",
    "Sampling",
    "__version__",
    "doppler_shift",
    "forecast",
    "make_predictor",
]


def __getattr__(name: str) -> ModuleType:
    """A submodule, such as `otfspred.convert`, is loaded on first use: some take a second."""
    if not (name.isidentifier() and find_spec(f"{__name__}.{name}")):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f".{name}", __name__)
