"""The streaming path: a Doppler spectrum every few frames, and a Wiener filter every frame."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np

from .._dsp import FilterBank, Past, PastReader
from ..arrays import Complex, Mask
from ..doppler import ENOUGH
from .base import Prediction, Predictor, Sampling
from .history import LEAST, Frames, History
from .jumps import BREAK_MISFIT, gain_step
from .renewal import Fit, Pace, Plan, Standing, due_after, make_plan, start_filters
from .spectrum import Spectrum

#: Mean whitened error power of a frame that calls for a new spectrum.
RENEW_MISFIT = 4.0
#: A spectrum and its noise scaled up so far give the same filter, but any history seems to fit.
UNGUARDED = 1e4

Result = TypeVar("Result")


class SpectralPredictor(Predictor):
    """A predictor is this class and an estimate of each stream's spectrum.

    With a lag in its pace, a spectrum is made on the helper while the filters in use go on. They
    give way after just that lag, so the results do not depend on how long the helper took.
    """

    pace = Pace()
    guess_below = ENOUGH  #: see `Frames.past`
    #: For samples and a Doppler known to be exact: the error to assume beside the stated one, over
    #: a stream's power, in place of 1e-6 or more. Any flaw beyond it is amplified without a guard.
    floor: float | None = None

    def __init__(self, sampling: Sampling) -> None:
        super().__init__(sampling)
        self._least_lag, self._most_lag = (-(-lag // sampling.terms) for lag in self.pace.lags)
        self._filters, self._spare = (FilterBank(sampling.taps, sampling.terms) for _ in range(2))
        self._history, self._reader = History(sampling), PastReader(sampling.taps)
        self._coming_plan: Callable[[], Plan] | None = None
        self._coming_fit: Callable[[], Fit] | None = None
        self.reset()

    @abstractmethod
    def spectrum(self, past: Past, streams: Mask, lags: int) -> Spectrum:
        """The chosen streams' spectrum, as so many lags of its autocorrelation."""

    def review(self, fit: Fit) -> Fit:
        """May add its `doubt` to new filters, before they come into use."""
        return fit

    def reset(self) -> None:
        self._abandon()
        self._history.keep(0)
        self._fit: Fit | None = None
        self._planned_at = self._lag = 0
        self._fresh = self._wear = 0.0  # the filters' first expected error, and its excess since
        self._error, self._broken, self._steady = 0.0, False, np.inf  # see Standing

    def observe(
        self, samples: Complex, covariance: Complex | None = None, max_doppler: float | None = None
    ) -> None:
        if self._coming_fit:
            self._take_up(self._coming_fit())
        history = self._history
        newest = history.append(samples, covariance)
        self._steady += 1
        if self._fit and not newest:
            self._filters.skip()
            self._wear = np.inf
        elif not (self._fit and newest and self._continues(newest)):
            self._renew(max_doppler, lag=0)
            return
        age = history.count - self._planned_at
        lifetime = self._fit.plan.lifetime
        if self._wear < self.pace.wear:
            lifetime = max(lifetime, self.pace.longest // self.sampling.terms)
        interval = due_after(history.count, lifetime, self._steady)
        if not self._coming_plan and age >= interval:
            lag = min(max(age // 3, self._least_lag), self._most_lag)
            self._renew(max_doppler, lag if interval >= self._least_lag else 0)
            age = 0
        if self._coming_plan and age == self._lag - 1:
            plan, frames = self._coming_plan, history.latest()
            self._coming_fit = self._later(lambda: self._start(plan(), frames, age))

    def catch_up(
        self, frames: Complex, covariance: Complex | None = None, max_doppler: float | None = None
    ) -> None:
        self._abandon()
        for samples in frames[-self._history.capacity :]:
            self._history.append(samples, covariance)
        self._error = 0.0
        self._renew(max_doppler, lag=0)

    def predict(self, ahead: int = 1) -> Prediction:
        if self._fit is None:
            return self.sampling.nothing_known()
        return Prediction(*self._filters.predict(ahead, *self._fit.doubt(ahead)))

    def prepare(self) -> None:
        if self._fit and not self._coming_fit:
            self._filters.prepare()

    def _continues(self, newest: tuple[Complex, Complex]) -> bool:
        """Filters the newest frame. After a gain step or a handover, mends the history."""
        observed, predicted, cross, count, expected, stirring = self._filters.observe(*newest)
        self._fresh = self._fresh or expected
        self._wear = max(self._wear + expected / (self._fresh or 1) - 1, 0)
        gain = gain_step(observed, predicted, cross, count)
        if self._broken:  # the frame before this one had a part on each side of the break
            self._broken = False
        elif self._history.count * self.sampling.terms <= LEAST:
            return False  # the errors of a guessed spectrum would look like steps and breaks
        elif gain is None:
            self._broken = True
        elif gain != 1:
            self._abandon()
            self._history.scale_older(gain)
            return False
        elif stirring > BREAK_MISFIT:
            self._steady = 0
            return False
        else:
            return observed + predicted - 2 * cross.real <= RENEW_MISFIT * count
        self._history.keep(1)
        self._error = 0.0
        return False

    def _renew(self, max_doppler: float | None, lag: int) -> None:
        self._abandon()
        frames = self._history.latest()
        if not frames.known.any():
            self.reset()
            return
        self._planned_at, self._lag = self._history.count, lag
        standing = Standing(self._error, self._broken, self._steady)
        plan = partial(self._plan, frames, self.sampling.normalised(max_doppler), standing)
        if lag:
            self._coming_plan = self._later(plan)
        else:
            self._take_up(self._start(plan(), frames, 0))

    def _plan(self, frames: Frames, doppler: float | None, standing: Standing) -> Plan:
        filled = frames.filled(doppler)
        past = filled.past(self._reader, doppler, unmixed=True, guess_below=self.guess_below)
        hertz = past.doppler * self.sampling.terms / self.sampling.frame_period
        self.overruling_doppler = None if past.tagged else hertz
        return make_plan(past, frames.known, standing, self._floored, self.sampling, self.pace)

    def _floored(self, past: Past, streams: Mask, lags: int) -> Spectrum:
        spectrum = self.spectrum(past, streams, lags)
        if not self.floor:
            return spectrum
        noise = (self.floor * past.power + past.usual_stated_noise)[streams]
        correlation, rates, _, caution = spectrum
        return Spectrum(UNGUARDED * correlation, rates, UNGUARDED * noise, caution / UNGUARDED)

    def _start(self, plan: Plan, frames: Frames, age: int) -> Fit:
        return self.review(start_filters(self._spare, plan, frames, age))

    def _take_up(self, fit: Fit) -> None:
        self._coming_plan = self._coming_fit = None
        self._filters, self._spare = self._spare, self._filters
        self._fresh = self._wear = 0.0
        self._fit, self._error = fit, fit.error

    def _later(self, job: Callable[[], Result]) -> Callable[[], Result]:
        with suppress(RuntimeError):  # a pool takes no more once the main thread has ended
            if self.helper:
                return self.helper.submit(job).result
        return job

    def _abandon(self) -> None:
        """Drops a renewal under way, once the helper has let go of the history."""
        job = self._coming_fit or self._coming_plan
        self._coming_plan = self._coming_fit = None
        if job and self.helper:
            job()
