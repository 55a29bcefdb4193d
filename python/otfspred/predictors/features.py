"""What the GPT-2 reads: many spectra of a stream on one Doppler axis, and a descriptor.

Time is counted in cycles of the maximum Doppler, which are wavelengths travelled. The features of
a channel then look the same at any speed, carrier and sampling rate.
"""

import math
from typing import NamedTuple

import numpy as np

from .. import _dsp
from .._dsp import Past
from ..arrays import Complex, Mask, Real
from .history import MEMORY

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

_RATES = np.array(PARTS)[:, 0]
_VIEWS = [
    (rate, length, fitted)
    for fitted, lengths in ((False, PERIODOGRAMS), (True, AUTOREGRESSIONS))
    for rate, length in (*((0.0, length) for length in lengths), *PARTS)
]


class Axis(NamedTuple):
    """BINS bins, even about zero, for a maximum Doppler in cycles per sample."""

    doppler: float

    @classmethod
    def of(cls, past: Past) -> "Axis":
        return cls(min(max(past.doppler, SLOWEST), 0.5))

    @property
    def width(self) -> float:
        return min(2 * MARGIN * self.doppler, 1)

    @property
    def rates(self) -> Real:
        """Of the parts, in cycles per sample squared."""
        return _RATES * self.doppler**2

    def correlation(self, spectrum: Real, lags: int) -> Complex:
        """[..., lag] for spectra [..., BINS] that are flat within each bin."""
        rows = _dsp.to_correlation(spectrum.reshape(-1, BINS), self.width, lags)
        return rows.reshape(*spectrum.shape[:-1], lags)

    def gradient(self, by_correlation: Complex) -> Real:
        """The adjoint of `correlation`, from [part, lag]."""
        return _dsp.to_bins(by_correlation, self.width, BINS)


class Features(NamedTuple):
    spectra: Real  #: [stream, SPECTRA, BINS], logarithms, relative to the stream's power
    descriptor: Real  #: [stream, DESCRIPTOR_SIZE]
    floor: Real  #: [stream], the measured noise, relative to the stream's power


def _descriptor(past: Past, axis: Axis, stream: int, floor: float) -> tuple[float, ...]:
    power, known = past.power[stream], past.count / past.length
    return (
        math.log(floor * axis.width) / 4 + 1.5,
        math.log(past.usual_stated_noise[stream] / power * axis.width + 1e-9) / 4 + 2,
        math.log(min(max(past.doppler, 1e-3), 1)) + 2,
        past.tagged,
        math.log(past.length * axis.doppler) - 3,
        math.log(power / past.power.sum()) / 2 + 1,
        math.log(past.length / MEMORY) + 1,
        4 * (1 - known),
        4 * (known - past.weight[stream].sum() / past.length),
    )


class Extractor:
    """Gives the features of the chosen streams, on one thread at a time."""

    def __init__(self) -> None:
        self._views = _dsp.SpectrumViews(_VIEWS, BINS, LONGEST)

    def __call__(self, past: Past, streams: Mask) -> Features:
        axis, chosen = Axis.of(past), streams.nonzero()[0].tolist()
        spectra = self._views.take(past, chosen, axis.doppler, axis.width).reshape(
            -1, SPECTRA, BINS
        )
        floor = np.minimum(past.floor / past.power, 2)
        descriptor = [_descriptor(past, axis, stream, floor[stream]) for stream in chosen]
        return Features(spectra, np.array(descriptor, np.float32), floor[chosen].astype(np.float32))
