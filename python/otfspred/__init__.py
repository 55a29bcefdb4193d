"""Channels, CSI predictors and their training for zero-padded OTFS. Needs no GNU Radio."""

# Loads the environment's C++ runtime before torch or ONNX Runtime can load the system's older one.
import numpy  # noqa: F401

from ._dsp import Frame, doppler_shift

__version__ = "0.1.0"
__all__ = ["Frame", "__version__", "doppler_shift"]
