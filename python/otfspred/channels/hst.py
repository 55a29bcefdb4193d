"""The high-speed train channels of 3GPP TS 38.101-4 annex B.3, from a random position."""

import numpy as np
from scipy.constants import speed_of_light

from ..arrays import Real
from .rays import Rays

#: Metres between remote radio heads, and from them to the track.
HEAD_SPACING, HEAD_OFFSET = 700.0, 150.0


def single(rng: np.random.Generator) -> Rays:
    """One path that sweeps from +fd to -fd and back: masts 300 m apart, 2 m from the track."""
    spacing, offset = 300.0, 2.0
    distance = np.arange(0, 2 * spacing + 0.25, 0.25)
    position = (distance + rng.uniform(0, 2 * spacing)) % (2 * spacing)
    ahead = np.abs(position - spacing) - spacing / 2
    cosine = (ahead / np.hypot(ahead, offset))[:, None]
    return Rays(distance, np.zeros((1, 1)), np.ones((1, 1)), cosine, rng.random(1))


def _heads(rng: np.random.Generator, count: int) -> tuple[Real, Real, Real]:
    """Knots, and the range and cosine [knot, head] of the `count` nearest heads."""
    period = count * HEAD_SPACING
    start = rng.uniform(0, period)
    # A head comes into view, or takes over, at once: two knots a millimetre apart.
    switches = (np.arange(2 * count) * HEAD_SPACING / 2 - start) % period
    knots = np.concatenate([np.arange(0, period + 2, 2.0), switches - 5e-4, switches + 5e-4])
    distance = np.unique(knots.clip(0, period))
    ahead = np.arange(count) * HEAD_SPACING - (start + distance)[:, None]
    ahead = (ahead + period / 2) % period - period / 2
    reach = np.hypot(ahead, HEAD_OFFSET)
    return distance, reach, ahead / reach


def sfn(rng: np.random.Generator) -> Rays:
    """The four nearest heads send the same signal, with free-space powers and delays."""
    distance, reach, cosine = _heads(rng, 4)
    delay = (reach - reach.min(1, keepdims=True)) / speed_of_light
    return Rays(distance, delay, reach**-2.0, cosine, rng.random(4))


def dps(rng: np.random.Generator) -> Rays:
    """Only the nearest head sends, so Doppler and phase jump midway between two."""
    distance, reach, cosine = _heads(rng, 2)
    power = 1.0 * (reach == reach.min(1, keepdims=True))
    return Rays(distance, np.zeros((1, 2)), power, cosine, rng.random(2))
