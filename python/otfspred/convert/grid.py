"""How a channel shows in the window around a delay-Doppler pilot."""

import numpy as np

from .. import _dsp
from ..arrays import Complex, Real
from ..csi import CsiCodec
from .require import require


def echoes(
    delays: np.ndarray,
    pilot: tuple[int, int],
    rows: int,
    slots: int,
    slot_prefix: int,
    slot_padding: int,
    frame_prefix: int,
) -> tuple[Real, Real]:
    """For each tap, the sample of a slot that holds its echo, and the echo's phase in turns."""
    row, column = pilot
    require(0 <= row < rows and 0 <= column < slots, f"pilot {pilot} is outside the grid")
    echo: Real = row + delays.astype(float)
    require(echo[0] >= 0, f"precursor_taps must not exceed the pilot's row, {row}")
    guard = slot_prefix or slot_padding or frame_prefix
    require(
        echo[-1] < rows or delays[-1] <= guard,
        f"the pilot's echoes pass the last row, and a prefix or padding of {guard} samples "
        f"does not cover their delay of {delays[-1]}",
    )
    if slot_prefix:
        return echo % rows, np.zeros(len(echo))
    if slot_padding:
        return echo, np.zeros(len(echo))
    return echo % rows, -(echo // rows) * column / slots  # a late echo is the previous slot's


def matrices(
    cycles: float, terms: int, times: Real, turns: Real, columns: int
) -> tuple[Complex, Complex]:
    """Item to window [tap, column, Q] and its least-squares inverse, for times [tap, slot]."""
    slots = times.shape[1]
    require(
        terms <= columns <= slots,
        f"window_columns must be from doppler_terms ({terms}, set by max_doppler) "
        f"to doppler_bins ({slots}), not {columns}",
    )
    weights = _dsp.interpolator(cycles, terms, times.ravel())
    basis = (
        weights.reshape(*times.shape, terms)
        @ CsiCodec(terms).to_samples(np.eye(terms, dtype=complex)).T
    )
    spectra = np.fft.fft(basis, axis=1, norm="forward")[:, np.arange(columns) - columns // 2]
    response = np.exp(2j * np.pi * turns)[:, None, None] * spectra
    return response, np.linalg.pinv(response)
