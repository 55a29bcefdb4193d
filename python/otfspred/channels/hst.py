"""The high-speed train channels of 3GPP TS 38.101-4 annex B.3."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.constants import speed_of_light

from ..arrays import Real
from .rays import Rays

#: Metres between remote radio heads, and from them to the track.
HEAD_SPACING, HEAD_OFFSET = 700.0, 150.0
MAST_SPACING, MAST_OFFSET = 300.0, 2.0


def _single(start: float, rng: np.random.Generator) -> Rays:
    """One path that sweeps from +fd to -fd at one mast, and back at the next."""
    distance = np.arange(0, 2 * MAST_SPACING + 0.25, 0.25)
    position = (distance + start) % (2 * MAST_SPACING)
    ahead = np.abs(position - MAST_SPACING) - MAST_SPACING / 2
    cosine = (ahead / np.hypot(ahead, MAST_OFFSET))[:, None]
    return Rays(distance, np.zeros((1, 1)), np.ones((1, 1)), cosine, rng.random(1))


def _heads(start: float, count: int) -> tuple[Real, Real, Real]:
    """Knots, and the range and cosine [knot, head] of the `count` nearest heads."""
    period = count * HEAD_SPACING
    # A head comes into view, or takes over, at once: two knots a millimetre apart.
    switches = (np.arange(2 * count) * HEAD_SPACING / 2 - start) % period
    knots = np.concatenate([np.arange(0, period + 2, 2.0), switches - 5e-4, switches + 5e-4])
    distance = np.unique(knots.clip(0, period))
    ahead = np.arange(count) * HEAD_SPACING - (start + distance)[:, None]
    ahead = (ahead + period / 2) % period - period / 2
    reach = np.hypot(ahead, HEAD_OFFSET)
    return distance, reach, ahead / reach


def _sfn(start: float, rng: np.random.Generator) -> Rays:
    """The four nearest heads send the same signal, with free-space powers and delays."""
    distance, reach, cosine = _heads(start, 4)
    delay = (reach - reach.min(1, keepdims=True)) / speed_of_light
    return Rays(distance, delay, reach**-2.0, cosine, rng.random(4))


def _dps(start: float, rng: np.random.Generator) -> Rays:
    """Only the nearest head sends, so Doppler and phase jump midway between two."""
    distance, reach, cosine = _heads(start, 2)
    power = 1.0 * (reach == reach.min(1, keepdims=True))
    return Rays(distance, np.zeros((1, 2)), power, cosine, rng.random(2))


class Track(NamedTuple):
    """A calm line with an event, a Doppler sweep or a change of heads, every `spacing` metres."""

    rays_from: Callable[[float, np.random.Generator], Rays]
    spacing: float
    first_event: float
    events: int  #: after which the track repeats
    reach: float = 0  #: metres that an event lasts to either side

    def start(self, rng: np.random.Generator, to_event: float | None = None) -> float:
        """A random position, or one `to_event` metres before a random event."""
        start = rng.uniform(0, self.events * self.spacing)
        if to_event is not None:
            start += self.first_event - start % self.spacing - to_event
        return start

    def rays(self, rng: np.random.Generator, to_event: float | None = None) -> Rays:
        return self.rays_from(self.start(rng, to_event), rng)


TRACKS = {
    "hst-single": Track(_single, MAST_SPACING, MAST_SPACING / 2, 2, reach=5 * MAST_OFFSET),
    "hst-sfn": Track(_sfn, HEAD_SPACING, 0, 4),
    "hst-dps": Track(_dps, HEAD_SPACING, HEAD_SPACING / 2, 2),
}
