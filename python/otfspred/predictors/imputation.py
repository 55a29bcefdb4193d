"""Stand-ins for missing samples, so that gaps throw no images across a measured spectrum.

Only the Doppler, the noise and the spectra are measured on them. The filters skip the gaps.
"""

import numpy as np
import scipy.linalg

from .. import _dsp
from ..arrays import Complex, Mask

#: The latest known samples, from which the band and the noise are found.
BAND_SAMPLES = 64
#: The band edges that are tried: in cycles per sample, or over a Doppler tag, which may be low.
EDGES, OVER_TAG = np.geomspace(0.002, 0.5, 25), np.array([1, 1.3, 2, 4, 8, 32])
#: The noise powers that are tried, over the signal's.
NOISES = np.geomspace(1e-9, 10, 41)
#: Of the autoregression: its order, which spans six default frames, and how often it is refitted.
#: On validation links, three refits bring a train with every second frame to 2 dB of a whole one.
ORDER, REFITS = 48, 3


def _band(samples: Complex, times: np.ndarray, doppler: float | None) -> tuple[float, float]:
    """The edge and the relative noise of the flat band that makes [tap, time] likeliest.

    Of the aliases that regular gaps allow, that is the narrowest.
    """
    edges = np.unique(np.minimum(doppler * OVER_TAG, 0.5)) if doppler else EDGES
    values, vectors = np.linalg.eigh(np.sinc(2 * edges[:, None, None] * (times[:, None] - times)))
    power = np.sum(np.abs(samples @ vectors) ** 2, 1)[:, None]
    variance = values[:, None] + NOISES[:, None]  # [edge, noise, eigenvector]
    cost = np.log(np.mean(power / variance, 2)) + np.log(variance).mean(2)
    edge, noise = np.unravel_index(cost.argmin(), cost.shape)
    return edges[edge], NOISES[noise]


def imputed(samples: Complex, known: Mask, doppler: float | None) -> Complex:
    """[tap, time], with the samples that are not `known` interpolated from the others.

    Each principal component of the taps is first taken to fill a flat band. Then an autoregression
    is fitted to the result and interpolates again, in turns. The stand-ins get noise like that of
    the known samples, or the noise floor would have holes.
    """
    samples, times = samples * known, np.flatnonzero(known)[-BAND_SAMPLES:]
    basis = np.linalg.svd(samples, full_matrices=False)[0]
    components = basis.conj().T @ samples
    powers = np.mean(np.abs(components[:, known]) ** 2, 1)
    edge, share = _band(components[:, times], times, doppler)
    usual_noise = powers.sum() / len(samples) * share / (1 + share)
    order = min(ORDER, len(known) // 3)
    rng = np.random.default_rng(0)  # the same history gives the same result
    for component, power in zip(components, powers, strict=True):
        if power == 0:
            continue
        noise = min(usual_noise, power) + NOISES[0] * power
        white = rng.standard_normal(2 * len(known)).view(complex) * ~known * np.sqrt(noise / 2)
        correlation = max(power - noise, 0) * np.sinc(2 * edge * np.arange(order + 1))
        correlation[0] += noise
        flat = np.append(1, -scipy.linalg.solve_toeplitz(correlation[:-1], correlation[1:]))
        component[:] = _dsp.interpolate(component, known, flat) + white
        for _ in range(REFITS if power > 3 * noise else 0):
            polynomial = _dsp.burg(component, np.ones(len(known)), order)[0]
            component[:] = _dsp.interpolate(component, known, polynomial) + white
    return basis @ components
