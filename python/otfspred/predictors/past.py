"""The samples that a predictor looks back on, and what can be measured on them."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import scipy.fft

from .. import _dsp
from ..arrays import Complex, Mask, Real

#: Samples of each tap that are kept.
MEMORY = 512
#: Samples over which power is measured.
RECENT = 256
#: Samples below which too little of the taps' relation is seen to unmix them.
LEAST_TO_UNMIX = 32
_FREQUENCIES = np.abs(np.fft.fftfreq(MEMORY))


@lru_cache(maxsize=MEMORY)
def _taper(length: int, exponent: float) -> Real:
    return np.sin(np.pi * (np.arange(length) + 0.5) / length) ** exponent


def _ranked(values: Real, share: float) -> Real:
    """The value that so large a share of the last axis lies below."""
    rank = int(share * values.shape[-1])
    return np.partition(values, rank)[..., rank]


class Coarse(NamedTuple):
    """Samples averaged in groups, down to a few for each cycle of the maximum Doppler."""

    samples: Complex  #: [stream, time], zero in gaps
    weight: Real  #: [stream, time], 0 to 1
    group: int
    age: int  #: samples of a final gap, which is left out

    def last(self, count: int) -> "Coarse":
        kept = slice(-count, None)
        return Coarse(self.samples[:, kept], self.weight[:, kept], self.group, self.age)


@dataclass(frozen=True)
class Past:
    """Taps, or streams mixed from them, oldest sample first. Frequencies are cycles per sample."""

    samples: Complex  #: [stream, time], zero in gaps
    stated_noise: Real | None  #: [stream, time], the error power, if the source stated it
    known: Mask  #: [time], false in gaps
    doppler: float  #: the maximum
    tagged: bool  #: whether `doppler` is the tag's

    @classmethod
    def of_taps(
        cls,
        samples: Complex,
        stated_noise: Real,
        known: Mask,
        tag: float | None,
        estimator: _dsp.DopplerEstimator,
    ) -> "Past":
        """The maximum Doppler is the `tag`, unless the samples clearly reach further."""
        gaps = np.flatnonzero(~known)  # they would throw images across the spectrum
        unbroken = samples[:, gaps[-1] + 1 :] if gaps.size else samples
        seen = estimator.estimate(unbroken[:, -RECENT:], 1e-4)
        window = 3 / min(max(unbroken.shape[1], 1), 128)
        overruled = not tag or (seen is not None and seen > 1.1 * tag + window)
        doppler = (None if overruled else tag) or seen or 0.5
        stated = stated_noise if stated_noise.any() else None
        return cls(samples, stated, known, doppler, not overruled)

    def unmixed(self) -> tuple[Complex, "Past"]:
        """The unitary mix [stream, tap] that is easiest to predict, and its streams."""
        if self.known.sum() < LEAST_TO_UNMIX:
            return np.eye(len(self.samples), dtype=complex), self
        reach = int(np.count_nonzero(self._in_band)) // 2
        step = max(MEMORY // self.end, 1)  # bins of a short history repeat each other
        transform = self._transform(0.4)  # leakage does no harm here, and every sample helps
        bins = transform[:, np.arange(-reach, reach, step)]
        quiet = _ranked(np.abs(transform[:, ::4].ravel()), 0.25) ** 2 / np.log(4 / 3)
        mix = _dsp.unmix(bins, max(quiet, 1e-11 * np.vdot(bins, bins).real / bins.size))
        stated = None if self.stated_noise is None else np.abs(mix) ** 2 @ self.stated_noise
        return mix, replace(self, samples=mix @ self.samples, stated_noise=stated)

    @cached_property
    def end(self) -> int:
        """The time just past the last known sample."""
        return len(self.known) - int(np.argmax(self.known[::-1]))

    @cached_property
    def weight(self) -> Real:
        """[stream, time], 0 to 1: low for samples that are much noisier than usual, 0 in gaps."""
        if self.stated_noise is None:
            return np.broadcast_to(self.known.astype(float), self.samples.shape)
        noise = self.stated_noise + 1e-300
        usual = _ranked(noise[:, self.stated_noise.any(0)], 0.5)
        return np.minimum(1, 2 * usual[:, None] / noise) * self.known

    @cached_property
    def _recent(self) -> tuple[slice, Real]:
        """The span of the last known samples, and weights over it that sum to 1."""
        span = slice(int(np.flatnonzero(self.known)[-RECENT:][0]), None)
        weight = self.weight[:, span]
        return span, weight / weight.sum(1, keepdims=True)

    @cached_property
    def power(self) -> Real:
        """[stream], noise included. Never zero."""
        span, weight = self._recent
        power = np.einsum("st,st->s", weight, np.abs(self.samples[:, span]) ** 2)
        return power + 1e-12 * power.sum()

    @cached_property
    def usual_stated_noise(self) -> Real:
        if self.stated_noise is None:
            return np.zeros(len(self.samples))
        span, weight = self._recent
        return np.einsum("st,st->s", weight, self.stated_noise[:, span])

    @cached_property
    def _shrunk(self) -> Complex:
        """The samples, with those that are mostly noise drawn towards zero."""
        if self.stated_noise is None:
            return self.samples
        return self.samples / (1 + self.stated_noise * (1 - self.weight) / self.power[:, None])

    def _transform(self, exponent: float) -> Complex:
        """[stream, MEMORY], tapered by that power of a sine. Its mean square is the power."""
        span = slice(max(self.end - MEMORY, 0), self.end)
        taper = _taper(span.stop - span.start, exponent) * self.known[span]
        return scipy.fft.fft(self._shrunk[:, span] * (taper / np.sqrt(taper @ taper)), MEMORY)

    @cached_property
    def _periodogram(self) -> Real:
        return np.abs(self._transform(2)) ** 2

    @cached_property
    def _in_band(self) -> Mask:
        return 1.1 * self.doppler + 3 / min(self.end, MEMORY) >= _FREQUENCIES

    @cached_property
    def _has_quiet_band(self) -> bool:
        return bool(np.count_nonzero(self._in_band) < 0.8 * MEMORY)

    @cached_property
    def floor(self) -> Real:
        """[stream]: the white level beyond the maximum Doppler, or else in the quietest bins."""
        if self._has_quiet_band:
            floor = _ranked(self._periodogram[:, ~self._in_band], 0.5) / np.log(2)
        else:  # noise alone has its lower quartile at 0.29 of its mean; with half the band, 0.69
            floor = 2 * _ranked(self._periodogram, 0.25)
        # Most receivers have one level for all taps, which all together measure better.
        common = _ranked(floor, 0.5)
        floor = np.where((floor < 1.6 * common) & (common < 1.6 * floor), common, floor)
        return np.maximum(floor, 1e-9 * self.power)

    @cached_property
    def unstated_noise(self) -> Real:
        """[stream]: the white error to assume on top of the stated one."""
        if self.stated_noise is not None:
            return 1e-6 * self.power
        floor = np.maximum(self.floor, 1e-7 * self.power)
        # A band with no quiet part shows no floor.
        return floor if self.doppler < 0.4 else np.minimum(floor, 0.03 * self.power)

    @cached_property
    def noise(self) -> Real:
        """[stream]: the usual error power, stated or not."""
        return self.usual_stated_noise + self.unstated_noise

    @cached_property
    def hidden_power(self) -> Real:
        """[stream]: about as much signal as the noise could hide."""
        share = np.count_nonzero(self._in_band) / MEMORY
        return self.noise * np.sqrt(share / min(self.known.sum(), MEMORY))

    @cached_property
    def signal_power(self) -> Real:
        """[stream], without the noise; for noise alone it may be below 0."""
        excess = self.power - self.usual_stated_noise - self.unstated_noise
        if self.stated_noise is not None or not self._has_quiet_band or not self.known.all():
            return excess
        # A weak signal shows better without the noise that lies beyond its band.
        in_band = (self._periodogram[:, self._in_band] - self.floor[:, None]).sum(1) / MEMORY
        return np.where(excess > self.floor, excess, in_band)

    def coarse(self, streams: Mask | np.ndarray) -> Coarse:
        group = max(min(int(0.32 / self.doppler), self.end // 24, 8), 1)
        span = slice(self.end % group, self.end)
        samples, weight = self._shrunk[streams, span], self.weight[streams, span]
        if group > 1:
            ones = np.ones(group)
            count = self.known[span].reshape(-1, group) @ ones
            samples = samples.reshape(len(samples), -1, group) @ ones / np.maximum(count, 1)
            # A group with gaps is off its centre in time, and so counts for little.
            weight = weight.reshape(len(weight), -1, group) @ ones * (count**3 / group**4)
        return Coarse(samples, weight, group, len(self.known) - self.end)
