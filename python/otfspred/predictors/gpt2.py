"""The default predictor: features, GPT-2, Doppler spectrum, Wiener filter."""

import os
from pathlib import Path

import numpy as np

from ..arrays import Mask, Real
from . import features, model_folder
from .base import Prediction, Sampling
from .calibration import NEAR, Calibration, Situation, factor
from .past import Past
from .spectral import Fit, SpectralPredictor, Spectrum

#: Of a stream's power, the least that its spectrum must hold.
LEAST_POWER = 0.2


class ExportedNetwork:
    """A model folder's network in ONNX Runtime, on the calling thread."""

    def __init__(self, folder: Path) -> None:
        _, export = model_folder.read(folder, model_folder.EXPORT)
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(export, options, ["CPUExecutionProvider"])

    def __call__(self, inputs: features.Features) -> list[Real]:
        """The spectrum [stream, part, BINS] and noise, over the stream's power, and the caution."""
        return self._session.run(None, inputs._asdict())


class Gpt2(SpectralPredictor):
    def __init__(self, sampling: Sampling, folder: Path = model_folder.SHIPPED) -> None:
        self._network = ExportedNetwork(folder)
        self._calibration = Calibration.read(folder)
        self.situation: Situation | None = None
        super().__init__(sampling)

    def spectrum(self, past: Past, streams: Mask, lags: int) -> Spectrum:
        spectrum, noise, caution = self._network(features.extract(past, streams))
        axis, power = features.Axis.of(past), past.power[streams]
        # Training hardly holds a clean line's power up, since any power predicts it as well.
        least = LEAST_POWER * past.signal_power[streams] / spectrum.sum(1).mean(1)
        correlation = axis.correlation(spectrum * np.maximum(power, least)[:, None, None], lags)
        return Spectrum(correlation, axis.rates, noise * power, caution)

    def renewed(self, fit: Fit) -> None:
        self.situation = now = Situation.of(fit)
        fitted_for = fit.streams.known.size >= NEAR  # it has never seen a shorter history
        self._near, self._far = np.exp(fitted_for * self._calibration.log_factors(now.clues))
        self._risk = (
            np.exp(self._calibration.log_risk(now.clues)) * now.doppler * now.power[:, None]
        )

    def predict(self, ahead: int = 1) -> Prediction:
        samples, covariance = super().predict(ahead)
        if self._fitted_at is not None:
            terms = self.sampling.terms
            covariance *= factor(self._near, self._far, max(ahead * terms, NEAR))
            covariance.reshape(-1, terms**2)[:, :: terms + 1] += ahead * terms * self._risk
        return Prediction(samples, covariance)
