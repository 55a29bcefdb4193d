"""The Fourier transform on any even grid of frequencies."""

import numpy as np
import scipy.fft

from ..arrays import Complex, Real


class Zoom:
    """out[k] = sum over n of x[n] exp(-j 2 pi step (n + first_in) (k + first_out)).

    Bluestein's algorithm, as `scipy.signal.CZT`, whose import alone takes half a second.
    """

    def __init__(
        self, step: float, inputs: int, outputs: int, first_in: float = 0, first_out: float = 0
    ) -> None:
        self._size = scipy.fft.next_fast_len(inputs + outputs - 1)
        self._kept = slice(inputs - 1, inputs + outputs - 1)
        parts = (
            np.arange(inputs) + first_in,
            np.arange(outputs) + first_out,
            np.arange(1 - inputs, outputs) + first_out - first_in,
        )
        self._before, self._after, between = (np.exp(-1j * np.pi * step * x * x) for x in parts)
        self._response = scipy.fft.fft(between.conj(), self._size)

    def _convolved(self, x: Complex) -> Complex:
        padded = np.zeros((*x.shape[:-1], self._size), x.dtype)
        np.multiply(x, self._before.astype(x.dtype), out=padded[..., : x.shape[-1]])
        padded = scipy.fft.fft(padded, overwrite_x=True)
        padded *= self._response.astype(x.dtype)
        return scipy.fft.ifft(padded, overwrite_x=True)[..., self._kept]

    def __call__(self, x: Complex) -> Complex:
        """Transforms the last axis."""
        return self._convolved(x) * self._after

    def power(self, x: Complex) -> Real:
        """The squared magnitude of the transform, in the precision of `x`."""
        return np.square(np.abs(self._convolved(x)))

    def adjoint(self, y: Complex) -> Complex:
        padded = np.zeros((*y.shape[:-1], self._size), complex)
        padded[..., self._kept] = y * self._after.conj()
        padded = scipy.fft.ifft(scipy.fft.fft(padded) * self._response.conj())
        return padded[..., : len(self._before)] * self._before.conj()
