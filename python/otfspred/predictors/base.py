"""The interface that the block, the scorer and the command line share."""

import math
from abc import ABC, abstractmethod
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Complex

#: Samples of a tap, past the last observed one, that a predictor can be asked for.
MAX_LOOKAHEAD = 4096
MAX_TERMS = 64


class Prediction(NamedTuple):
    samples: Complex  #: [tap, term]; all zero when nothing is known
    covariance: Complex  #: [tap, term, term], of the error


@dataclass(frozen=True)
class Sampling:
    """How a predictor sees a channel: frames of `terms` equally spaced samples of each tap."""

    taps: int
    terms: int
    frame_period: float  #: seconds, prefixes included
    horizon: int = 1  #: the most frames ahead that will be asked for

    def __post_init__(self) -> None:
        if self.taps < 1 or not 1 <= self.terms <= MAX_TERMS:
            raise ValueError(f"delay_taps must be at least 1, and doppler_terms 1 to {MAX_TERMS}")
        if not 0 < self.frame_period < math.inf:
            raise ValueError(f"frame_period must be positive, not {self.frame_period}")
        most = MAX_LOOKAHEAD // self.terms
        if not 1 <= self.horizon <= most:
            raise ValueError(f"horizon must be 1 to {most} frames, not {self.horizon}")

    def normalised(self, doppler: float | None) -> float | None:
        """A Doppler in Hz as cycles per sample; None if it is absent or zero."""
        return doppler * self.frame_period / self.terms if doppler else None

    def white(self, power: float) -> Complex:
        """The covariance of white errors of that power in every tap."""
        return np.tile(power * np.eye(self.terms, dtype=complex), (self.taps, 1, 1))

    def nothing_known(self) -> Prediction:
        shape = (self.taps, self.terms)
        return Prediction(np.zeros(shape, complex), np.zeros((*shape, self.terms), complex))


class Predictor(ABC):
    """Takes a channel frame by frame, and predicts from the frames so far."""

    #: Hz: what it goes by in place of a `max_doppler` that the samples contradict.
    overruling_doppler: float | None = None

    def __init__(self, sampling: Sampling) -> None:
        self.sampling = sampling
        #: One thread that the owner may lend for slow work. The results are the same without it.
        self.helper: Executor | None = None

    @abstractmethod
    def reset(self) -> None:
        """Forgets every frame."""

    @abstractmethod
    def observe(
        self, samples: Complex, covariance: Complex | None = None, max_doppler: float | None = None
    ) -> None:
        """Takes the next frame's estimate [tap, term]. All zeros, or NaN, mark a gap.

        The error's `covariance` [tap, term, term] and `max_doppler` (Hz) are estimated if absent.
        """

    def catch_up(
        self, frames: Complex, covariance: Complex | None = None, max_doppler: float | None = None
    ) -> None:
        """Observes a recording [frame, tap, term] of which only the end will be predicted from."""
        for samples in frames:
            self.observe(samples, covariance, max_doppler)

    @abstractmethod
    def predict(self, ahead: int = 1) -> Prediction:
        """The frame `ahead` frames after the last observed one."""

    def prepare(self) -> None:  # noqa: B027 - optional
        """May use idle time on the next frame's work, if that changes no result."""
