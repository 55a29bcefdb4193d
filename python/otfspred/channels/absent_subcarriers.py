"""A frequency response where a file has none: at DC, or between pilots."""

import numpy as np

from ..arrays import Complex, Real

#: Absent subcarriers within RUN places are estimated together, from the NEAREST known ones.
RUN, NEAREST = 64, 64
#: The delay windows that are tried: their widths, and their centres' number, in 1 / spacing.
WIDTHS, CENTRES = np.geomspace(1 / 256, 1, 17), 1024
#: The noise powers that are tried, over the signal's.
NOISES = np.geomspace(1e-7, 1, 8)


def _delay_window(h: Complex, at: np.ndarray) -> tuple[float, float, float]:
    """The width, centre and noise of the likeliest flat delay profile of [time, known] `at` those.

    Of the aliases that regular holes allow, it takes those that lie closest together. For n
    subcarriers of sample covariance S, the likeliest R minimises n log tr(R^-1 S) + log det R.
    """
    lags, sample, fits = np.subtract.outer(at, at), h.T @ h.conj(), []
    bins = lags.ravel() % CENTRES
    for width in WIDTHS:
        values, vectors = np.linalg.eigh(np.sinc(width * lags))
        for noise in NOISES:
            terms = np.ravel(sample * (vectors / (values + noise) @ vectors.T))
            real, imaginary = (np.bincount(bins, x, CENTRES) for x in (terms.real, terms.imag))
            misfit = np.fft.ifft(real + 1j * imaginary).real  # tr(R^-1 S) at every centre
            cost = np.log(misfit.min()) + np.log(values + noise).mean()
            fits.append((cost, width, misfit.argmin() / CENTRES, noise))
    return min(fits)[1:]


def bridged(h: Complex, wanted: np.ndarray) -> tuple[Complex, Real]:
    """[time, subcarrier] with LMMSE estimates of those `wanted` that are always zero.

    Also each subcarrier's expected error over the mean power, beyond the others' noise.
    """
    used, h, error = np.flatnonzero(h.any(0)), h.copy(), np.zeros(h.shape[1])
    absent = np.setdiff1d(wanted, used)
    runs = (absent - absent[:1]) // RUN
    for holes in (absent[runs == run] for run in np.unique(runs)):
        at = used[np.argsort(np.abs(used - (holes[0] + holes[-1]) / 2))[:NEAREST]]
        width, centre, noise = _delay_window(h[:, at], at)
        lags = np.subtract.outer(np.r_[at, holes], at)
        among, across = np.split(
            np.sinc(width * lags) * np.exp(-2j * np.pi * centre * lags), [len(at)]
        )
        weights = across @ np.linalg.inv(among + noise * np.eye(len(at)))
        h[:, holes] = h[:, at] @ weights.T
        error[holes] = np.maximum(1 - np.sum(weights * across.conj(), 1).real - noise, 0)
    return h, error
