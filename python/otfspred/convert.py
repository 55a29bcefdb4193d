"""Converts between the CSI item and the estimates of other OTFS receivers."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from . import _dsp
from .arrays import Complex, Real
from .channels.rays import raised_cosine
from .csi import CsiCodec

#: Points per tap, and per Doppler term, of the search that starts a path's fit.
SEARCH_DENSITY = 4
#: Share of an item's energy below which no further path is sought.
NEGLIGIBLE = 1e-6
#: Keeps two paths that nearly coincide from taking huge, opposite gains.
RIDGE = 1e-4


class Paths(NamedTuple):
    """Arrays [..., path]."""

    gain: Complex
    delay: Real  #: seconds
    doppler: Real  #: Hz


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def _doppler_terms(slots: int, period: float, max_doppler: float) -> int:
    """The Q of a frame of ours that has as many slots and Doppler cycles."""
    try:
        return _dsp.Frame(
            doppler_bins=slots,
            subcarrier_spacing=slots / period,
            carrier_frequency=3e9,
            max_speed=max_doppler / _dsp.doppler_shift(1, 3e9),
        ).doppler_terms
    except ValueError as error:
        raise ValueError(
            f"max_doppler of {max_doppler:g} Hz turns {max_doppler * period:.3g} cycles a frame, "
            f"more than an item can hold with {slots} doppler_bins"
        ) from error


class Converter:
    """Converts one frame layout's pilot windows and path lists to CSI items, and back.

    A frame period is `frame_prefix` samples, then N slots, each of `slot_prefix` samples of cyclic
    prefix, M samples and `slot_padding` zeros. `pilot` is the pilot's (row, column). Tap l is a
    delay of l - `precursor_taps` samples. The window has a row for each tap, and the
    `window_columns` columns (all N by default) around the pilot's.

    A path adds gain * pulse(tap's delay - delay) * exp(j 2 pi doppler * s) to a tap, where s is
    `path_phase`: "t" or "t-tau". In every frame, t is 0 at sample `time_origin` of the period: by
    default, the first after the prefixes. `pulse` takes samples.
    """

    def __init__(
        self,
        delay_bins: int,
        doppler_bins: int,
        sample_rate: float,
        *,
        delay_taps: int,
        max_doppler: float,
        slot_prefix: int = 0,
        slot_padding: int = 0,
        frame_prefix: int = 0,
        precursor_taps: int = 0,
        pilot: tuple[int, int] | None = None,
        window_columns: int | None = None,
        path_phase: Literal["t", "t-tau"] = "t-tau",
        time_origin: float | None = None,
        pulse: Callable[[Real], Real] = raised_cosine,
    ) -> None:
        _require(delay_bins >= 1 and doppler_bins >= 2, "the grid must be at least 1 x 2")
        _require(0 < sample_rate < math.inf, f"sample_rate must be positive, not {sample_rate}")
        _require(0 < max_doppler < math.inf, f"max_doppler must be positive, not {max_doppler}")
        _require(
            min(slot_prefix, slot_padding, frame_prefix) >= 0,
            "slot_prefix, slot_padding and frame_prefix must not be negative",
        )
        _require(
            0 <= precursor_taps < delay_taps <= delay_bins,
            "0 <= precursor_taps < delay_taps <= delay_bins must hold, "
            f"and they are {precursor_taps}, {delay_taps} and {delay_bins}",
        )
        _require(path_phase in ("t", "t-tau"), f"path_phase is 't' or 't-tau', not {path_phase!r}")

        pitch, start = slot_prefix + delay_bins + slot_padding, frame_prefix + slot_prefix
        length = frame_prefix + doppler_bins * pitch
        self.delay_taps, self.max_doppler = delay_taps, max_doppler
        self.frame_period = length / sample_rate
        self.doppler_terms = terms = _doppler_terms(doppler_bins, self.frame_period, max_doppler)
        self._codec = CsiCodec(terms)
        self._tap_delays = np.arange(delay_taps) - precursor_taps

        self._sample_rate, self._pulse, self._path_phase = sample_rate, pulse, path_phase
        origin = start if time_origin is None else time_origin
        self._times = ((np.arange(terms) + 0.5) * length / terms - origin) / sample_rate
        # Closer than whole bins, whose sum would repeat every frame and so err at the frame's ends.
        self._lattice = (
            (np.arange(terms) - (terms - 1) / 2) * terms / (terms + 3) / self.frame_period
        )
        self._to_lattice = (
            np.linalg.inv(self._pulses(self._tap_delays / sample_rate).T),
            np.linalg.inv(self._tones(self._lattice)),
        )

        self._grid: tuple[Complex, Complex] | None = None
        if pilot is not None:
            rows, turns = self._echoes(
                pilot, delay_bins, doppler_bins, slot_prefix, slot_padding, frame_prefix
            )
            times = (start + rows[:, None] + pitch * np.arange(doppler_bins)) / length
            columns = doppler_bins if window_columns is None else window_columns
            self._grid = self._grid_matrices(times, turns, columns)

    @property
    def block_settings(self) -> dict[str, Any]:
        """The keyword arguments of `csi_predictor`."""
        return {key: getattr(self, key) for key in ("delay_taps", "doppler_terms", "frame_period")}

    def from_grid(self, window: ArrayLike) -> Complex:
        """The items [..., L * Q] nearest to windows [..., L, column] of received bins / pilot."""
        fit, window = self._matrices()[1], np.asarray(window)
        shape = (self.delay_taps, fit.shape[-1])
        _require(
            window.shape[-2:] == shape,
            f"a window is delay_taps x window_columns, {shape}, but the shape is {window.shape}",
        )
        return self._flat((fit @ window[..., None])[..., 0])

    def to_grid(self, item: ArrayLike) -> Complex:
        """The windows [..., L, column] that a unit pilot gives in the channels [..., L * Q]."""
        return (self._matrices()[0] @ self._taps(item)[..., None])[..., 0]

    def covariance(self, variance: ArrayLike) -> Complex:
        """Covariance items [..., L * Q * Q] for white noise of `variance` [...] in a window's bins.

        That is the noise power of a received bin over the pilot's energy.
        """
        fit, variance = self._matrices()[1], np.asarray(variance, float)
        _require(not (variance < 0).any(), "variance must not be negative: it is not in dB")
        unit = (fit @ fit.conj().swapaxes(1, 2)).ravel()
        return (variance[..., None] * unit).astype(np.complex64)

    def from_paths(self, gain: ArrayLike, delay: ArrayLike, doppler: ArrayLike) -> Complex:
        """The items [..., L * Q] of paths [..., path], with `delay` in seconds, `doppler` in Hz."""
        gain, delay, doppler = np.asarray(gain), np.asarray(delay), np.asarray(doppler)
        _require(
            gain.ndim and gain.shape[-1:] == delay.shape[-1:] == doppler.shape[-1:],
            "gain, delay and doppler need one value for each path, "
            f"but their shapes are {gain.shape}, {delay.shape} and {doppler.shape}",
        )
        self._check_range(delay, doppler)
        tones = (gain * self._delay_phase(delay, doppler))[..., None] * self._tones(doppler)
        return self._flat(self._codec.to_item(self._pulses(delay).swapaxes(-1, -2) @ tones))

    def to_paths(self, item: ArrayLike, resolve: int = 0) -> Paths:
        """Paths [..., resolve + L * Q] whose sum is the item; of no gain if nothing is known.

        The first `resolve` are fitted, strongest first, to the channel's own paths. The others lie
        on a fixed lattice and hold the remainder.
        """
        _require(resolve >= 0, f"resolve must not be negative, not {resolve}")
        taps = self._taps(item)
        known = np.isfinite(taps).all(axis=(-2, -1), keepdims=True)
        samples = self._codec.to_samples(np.where(known, taps, 0))
        batch = samples.shape[:-2]
        shape = (*batch, resolve + self.delay_taps * self.doppler_terms)
        gain, delay, doppler = np.zeros(shape, complex), np.zeros(shape), np.zeros(shape)
        for index in np.ndindex(batch) if resolve else ():
            found, samples[index] = self._resolve(samples[index], resolve)
            for array, values in zip((gain, delay, doppler), found, strict=True):
                array[index][: len(values)] = values
        left, right = self._to_lattice
        gain[..., resolve:] = (left @ samples @ right).reshape(*batch, shape[-1] - resolve)
        delay[..., resolve:] = np.repeat(self._tap_delays / self._sample_rate, self.doppler_terms)
        doppler[..., resolve:] = np.tile(self._lattice, self.delay_taps)
        return Paths(gain / self._delay_phase(delay, doppler), delay, doppler)

    def _taps(self, item: ArrayLike) -> Complex:
        item, shape = np.asarray(item), (self.delay_taps, self.doppler_terms)
        _require(
            item.shape[-1:] == (math.prod(shape),),
            f"an item has delay_taps * doppler_terms = {math.prod(shape)} values, "
            f"but the shape is {item.shape}",
        )
        return item.reshape(*item.shape[:-1], *shape)

    def _flat(self, taps: Complex) -> Complex:
        size = self.delay_taps * self.doppler_terms
        return taps.reshape(*taps.shape[:-2], size).astype(np.complex64)

    def _echoes(
        self,
        pilot: tuple[int, int],
        rows: int,
        slots: int,
        slot_prefix: int,
        slot_padding: int,
        frame_prefix: int,
    ) -> tuple[Real, Real]:
        """For each tap, the sample of a slot that holds its echo, and the echo's phase in turns."""
        row, column = pilot
        _require(0 <= row < rows and 0 <= column < slots, f"pilot {pilot} is outside the grid")
        echo: Real = row + self._tap_delays.astype(float)
        _require(echo[0] >= 0, f"precursor_taps must not exceed the pilot's row, {row}")
        guard = slot_prefix or slot_padding or frame_prefix
        _require(
            echo[-1] < rows or self._tap_delays[-1] <= guard,
            f"the pilot's echoes pass the last row, and a prefix or padding of {guard} samples "
            f"does not cover their delay of {self._tap_delays[-1]}",
        )
        if slot_prefix:
            return echo % rows, np.zeros(len(echo))
        if slot_padding:
            return echo, np.zeros(len(echo))
        return echo % rows, -(echo // rows) * column / slots  # a late echo is the previous slot's

    def _grid_matrices(self, times: Real, turns: Real, columns: int) -> tuple[Complex, Complex]:
        """Item to window [tap, column, Q] and its least-squares inverse, for times [tap, slot]."""
        slots, terms = times.shape[1], self.doppler_terms
        _require(
            terms <= columns <= slots,
            f"window_columns must be from doppler_terms ({terms}, set by max_doppler) "
            f"to doppler_bins ({slots}), not {columns}",
        )
        weights = _dsp.interpolator(self.max_doppler * self.frame_period, terms, times.ravel())
        basis = (
            weights.reshape(*times.shape, terms)
            @ self._codec.to_samples(np.eye(terms, dtype=complex)).T
        )
        spectra = np.fft.fft(basis, axis=1, norm="forward")[:, np.arange(columns) - columns // 2]
        response = np.exp(2j * np.pi * turns)[:, None, None] * spectra
        return response, np.linalg.pinv(response)

    def _matrices(self) -> tuple[Complex, Complex]:
        if self._grid is None:
            raise ValueError("grids and covariances need the Converter's pilot=(row, column)")
        return self._grid

    def _pulses(self, delay: Real) -> Real:
        return self._pulse(self._tap_delays - delay[..., None] * self._sample_rate)

    def _tones(self, doppler: Real) -> Complex:
        return np.exp(2j * np.pi * doppler[..., None] * self._times)

    def _delay_phase(self, delay: Real, doppler: Real) -> Complex:
        """What takes a gain from the user's `path_phase` to "t"."""
        return np.exp(-2j * np.pi * (self._path_phase == "t-tau") * doppler * delay)

    def _check_range(self, delay: Real, doppler: Real) -> None:
        first, last = self._tap_delays[[0, -1]]
        samples = delay * self._sample_rate
        outside = (samples < first - 0.5) | (samples > last + 0.5)
        if outside.any():
            raise ValueError(
                f"a delay of {delay[outside][0]:g} s is {samples[outside][0]:g} samples, and the "
                f"taps span {first} to {last}: raise delay_taps or precursor_taps"
            )
        limit = self.doppler_terms / (2 * self.frame_period)
        aliased = np.abs(doppler) > limit
        if aliased.any():
            raise ValueError(
                f"a Doppler of {doppler[aliased][0]:g} Hz is beyond the {limit:.0f} Hz that "
                f"{self.doppler_terms} doppler_terms hold: raise max_doppler"
            )

    def _resolve(self, samples: Complex, count: int) -> tuple[Paths, Complex]:
        """Up to `count` paths in samples [L, Q], and what they leave.

        Each starts at the peak of the remainder's matched filter; then all are fitted together,
        with the gains eliminated by least squares.
        """
        scale = float(np.linalg.norm(samples)) or 1.0
        target = residual = samples.ravel() / scale
        first, last = self._tap_delays[[0, -1]]
        low, high = (first - 0.49, -1), (last + 0.49, 1)
        unit = np.array([1 / self._sample_rate, self.max_doppler])
        delays = np.linspace(first, last, SEARCH_DENSITY * (last - first) + 1)
        dopplers = np.linspace(-1, 1, SEARCH_DENSITY * self.doppler_terms + 1)
        pulses, tones = self._pulses(delays * unit[0]), self._tones(dopplers * unit[1])
        pulses = pulses / np.linalg.norm(pulses, axis=1, keepdims=True)
        ridge = RIDGE * self.doppler_terms

        def project(places: Real) -> tuple[Complex, Complex]:
            delay, doppler = (places.reshape(-1, 2) * unit).T
            atoms = self._pulses(delay)[:, :, None] * self._tones(doppler)[:, None, :]
            atoms = atoms.reshape(len(delay), -1)
            gram = atoms.conj() @ atoms.T + ridge * np.eye(len(delay))
            gain = np.linalg.solve(gram, atoms.conj() @ target)
            return gain, target - gain @ atoms

        def misfit(places: Real) -> Real:
            gain, error = project(places)
            return np.append(error, math.sqrt(ridge) * gain).view(float)

        gain: Complex = np.zeros(0, complex)
        places = np.zeros(0)
        while len(gain) < count and np.vdot(residual, residual).real > NEGLIGIBLE:
            match = np.abs(pulses @ residual.reshape(samples.shape) @ tones.conj().T)
            row, column = np.unravel_index(match.argmax(), match.shape)
            places = least_squares(
                misfit,
                np.append(places, (delays[row], dopplers[column])),
                bounds=(np.tile(low, len(gain) + 1), np.tile(high, len(gain) + 1)),
                ftol=1e-4,
                max_nfev=20,
            ).x
            gain, residual = project(places)
        order = np.argsort(-np.abs(gain))
        found = Paths(gain[order] * scale, *(places.reshape(-1, 2) * unit)[order].T)
        return found, scale * residual.reshape(samples.shape)
