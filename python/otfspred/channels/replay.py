"""A link of a channel file as the taps of a frame, at any time."""

import math
from collections.abc import Callable

import numpy as np

from .._dsp import DopplerEstimator, Frame, burg
from ..arrays import Complex, Mask, Real
from ..doppler import rough_doppler
from .files import ChannelFile
from .frame_taps import frame_taps
from .selection import cleaned

#: Cycles of the maximum Doppler per sample up to which a replay can fill in between samples.
REPLAY_LIMIT = 0.3
#: Of the autoregression that fills gaps, and the most missing samples that it bridges.
ORDER, BRIDGED = 12, 8


class Unusable(ValueError):
    """A fault of one link, which others may not share."""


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


class Replay:
    """A link's longest stretch without a long gap, at unit mean power."""

    def __init__(
        self, data: ChannelFile, link: int, frame: Frame, warn: Callable[[str], object]
    ) -> None:
        if not 0 <= link < len(data.h):
            raise ValueError(f"there is no link {link}: the file has links 0 to {len(data.h) - 1}")
        one = data.take(np.s_[link : link + 1], slice(data.room(1)))
        (h,), (known,) = cleaned(one.h)
        stretch, self.sample_period = _longest_stretch(known), data.sample_period
        known = known[stretch]
        self.frames = int(len(known) * self.sample_period / frame.period + 1e-3)
        if self.frames < 1 or np.count_nonzero(known) < 3:
            raise Unusable("it lasts less than a frame between gaps (all zeros, or not finite)")
        taps = frame_taps(h[stretch], one.take(slice(None), stretch), frame, warn)
        self.h = taps if known.all() else _filled(taps, known)
        self.h /= np.sqrt(np.vdot(self.h, self.h).real / len(self.h))
        self.max_doppler = self._doppler(one)

    def _doppler(self, one: ChannelFile) -> float:
        if one.max_doppler is not None:
            cycles = one.max_doppler[0] * self.sample_period
        else:
            cycles = DopplerEstimator(self.h.shape[1]).estimate(self.h.T, 1e-3)
        if cycles is None:
            cycles = rough_doppler(self.h[:-1], self.h[1:])
        if cycles > REPLAY_LIMIT:
            raise ValueError(
                "it is too coarsely sampled to replay: max_doppler x sample_period "
                f"must be at most {REPLAY_LIMIT} (if it is, say so with --max-doppler)"
            )
        return float(cycles / self.sample_period)

    def as_file(self) -> ChannelFile:
        return ChannelFile(self.h[None], self.sample_period, np.array([self.max_doppler]))

    def gains(self, times: Real) -> Complex:
        """[time, L] at `times` in seconds, which may reach a little past either end."""
        from scipy.interpolate import make_interp_spline  # a third of a second

        # A spline is wild near its ends, so the link is first continued past them.
        position, count = times / self.sample_period - 0.5, len(self.h)
        margin = math.ceil(max(-position.min(), position.max() - count + 1, 0)) + 6
        known = np.pad(np.ones(count, bool), margin)
        h = _filled(np.pad(self.h, ((margin, margin), (0, 0))), known)
        return make_interp_spline(np.arange(len(h)) - margin, h, k=7)(position)
