"""Short stretches of channel, and what a predictor is shown of them."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Complex, Real, energies
from ..channels import ChannelFile
from ..scoring import noise_power, with_noise

HISTORY, FUTURE = 16, 4
#: The estimates' SNR in dB that stands for no noise: about the rounding of single precision.
CLEAN = 140.0


def estimated(history: Complex, snr: float | Real, rng: np.random.Generator) -> Complex:
    """[sample, frame, tap, term] of unit power, with white errors and in single precision."""
    snr = np.reshape(snr, (-1, 1, 1, 1))
    power = np.where(snr < CLEAN, noise_power(snr, history.shape[2]), 0)
    return with_noise(history, power, rng).astype(np.complex64)


@dataclass(frozen=True)
class Samples:
    frames: Complex  #: [sample, frame, tap, term], free of noise
    max_doppler: Real  #: [sample], Hz
    frame_period: float

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, rows: slice | np.ndarray) -> "Samples":
        return Samples(self.frames[rows], self.max_doppler[rows], self.frame_period)

    @classmethod
    def cut(cls, data: ChannelFile, terms: int, frames: int) -> "Samples":
        """A file's links in pieces of so many frames, in order. Pieces with a gap are left out."""
        if data.max_doppler is None:
            raise ValueError("the channel file needs a max_doppler (--max-doppler, in Hz)")
        _, length, taps = data.h.shape
        pieces = length // (frames * terms)
        if not pieces:
            raise ValueError(
                f"a link needs {frames} frames of {terms} samples, and has {length} samples"
            )
        h = data.h[:, : pieces * frames * terms].reshape(-1, terms, taps).swapaxes(1, 2)
        whole = np.flatnonzero(energies(h)[1].reshape(-1, frames).all(1))
        doppler, period = np.repeat(data.max_doppler, pieces), terms * data.sample_period
        return cls(h.reshape(-1, frames, taps, terms), doppler, period)[whole]

    def as_file(self, origin: str) -> ChannelFile:
        count, _, taps, terms = self.frames.shape
        h = self.frames.swapaxes(2, 3).reshape(count, -1, taps)
        return ChannelFile(h, self.frame_period / terms, self.max_doppler, origin)
