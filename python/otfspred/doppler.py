"""The maximum Doppler of a channel that is too short for a spectrum."""

import numpy as np

from .arrays import Complex

#: Samples that `DopplerEstimator` needs.
ENOUGH = 24


def rough_doppler(older: Complex, newer: Complex) -> float:
    """In cycles per sample, as if Jakes fading made the steps between those adjacent samples."""
    step = np.linalg.norm(newer - older) / np.linalg.norm(newer + older).clip(1e-300)
    return float(np.arctan(step) * np.sqrt(2) / np.pi)
