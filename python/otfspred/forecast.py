"""Predicting the samples that follow a recorded channel."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from .arrays import Complex, Real
from .channels import ChannelFile
from .predictors import MAX_LOOKAHEAD, Sampling, make_predictor
from .predictors.history import MEMORY
from .scoring import energies


def forecast(
    data: ChannelFile,
    predictor: str | Path = "gpt2",
    steps: int = 32,
    snr: float | None = None,
    progress: Callable[[int], object] = lambda _: None,
) -> tuple[Complex, Real]:
    """The next `steps` samples [link, step, tap], and their error variances.

    Samples that are NaN or all zero are gaps. `snr` (dB) is the channel's power over that of
    the error in the samples; it is estimated if absent.
    """
    if not 1 <= steps <= MAX_LOOKAHEAD:
        raise ValueError(f"steps must be 1 to {MAX_LOOKAHEAD}, not {steps}")
    links, _, taps = data.h.shape
    model = make_predictor(predictor, Sampling(taps, 1, data.sample_period, steps))
    h = np.empty((links, steps, taps), np.complex64)
    variance = np.empty(h.shape)
    for link in range(links):
        recent = data.h[link, -MEMORY:].astype(complex)
        energy, known = energies(recent)
        if not known.any():
            raise ValueError(
                f"link {link} has only gaps in its last {MEMORY} samples: at every time, "
                "some tap is NaN or all are zero"
            )
        noise = None
        if snr is not None:
            noise = np.full(
                (taps, 1, 1), energy[known].mean() / taps / (1 + 10 ** (snr / 10)), complex
            )
        model.reset()
        doppler = None if data.max_doppler is None else data.max_doppler[link]
        model.catch_up(recent[..., None], noise, doppler)
        for step in range(steps):
            samples, covariance = model.predict(step + 1)
            h[link, step] = samples[:, 0]
            variance[link, step] = np.maximum(covariance[:, 0, 0].real, 0)
        progress(1)
    return h, variance
