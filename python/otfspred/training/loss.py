"""The Wiener filter in torch, so that prediction errors can train the spectrum."""

import numpy as np
import scipy.linalg
import torch

from ..arrays import Complex, Real
from ..predictors.features import BINS
from .examples import FUTURE, TERMS, Batch

#: The error power, relative to the tap's, below which nothing more is gained.
FLOOR = 1e-4


def autocorrelation(spectrum: torch.Tensor, fft_size: torch.Tensor, lags: int) -> torch.Tensor:
    """`features.to_autocorrelation`, for examples with different FFT sizes."""
    lag = torch.arange(lags, dtype=torch.float64, device=spectrum.device)
    result = torch.zeros(len(spectrum), lags, dtype=torch.complex128, device=spectrum.device)
    for size in fft_size.unique().tolist():
        rows = fft_size == size
        waves = torch.fft.ifft(spectrum[rows].double(), size)[:, :lags] * (size / BINS)
        result[rows] = (
            waves * torch.exp(-1j * torch.pi * BINS / size * lag) * torch.sinc(lag / size)
        )
    return result


def _power(values: torch.Tensor) -> torch.Tensor:
    return values.real.square() + values.imag.square()


def _solve(correlation: Complex, observed: Complex, noise: Real) -> Complex:
    """[FUTURE + 1, window]: each future sample's weights, then covariance^-1 observed."""
    window = len(observed)
    rows = scipy.linalg.toeplitz(correlation, correlation[:window].conj())
    rows[np.diag_indices(window)] += noise
    factor = scipy.linalg.cho_factor(rows[:window], check_finite=False)
    right = np.vstack([rows[window:].conj(), observed]).T
    return scipy.linalg.cho_solve(factor, right, check_finite=False).T


def wiener(
    correlation: torch.Tensor, observed: torch.Tensor, noise: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Mean and error variance of the FUTURE samples, and the first frame's error covariance.

    The optimal weights are found outside the graph. Both results are then written in forms that
    are stationary in the weights, so the gradient is exact at a fraction of the cost.
    """
    window = observed.shape[1]
    size = 2 * (window + FUTURE)
    with torch.no_grad():
        examples = (part.detach().cpu().numpy() for part in (correlation, observed, noise))
        solved = torch.from_numpy(np.array(list(map(_solve, *examples)))).to(observed.device)
        weights, innovation = solved[:, :-1], solved[:, -1]
        one = torch.eye(FUTURE, device=observed.device).expand(len(observed), -1, -1)
        response = torch.fft.fft(torch.cat([-weights, one], 2), size)  # of each error filter
        drive = torch.fft.fft(innovation, size)

    density = torch.fft.hfft(correlation, size) / size

    def product(through: torch.Tensor, rows: int, left: torch.Tensor, sign: int) -> torch.Tensor:
        """Error filters times the covariance of signal and noise, times other filters."""
        signal = (through * density[:, None]) @ response[:, :rows].mH
        return (signal + sign * (left * noise[:, None]) @ weights[:, :rows].mH).mT

    mean = weights.conj() @ observed[..., None] + product(
        drive[:, None], FUTURE, innovation[:, None], -1
    )
    variance = _power(response) @ density[..., None] + _power(weights) @ noise[..., None]
    covariance = product(response[:, :TERMS], TERMS, weights[:, :TERMS], 1)
    return mean[..., 0], variance[..., 0], covariance


def prediction_loss(network: torch.nn.Module, batch: Batch, device: torch.device) -> torch.Tensor:
    """The Gaussian negative log-likelihood per sample of what really followed.

    The next frame is scored with its full covariance, as the equalizer uses it, and every frame
    by its mean error power, as NMSE is.
    """
    spectra, descriptor, fft_size, observed, stated, future = (
        torch.from_numpy(field).to(device) for field in batch
    )
    spectrum, noise = network(spectra, descriptor)
    correlation = autocorrelation(spectrum, fft_size, observed.shape[1] + FUTURE)
    mean, variance, covariance = wiener(correlation, observed, stated + noise[:, None])
    error = future - mean

    power = _power(error).unflatten(1, (-1, TERMS)).mean(-1) + FLOOR
    variance = variance.unflatten(1, (-1, TERMS)).mean(-1) + FLOOR
    by_frame = variance.log() + power / variance

    floor = FLOOR * torch.eye(TERMS, device=device)
    factor = torch.linalg.cholesky(covariance + floor)
    white = torch.linalg.solve_triangular(factor, error[:, :TERMS, None], upper=False)
    misfit = _power(white).mean((1, 2))
    joint = 2 * factor.diagonal(dim1=1, dim2=2).real.log().mean(1) + misfit

    loss = joint + by_frame[:, 0] + 0.5 * by_frame[:, 1:].mean(1)
    # A handover cannot be foreseen; it may raise the expected error, but not swamp a batch.
    return torch.where(loss < 20, loss, 20 * (1 + (loss.clamp(min=20) / 20).log())).mean()
