"""The slow part of the streaming path: new streams, their spectra, and filters started on them.

Nothing here touches the filters in use, so it can run on another thread.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._dsp import FilterBank, Past
from ..arrays import Mask, Real
from .base import Sampling
from .history import LEAST, Frames
from .spectrum import Spectrum, jakes_spectrum

#: Samples that a filter starts from after a new spectrum: for streams that matter, and the rest.
WINDOW, SHORT_WINDOW = 96, 32
#: A frame with a break in it predicts so many times worse than its spectrum says.
AFTER_BREAK = 3.5
#: A stream needs its own spectrum if its Jakes error would be this share of the strongest one's.
RELEVANT = 0.2
#: A stream is predicted as zero if its filter would save less than this share of that error.
NEGLIGIBLE = 0.005


class Pace(NamedTuple):
    """Samples between spectra: more with each stream that needs its own, to bound the cost."""

    base: int = 16
    for_each: int = 32
    longest: int = 160
    #: From a spectrum's last sample until the filters take it up: a third of the time that the one
    #: before it lasted, within these limits.
    lags: tuple[int, int] = (0, 0)
    #: A spectrum is kept on, up to `longest`, until its expected errors have exceeded its first one
    #: by so many times that, in sum.
    wear: float = 0
    window: int = WINDOW  #: known samples that the filter of a stream that matters starts from


class Standing(NamedTuple):
    """What the filters in use have found."""

    error: float  #: the strongest stream's expected error, over the channel's power
    broken: bool  #: whether the newest frame has a break in it
    steady: float  #: frames since a path appeared in a silent stream


class Plan(NamedTuple):
    past: Past
    own: Mask  #: [stream], those with a spectrum of their own
    windows: list[int]  #: [stream], frames to start from; none if it is predicted as zero
    spectra: list[tuple[Mask, Spectrum]]
    lifetime: int  #: frames until the next plan, at least


class Fit(NamedTuple):
    """What the filters were started from."""

    plan: Plan
    errors: Real  #: [stream], the error power that the filters expect of the next frame
    error: float  #: that of the strongest stream, over the channel's power
    #: For so many frames ahead: a factor on the covariance, and each tap's further white error.
    doubt: Callable[[int], tuple[float, Real | None]] = lambda _: (1.0, None)


def due_after(frames: int, lifetime: int, steady: float) -> float:
    """The frames that a plan serves: fewer while a history of so many is young, and so changes."""
    return min(frames // 4, 2 + frames // 12, lifetime, steady / 2)


def _jakes_error(past: Past) -> Real:
    """[stream]: roughly what a Jakes spectrum leaves of the next 8 samples, by a fitted rule."""
    signal = past.signal_power
    clean = np.minimum(np.maximum(1 - signal / past.power, 1e-9), 1)
    return signal * clean ** (0.018 / max(past.doppler, 0.018))


def make_plan(
    past: Past,
    known: Mask,
    standing: Standing,
    estimate: Callable[[Past, Mask, int], Spectrum],
    sampling: Sampling,
    pace: Pace,
) -> Plan:
    """`known` marks the frames that are no gaps, for which the `past` may hold stand-ins."""
    terms, power, seen = sampling.terms, past.signal_power, past.visible
    error, left = standing.error * past.power.sum(), _jakes_error(past)
    relevant = left >= RELEVANT * error
    relevant[power.argmax()] = True
    own = seen & relevant & (past.count >= LEAST and not standing.broken)
    spacing = pace.base + pace.for_each * int(np.count_nonzero(own))
    lifetime = max(min(spacing, pace.longest) // terms, 1)

    gaps = np.cumsum(~known[::-1])[known[::-1]]  # [n - 1]: in a window of n known frames
    window, short_window = (
        count + int(gaps[:count][-1])
        for count in (max(pace.window // terms, 2), max(SHORT_WINDOW // terms, 1))
    )
    # A filter that reached back past a new path's onset would take the path for noise.
    windows = np.minimum(np.where(own, window, short_window), max(standing.steady, 1) + gaps[0])
    filtered = own | (seen & (power - left >= NEGLIGIBLE * error))
    windows = windows.astype(int) * (filtered | (past.count < Past.LEAST_TO_UNMIX))

    most = max(pace.longest if pace.wear else 0, lifetime * terms)
    lags = (window + sampling.horizon) * terms + most + pace.lags[1]
    spectra = []
    for streams, source in ((own, estimate), (~own, jakes_spectrum)):
        if streams.any():
            spectrum = source(past, streams, lags)
            if standing.broken:
                spectrum = spectrum._replace(caution=AFTER_BREAK * spectrum.caution)
            spectra.append((streams, spectrum))
    return Plan(past, own, windows.tolist(), spectra, lifetime)


def start_filters(filters: FilterBank, plan: Plan, frames: Frames, age: int) -> Fit:
    """The `frames` run on for `age` past those that the plan was made from."""
    mix, errors = plan.past.mix, np.empty(len(plan.windows))
    for streams, spectrum in plan.spectra:
        chosen = streams.nonzero()[0].tolist()
        errors[streams] = filters.restart(chosen, mix, plan.windows, *spectrum, age, *frames)
    power = plan.past.power
    return Fit(plan, errors, float(errors[power.argmax()] / power.sum()))
