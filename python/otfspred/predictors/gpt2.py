"""The default predictor: features, GPT-2, Doppler spectrum, Wiener filter."""

import os
from pathlib import Path

import numpy as np

from ..arrays import Complex, Mask, Real
from . import features, model_folder
from .base import Sampling
from .history import Past
from .spectral import SpectralPredictor


class ExportedNetwork:
    """A model folder's network in ONNX Runtime, on the calling thread."""

    def __init__(self, folder: Path) -> None:
        _, export = model_folder.read(folder, model_folder.EXPORT)
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(export, options, ["CPUExecutionProvider"])

    def __call__(self, spectra: Real, descriptor: Real) -> list[Real]:
        """The spectrum [tap, BINS] and the unstated noise [tap], relative to the tap's power."""
        return self._session.run(None, {"spectra": spectra, "descriptor": descriptor})


class Gpt2(SpectralPredictor):
    def __init__(self, sampling: Sampling, folder: Path = model_folder.SHIPPED) -> None:
        self._network = ExportedNetwork(folder)
        super().__init__(sampling)

    def autocorrelation(self, past: Past, taps: Mask, lags: int) -> tuple[Complex, Real]:
        spectra, descriptor, fft_size = features.extract(past, taps)
        spectrum, noise = self._network(spectra, descriptor)
        power = past.power[taps]
        correlation = features.to_autocorrelation(spectrum, fft_size, lags)
        return correlation * power[:, np.newaxis], noise * power
