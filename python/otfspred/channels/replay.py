"""A link of a channel file as the taps of a frame, at any time."""

import math
from typing import NamedTuple

import numpy as np

from .._dsp import DopplerEstimator, Frame, burg
from ..arrays import Complex, Mask
from ..doppler import rough_doppler
from .files import ChannelFile
from .frame_taps import frame_taps
from .selection import cleaned

#: Cycles of the maximum Doppler per sample up to which a replay can fill in between samples.
REPLAY_LIMIT = 0.3
#: Of the autoregression that fills gaps, and the most missing samples that it bridges.
ORDER, BRIDGED = 12, 8
#: Samples at a link's end from which it is continued.
CONTINUED_FROM = 512
#: That of `tap_spline` in C++.
DEGREE = 7


class Unusable(ValueError):
    """A fault of one link, which others may not share."""


class TooCoarse(Unusable):
    """The link fades too fast for its samples."""


class Spline(NamedTuple):
    """h(t) = sum_i c_i B((t - start) / period - i), with the centred B-spline B of DEGREE."""

    coefficients: Complex  #: [i, tap]
    start: float  #: seconds
    period: float  #: seconds


def _longest_stretch(known: Mask) -> slice:
    times = np.flatnonzero(known)
    runs = np.split(times, np.flatnonzero(np.diff(times) > BRIDGED + 1) + 1)
    longest = max(runs, key=len)
    return slice(longest[0], longest[-1] + 1) if len(times) else slice(0)


def _filled(h: Complex, known: Mask) -> Complex:
    """Each tap's missing samples are those that its autoregression, run both ways, fits best."""
    from scipy.sparse import diags, linalg, vstack

    h, count = h.copy(), len(h)
    order = min(ORDER, int(known.sum()) // 3)
    for tap in filter(np.any, h.T):
        polynomial = burg(tap.copy(), known.astype(float), order)[0]
        ways = polynomial[::-1], polynomial.conj()
        errors = vstack([diags(way, range(order + 1), (count - order, count)) for way in ways])
        missing = errors.tocsc()[:, ~known]
        tap[~known] = linalg.spsolve(missing.conj().T @ missing, -missing.conj().T @ (errors @ tap))
    return h


def _continuation(h: Complex, count: int) -> Complex:
    """So many samples after the last."""
    h = h[-CONTINUED_FROM:]
    return _filled(np.pad(h, ((0, count), (0, 0))), np.arange(len(h) + count) < len(h))[len(h) :]


class Replay:
    """A link's longest stretch without a long gap, at unit mean power until `scale_by`.

    `h` is [time, tap], of which the frame's L follow the `early` ones. `outside` is the share of
    the energy in all others.
    """

    def __init__(self, data: ChannelFile, link: int, frame: Frame) -> None:
        if not 0 <= link < len(data.h):
            raise ValueError(f"there is no link {link}: the file has links 0 to {len(data.h) - 1}")
        one = data.take(np.s_[link : link + 1], slice(data.room(1)))
        (h,), (known,) = cleaned(one.h)
        stretch, self.sample_period = _longest_stretch(known), data.sample_period
        known = known[stretch]
        self.frames = int(min(len(known) * self.sample_period / frame.period + 1e-3, 2**63))
        if self.frames < 1 or np.count_nonzero(known) < 3:
            raise Unusable(
                "it lasts less than a frame, or 3 samples, between gaps (all zeros, or not "
                "finite): check its sample_period"
            )
        taps, self.early, self.outside = frame_taps(
            h[stretch], one.take(slice(None), stretch), frame
        )
        self.h = taps if known.all() else _filled(taps, known)
        self._unit = np.vdot(self.h, self.h).real / len(self.h)  # the file's power that is 1 in h
        self.h /= np.sqrt(self._unit)
        self.max_doppler = self._doppler(one)

    def _doppler(self, one: ChannelFile) -> float:
        if one.max_doppler is not None:
            cycles = one.max_doppler[0] * self.sample_period
        else:
            cycles = DopplerEstimator(self.h.shape[1]).estimate(self.h.T, 1e-3)
        if cycles is None:
            cycles = rough_doppler(self.h[:-1], self.h[1:])
        if cycles > REPLAY_LIMIT:
            hint = " (if it is, say so with --max-doppler)" * (one.max_doppler is None)
            raise TooCoarse(
                "it is too coarsely sampled to replay: max_doppler x sample_period "
                f"must be at most {REPLAY_LIMIT}{hint}"
            )
        return float(cycles / self.sample_period)

    def scale_by(self, power: float) -> None:
        """Makes that `power` of the file the unit."""
        self.h *= np.sqrt(self._unit / power)
        self._unit = power

    def spline(self, margin: float) -> Spline:
        """Through the samples, and on for `margin` seconds past either end."""
        from scipy.interpolate import make_interp_spline  # a third of a second

        # Near its ends a spline is wild, and its knots are not uniform: they are put further out.
        more = math.ceil(margin / self.sample_period) + 2 * DEGREE
        before, after = _continuation(self.h[::-1], more)[::-1], _continuation(self.h, more)
        h = np.concatenate([before, self.h, after])
        coefficients = make_interp_spline(np.arange(len(h)), h, DEGREE).c
        return Spline(coefficients, (0.5 - more) * self.sample_period, self.sample_period)
