"""Training examples: one tap of a link, as an imperfect receiver hands it to the predictor."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._dsp import DopplerEstimator
from ..arrays import Complex, Mask, Real
from ..channels import ChannelFile
from ..predictors import features
from ..predictors.history import MEMORY, Past
from ..predictors.spectral import REFRESH, WINDOW, taps_that_matter

#: Samples in a frame of training, and in the four frames that are predicted.
TERMS, FUTURE = 8, 32
#: Stands for a gap's noise, relative to the tap's power.
UNKNOWN = 1e9
TAPS_PER_LINK = 3


class Batch(NamedTuple):
    """Powers are relative to each tap's own."""

    spectra: Real
    descriptor: Real
    fft_size: np.ndarray
    observed: Complex  #: [example, WINDOW]
    stated_noise: Real  #: [example, WINDOW]
    future: Complex  #: [example, FUTURE], free of noise


def _noise(rng: np.random.Generator, taps: int, frames: int) -> tuple[Real, Real]:
    """The true and the stated error power [tap, time] of estimates of a unit-power link."""
    # Simulated files are often free of noise.
    snr = rng.uniform(5, 48) if rng.random() < 0.88 else rng.uniform(48, 90)
    level = 10 ** (-snr / 10) / taps * 10 ** rng.normal(0, 0.15, (taps, 1))
    true = level * np.ones(frames)
    stated = np.zeros_like(true)
    if rng.random() < 0.6:
        if rng.random() < 0.6:  # frames that the equalizer could not detect, mostly early ones
            failed = rng.random(frames) < rng.uniform(0, 0.3)
            failed[: rng.integers(5)] = True
            worst = 0.1 / taps * 10 ** rng.uniform(-1.5, 0.5, frames)
            true = np.where(failed, np.maximum(true, worst), true)
        true *= 10 ** rng.normal(0, 0.1, frames)
        stated = true * 10 ** rng.normal(0, 0.1)
    return np.repeat(true, TERMS, 1), np.repeat(stated, TERMS, 1)


def _known(rng: np.random.Generator, frames: int) -> Mask:
    """Gaps of whole frames, or of single samples as in a file."""
    length = TERMS if rng.random() < 0.65 else 1
    count = frames * TERMS // length
    known = np.ones(count, bool)
    if (draw := rng.random()) < 0.09:
        known = rng.random(count) > rng.uniform(0, 0.3)
    elif draw < 0.14:
        known = np.arange(count) % rng.choice([2, 2, 3, 4]) == 0
    known[0] = True
    return np.repeat(known, length)


def _tag(rng: np.random.Generator, doppler: float | None) -> float | None:
    if not doppler or (draw := rng.random()) < 0.4:
        return None
    return doppler if draw < 0.8 else doppler * rng.uniform(0.7, 1.3)


def _from_link(
    rng: np.random.Generator, h: Complex, doppler: float | None, estimator: DopplerEstimator
) -> Iterator[Batch]:
    frames = int(rng.integers(1, 24) if rng.random() < 0.25 else rng.integers(24, 110))
    frames = min(frames, (len(h) - FUTURE) // TERMS)
    # The streaming path renews its spectrum only now and then.
    stale = int(rng.integers(max(min(frames // 4, REFRESH // TERMS), 1)))
    start = rng.integers(len(h) - FUTURE - frames * TERMS + 1)
    h = h[start : start + frames * TERMS + FUTURE].T.astype(complex)
    h = h.conj() if rng.random() < 0.5 else h
    if not 0 < (power := np.sum(np.abs(h) ** 2) / h.shape[1]) < np.inf:
        return
    h /= np.sqrt(power)

    true, stated = _noise(rng, len(h), frames)
    known = _known(rng, frames)
    white = rng.standard_normal((*true.shape, 2)).view(complex)[..., 0]
    observed = (h[:, :-FUTURE] + np.sqrt(true / 2) * white) * known
    stated *= known
    end = (frames - stale) * TERMS
    seen = slice(max(end - MEMORY, 0), end)
    past = Past(observed[:, seen], stated[:, seen], known[seen], _tag(rng, doppler), estimator)

    odds = taps_that_matter(past) * np.sqrt(past.signal_power)
    chosen = np.zeros(len(h), bool)
    chosen[rng.choice(len(h), TAPS_PER_LINK, p=odds / odds.sum())] = True
    spectra, descriptor, fft_size = features.extract(past, chosen)
    padding = (max(WINDOW - known.size, 0), 0)
    for row, tap in enumerate(np.flatnonzero(chosen)):
        scale = past.power[tap]
        noise = np.where(known, stated[tap] / scale, UNKNOWN)[-WINDOW:]
        yield Batch(
            spectra[row],
            descriptor[row],
            np.array(fft_size),
            np.pad(observed[tap, -WINDOW:], padding) / np.sqrt(scale),
            np.pad(noise, padding, constant_values=UNKNOWN),
            h[tap, -FUTURE:] / np.sqrt(scale),
        )


def draw_batch(data: ChannelFile, size: int, rng: np.random.Generator) -> Batch:
    if data.h.shape[1] < TERMS + FUTURE:
        raise ValueError(f"training needs links of at least {TERMS + FUTURE} samples")
    examples: list[Batch] = []
    estimator = DopplerEstimator(data.h.shape[2])
    for link in rng.integers(len(data.h), size=20 * size):
        doppler = None if data.max_doppler is None else data.max_doppler[link] * data.sample_period
        examples.extend(_from_link(rng, data.h[link], doppler, estimator))
        if len(examples) >= size:
            return Batch(*(np.stack(field) for field in zip(*examples[:size], strict=True)))
    raise ValueError("nearly every link in the data is all zeros or not finite")
