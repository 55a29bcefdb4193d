"""What the GPT-2 reads: many spectra of a stream on one Doppler axis, and a descriptor.

Time is counted in cycles of the maximum Doppler, which are wavelengths travelled. The features of
a channel then look the same at any speed, carrier and sampling rate.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .. import _dsp
from ..arrays import Complex, Mask, Real
from .past import MEMORY, Coarse, Past
from .zoom import Zoom

#: Raised whenever the features change, since a model fits only those it was trained on.
FEATURE_SET = 2
BINS = 256
#: The axis reaches this many maximum Dopplers to either side, so a low tag is survivable.
MARGIN = 1.3
#: The least maximum Doppler that the axis is scaled for, in cycles per sample.
SLOWEST = 4 / MEMORY
LONGEST = 256  #: coarse samples

#: The parts of the predicted spectrum: how fast each drifts, in maximum Dopplers a wavelength, and
#: the wavelengths over which it is looked for. A scatterer that is passed R wavelengths away
#: drifts at -1 / R; upward drift is rarer.
PARTS = (
    *((0.0, 64), (-0.0006, 64), (-0.002, 48), (-0.005, 32), (-0.011, 24), (-0.02, 16)),
    *((-0.04, 10), (0.002, 48), (0.01, 24), (0.035, 10)),
)
#: Lengths of further periodograms, the first of which the network corrects, and of Burg spectra.
PERIODOGRAMS, AUTOREGRESSIONS = (16, 32, 8, 4), (24, 8)
#: In order: the periodograms, those of the parts, the Burg spectra, those of the parts, the other
#: streams' periodogram, and the Jakes shape.
SPECTRA = len(PERIODOGRAMS) + len(AUTOREGRESSIONS) + 2 * len(PARTS) + 2
DESCRIPTORS = {"snr": slice(0, 2), "doppler": slice(2, 5), "history": slice(5, 9)}
DESCRIPTOR_SIZE = 9

_RATES, _LENGTHS = np.array(PARTS).T
_PERIODOGRAMS = np.array([(0, length) for length in PERIODOGRAMS] + list(PARTS)).T
_AUTOREGRESSIONS = np.array([(0, length) for length in AUTOREGRESSIONS] + list(PARTS)).T
_EDGES = np.linspace(-1, 1, BINS + 1)


class Axis(NamedTuple):
    """BINS bins, even about zero, for a maximum Doppler in cycles per sample."""

    doppler: float

    @classmethod
    def of(cls, past: Past) -> "Axis":
        """In steps of 1%, so that a wavering estimate can reuse its transforms."""
        return cls(2 ** (round(64 * math.log2(min(max(past.doppler, SLOWEST), 0.5))) / 64))

    @property
    def width(self) -> float:
        return min(2 * MARGIN * self.doppler, 1)

    @property
    def rates(self) -> Real:
        """Of the parts, in cycles per sample squared."""
        return _RATES * self.doppler**2

    def correlation(self, spectrum: Real, lags: int) -> Complex:
        """[..., lag] for spectra [..., BINS] that are flat within each bin."""
        zoom, sinc = _to_lags(self.width, lags)
        return zoom(spectrum.astype(complex)) * sinc

    def gradient(self, by_correlation: Complex) -> Real:
        """The adjoint of `correlation`."""
        zoom, sinc = _to_lags(self.width, by_correlation.shape[-1])
        return zoom.adjoint(by_correlation * sinc).real


@lru_cache(maxsize=128)
def _to_lags(width: float, lags: int) -> tuple[Zoom, Real]:
    zoom = Zoom(-width / BINS, BINS, lags, first_in=(1 - BINS) / 2)
    return zoom, np.sinc(np.arange(lags) * width / BINS) / BINS


class Features(NamedTuple):
    spectra: Real  #: [stream, SPECTRA, BINS], logarithms, relative to the stream's power
    descriptor: Real  #: [stream, DESCRIPTOR_SIZE]
    floor: Real  #: [stream], the measured noise, relative to the stream's power


class _Plan:
    """The windows and transforms for coarse samples of one shape."""

    def __init__(self, axis: Axis, count: int, group: int, age: int) -> None:
        back = np.arange(count, 0, -1) - 0.5
        wavelengths = (back * group + age) * axis.doppler

        def views(rates: Real, lengths: Real) -> tuple[Complex, np.ndarray]:
            """Chirps [view, time] that undo each drift, and the lengths in coarse samples."""
            samples = np.rint(lengths / (axis.doppler * group)).clip(1, count)
            return _phasors(np.outer(-rates / 2, wavelengths**2)), samples.astype(np.int32)

        self.chirps, lengths = views(*_PERIODOGRAMS)
        # The tapers lean towards the present, which tells the most.
        position = np.maximum(1 - back / lengths[:, None], 0).astype(np.float32)
        self.tapers = np.sin(np.float32(np.pi) * position * np.sqrt(position)) ** 2
        self.step = axis.width * group / BINS
        self.zoom = Zoom(self.step, count, BINS, first_out=(1 - BINS) / 2)

        chirps, lengths = views(*_AUTOREGRESSIONS)
        orders = np.minimum(np.minimum(lengths // 5 + 3, lengths // 2), 32)
        self.fits = chirps, lengths, orders
        lag = np.arange(orders.max() + 1)[:, None]
        # Damping widens each line to about a bin, so that none falls between two.
        damping = ((1 - 2 * self.step) ** lag).astype(np.float32)
        self.waves = damping * _phasors(-lag * self.step * (np.arange(BINS) + (1 - BINS) / 2))

    def periodograms(self, coarse: Coarse, rows: np.ndarray, views: slice) -> Real:
        tapers = self.tapers[views] * (coarse.weight[0] > 0)
        tapers /= np.sqrt(np.einsum("vt,vt->v", tapers, tapers))[:, None]
        samples = coarse.samples[rows, None].astype(np.complex64)
        return self.zoom.power(samples * (self.chirps[views] * tapers))

    def autoregressions(self, coarse: Coarse, rows: np.ndarray) -> Real:
        filters = _dsp.whitening_filters(coarse.samples[rows], coarse.weight[rows], *self.fits)
        response = np.square(np.abs(filters.astype(np.complex64) @ self.waves))
        return 1 / (response.reshape(len(rows), -1, BINS) + 1e-20)


_plan = lru_cache(maxsize=16)(_Plan)


def _phasors(cycles: Real) -> Complex:
    angle = (2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32)
    return np.cos(angle) + 1j * np.sin(angle)


def extract(past: Past, streams: Mask) -> Features:
    """The features of the chosen streams."""
    axis, power, total = Axis.of(past), past.power[streams], past.power.sum()
    # The stream that says most about another's spectrum is the strongest besides it.
    chosen, strongest = np.flatnonzero(streams), np.argsort(past.power)[::-1][:2]
    wanted = np.concatenate([chosen, strongest])
    coarse = past.coarse(wanted).last(LONGEST)
    coarse = coarse._replace(samples=coarse.samples / np.sqrt(past.power[wanted, None]))
    plan = _plan(axis, coarse.samples.shape[1], coarse.group, coarse.age)
    own, others = np.split(np.arange(len(wanted)), [len(chosen)])

    spectra = np.empty((len(own), SPECTRA, BINS), np.float32)
    spectra[:, : len(plan.tapers)] = plan.periodograms(coarse, own, slice(None))
    spectra[:, len(plan.tapers) : -2] = plan.autoregressions(coarse, own)
    other = (chosen == strongest[0]) * (len(others) - 1)
    spectra[:, -2] = plan.periodograms(coarse, others, slice(1, 2))[other, 0]
    spectra[:, :-1] *= plan.step * BINS
    sine = np.clip(_EDGES * axis.width / 2 / past.doppler, -1, 1)
    spectra[:, -1] = np.diff(np.arcsin(sine)) * BINS / np.pi + 1e-3
    np.log(np.clip(spectra, 1e-9, 1e5, out=spectra), out=spectra)

    floor = np.minimum(past.floor[streams] / power, 2)
    descriptor = np.empty((len(own), DESCRIPTOR_SIZE), np.float32)
    values = (
        np.log(floor * axis.width) / 4 + 1.5,
        np.log(past.usual_stated_noise[streams] / power * axis.width + 1e-9) / 4 + 2,
        np.log(min(max(past.doppler, 1e-3), 1)) + 2,
        past.tagged,
        np.log(past.known.size * axis.doppler) - 3,
        np.log(power / total) / 2 + 1,
        np.log(past.known.size / MEMORY) + 1,
        4 * (1 - past.known.mean()),
        4 * (past.known.mean() - past.weight[streams].mean(1)),
    )
    for column, value in enumerate(values):
        descriptor[:, column] = value
    return Features(spectra, descriptor, floor.astype(np.float32))
