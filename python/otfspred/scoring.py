"""How well a predictor does on its streaming path."""

import numpy as np

from .arrays import Complex
from .predictors import Predictor


def next_frame_nmse(
    predictor: Predictor,
    h: Complex,
    snr: float,
    max_doppler: float | None,
    rng: np.random.Generator,
    warm_up: int = 32,
) -> tuple[float, float]:
    """The actual and the predicted NMSE on one unit-power link `h` [time, tap].

    The predictor sees the link with white errors `snr` dB below it, and is not told their power.
    Frames after the first `warm_up` count.
    """
    taps, terms = predictor.sampling.taps, predictor.sampling.terms
    frames = h[: len(h) // terms * terms].reshape(-1, terms, taps).transpose(0, 2, 1)
    white = rng.standard_normal((*frames.shape, 2)).view(complex)[..., 0]
    estimates = frames + np.sqrt(10 ** (-snr / 10) / taps / 2) * white
    predictor.reset()
    scores = []
    for estimate, following in zip(estimates, frames[1:], strict=False):
        predictor.observe(estimate, None, max_doppler)
        samples, covariance = predictor.predict()
        errors = np.sum(np.abs(samples - following) ** 2), np.einsum("lii", covariance).real.sum()
        scores.append(np.divide(errors, np.sum(np.abs(following) ** 2)))
    actual, predicted = np.mean(scores[warm_up - 1 :], axis=0)
    return actual, predicted
