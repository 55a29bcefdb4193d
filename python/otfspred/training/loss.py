"""The Wiener filter again, differentiable, so that prediction errors can train the spectrum."""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.linalg import blas, lapack

from .. import _dsp
from ..arrays import Complex, Real
from ..predictors.features import Axis, Features
from ..predictors.spectral import RENEW_MISFIT
from .examples import FUTURE, TERMS, Batch

FRAMES = FUTURE // TERMS
#: The error power, relative to the stream's, below which nothing more is gained.
FLOOR = 1e-6
#: What the error of a frame counts, by how far ahead it is; and the next frame's covariance.
HORIZON_WEIGHTS, COVARIANCE_WEIGHT = (1.0, 0.17, 0.17, 0.17, 0.03, 0.03, 0.03, 0.03), 0.3


class _Conditioned:
    """One example's FUTURE samples, given the window before them."""

    def __init__(self, spectrum: Real, noise: Real, observed: Complex, doppler: float) -> None:
        window, self.axis = len(observed), Axis(doppler)
        correlation = self.axis.correlation(spectrum, window + FUTURE)
        self.kernel = _dsp.ChirpKernel(correlation, self.axis.rates, window)
        upper = self.kernel.dense()
        seen = upper[:window, :window]
        seen[np.diag_indices(window)] += noise
        factor, failed = lapack.zpotrf(seen, clean=False)
        if failed:
            raise np.linalg.LinAlgError("a predicted spectrum is not a covariance")
        right = np.column_stack([upper[:window, window:], observed])
        white = blas.ztrsm(1, factor, right, trans_a=2)
        explained = np.triu(blas.zherk(1, white, trans=2))
        self.mean = explained[:-1, -1]
        covariance = np.triu(upper[window:, window:]) - explained[:-1, :-1]
        self.covariance = covariance + np.triu(covariance, 1).conj().T
        self.solved = blas.ztrsm(1, factor, white)  # each sample's weights, then the innovation

    def gradients(self, by_mean: Complex, by_covariance: Complex) -> tuple[Real, Real]:
        """By spectrum and by noise. The weights are optimal, so their own change counts nothing."""
        weights, innovation = self.solved[:, :-1], self.solved[:, -1:]
        window = len(weights)
        by_covariance = (by_covariance + by_covariance.conj().T) / 2
        across = innovation * by_mean.conj() / 2 - weights @ by_covariance
        left = np.hstack([across, weights @ by_mean[:, None] / 2])
        by_kernel = np.empty((window + FUTURE, window + FUTURE), complex)
        by_kernel[:window, :window] = -left @ self.solved.conj().T
        by_kernel[:window, window:] = across
        by_kernel[window:, window:] = by_covariance
        by_spectrum = self.axis.gradient(self.kernel.gradient(by_kernel))
        return by_spectrum, by_kernel.diagonal()[:window].real


def _numbers(tensors: tuple[torch.Tensor, ...]) -> list[np.ndarray]:
    return [tensor.detach().resolve_conj().cpu().numpy() for tensor in tensors]


def _stacked(results: list[tuple], device: torch.device) -> tuple[torch.Tensor, ...]:
    return tuple(torch.from_numpy(np.array(part)).to(device) for part in zip(*results, strict=True))


class _Condition(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:  # noqa: ANN401
        context.examples = list(map(_Conditioned, *_numbers(inputs)))
        return _stacked([(one.mean, one.covariance) for one in context.examples], inputs[0].device)

    @staticmethod
    def backward(context: Any, *by: torch.Tensor) -> tuple[torch.Tensor | None, ...]:  # noqa: ANN401
        gradients = list(map(_Conditioned.gradients, context.examples, *_numbers(by)))
        return *_stacked(gradients, by[0].device), None, None


def _power(values: torch.Tensor) -> torch.Tensor:
    return values.real.square() + values.imag.square()


class Forecast(NamedTuple):
    """Of the FUTURE samples, as the streaming filter makes it while their frames come in."""

    mean: torch.Tensor  #: [example, sample, frames observed so far]
    variance: torch.Tensor  #: the same
    covariance: torch.Tensor  #: [example, frame, TERMS, TERMS], given all frames before
    misfit: torch.Tensor  #: [example, frame], the mean whitened power of its observed error


def wiener(
    spectrum: torch.Tensor, noise: torch.Tensor, observed: torch.Tensor, doppler: torch.Tensor
) -> Forecast:
    """`noise` and `observed` are [example, window + FUTURE]."""
    mean, covariance = _Condition.apply(
        spectrum.double(), noise[:, :-FUTURE], observed[:, :-FUTURE], doppler
    )
    factor = torch.linalg.cholesky(covariance + noise[:, -FUTURE:].diag_embed())
    news = torch.linalg.solve_triangular(
        factor, (observed[:, -FUTURE:] - mean)[..., None], upper=False
    )
    frame = torch.arange(FUTURE, device=noise.device) // TERMS
    arrived = (frame[:, None] < frame[::TERMS]).double()
    gain = (factor * (frame[:, None] > frame)).unflatten(1, (FRAMES, TERMS))
    blocks = covariance.reshape(-1, FRAMES, TERMS, FRAMES, TERMS).diagonal(dim1=1, dim2=3)
    return Forecast(
        mean[..., None] + factor @ (news * arrived),
        covariance.diagonal(dim1=1, dim2=2).real[..., None] - _power(factor) @ arrived,
        blocks.permute(0, 3, 1, 2) - gain @ gain.mH,
        _power(news).reshape(-1, FRAMES, TERMS).mean(2),
    )


def _tempered(misfit: torch.Tensor) -> torch.Tensor:
    """A handover cannot be foreseen; it may raise the expected error, but not swamp a batch."""
    return torch.where(misfit < 30, misfit, 30 * (1 + (misfit.clamp(min=30) / 30).log()))


def prediction_loss(network: torch.nn.Module, batch: Batch, device: torch.device) -> torch.Tensor:
    """The Gaussian negative log-likelihood per sample of what really followed.

    As on the streaming path, a spectrum serves several frames, or until one surprises the filter.
    Each is scored by its mean error power, as NMSE is, and the next frame also with its full
    covariance, as the equalizer uses it.
    """
    data = Batch(*(torch.from_numpy(field).to(device) for field in batch))
    spectrum, noise, caution = network(*data[: len(Features._fields)])
    forecast = wiener(spectrum, data.stated_noise + noise[:, None], data.observed, data.doppler)
    error = (data.future[..., None] - forecast.mean).unflatten(1, (FRAMES, TERMS))
    recorded = torch.as_tensor(data.recorded).unflatten(1, (FRAMES, TERMS))
    count = recorded.sum(2, keepdim=True)
    share = recorded[..., None].double() / count.clamp(min=1)[..., None]  # of a frame's mean

    frame = torch.arange(FRAMES, device=device)
    surprising = (forecast.misfit > RENEW_MISFIT).long()
    kept = (frame < data.served[:, None]) & (surprising.cumsum(1) == surprising)
    used = kept / data.served[:, None]  # [example, frames observed]
    ahead = frame[:, None] - frame
    weights = torch.tensor(HORIZON_WEIGHTS, device=device)[ahead] * (ahead >= 0) * count / TERMS
    variance = (share * forecast.variance.unflatten(1, (FRAMES, TERMS))).sum(2).clamp(min=0)
    variance = variance * caution[:, None, None] + FLOOR
    by_frame = variance.log() + _tempered(((share * _power(error)).sum(2) + FLOOR) / variance)

    # An equalizer gains nothing from directions of the covariance far below its noise.
    floor = (0.1 * data.floor + FLOOR)[:, None, None, None] * torch.eye(TERMS, device=device)
    factor = torch.linalg.cholesky(forecast.covariance * caution[:, None, None, None] + floor)
    following = error.diagonal(dim1=1, dim2=3).mT[..., None]
    misfit = _power(torch.linalg.solve_triangular(factor, following, upper=False)).mean((2, 3))
    joint = 2 * factor.diagonal(dim1=2, dim2=3).real.log().mean(2) + _tempered(misfit)
    joint = joint * recorded.all(2)
    return (used * ((weights * by_frame).sum(1) + COVARIANCE_WEIGHT * joint)).sum(1).mean()
