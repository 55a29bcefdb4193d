"""Prediction errors of several predictors over the same links."""

import itertools
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from otfspred import Frame, __version__, doppler_shift, scoring
from otfspred.arrays import Complex
from otfspred.channels import ChannelFile, Link, hst, tr38901
from otfspred.channels.bands import as_taps
from otfspred.predictors import (
    PREDICTORS,
    Predictor,
    Sampling,
    Source,
    files_of,
    fixed_terms,
    label,
    make_predictor,
)
from otfspred.predictors.base import MAX_TERMS
from otfspred.predictors.fitted import tuned
from otfspred.ray_bound import RayBound

from .executor import EVERY_CORE, Workers
from .jobs import map_jobs
from .nmse_rows import BOUND, summarise
from .results import Row
from .tuning import Settings

SCENARIOS = (*tr38901.SCENARIOS, *hst.TRACKS)
SPEEDS, SNRS = (100.0, 300.0, 500.0), (15.0, 25.0)
FRAME = Frame()
#: The most frames that are not scored by default, and the fewest samples if the link allows.
WARM_UP, LEAST_HISTORY = 32, 16


@dataclass(frozen=True)
class Study:
    """What all links of an evaluation share."""

    predictors: tuple[Source, ...]
    snrs: tuple[float, ...] = SNRS
    frames: int = 96
    horizon: int = scoring.SPAN
    doppler_tag: float = 1.0  #: over the true maximum Doppler; 0 is no tag
    terms: int | None = None  #: samples of a file that make a frame
    unscored: int | None = None  #: frames; by default a third
    #: Of classical predictors, in place of those that were tuned for the scenario.
    settings: Mapping[str, Settings] = field(default_factory=dict)

    @property
    def warm_up(self) -> int:
        least = -(-LEAST_HISTORY // (self.terms or FRAME.doppler_terms))
        usual = max(min(WARM_UP, self.frames // 3), min(least, self.frames - self.horizon))
        return self.unscored or usual

    def check(self) -> None:
        if self.warm_up < 1 or self.frames - self.warm_up < self.horizon:
            raise ValueError(
                f"links of {self.frames} frames are too short to predict {self.horizon} frames "
                f"ahead after their first {max(self.warm_up, 1)}"
            )
        if len(set(map(label, self.predictors))) < len(self.predictors):
            raise ValueError("two of the predictors have the same name")

    def tuned_for(self, scenario: str | None, speed: float) -> "Study":
        usual = {name: tuned(name, scenario, speed) for name in map(label, self.predictors)}
        return replace(self, settings=usual | dict(self.settings))


@dataclass(frozen=True)
class Job:
    """With a link of a file as its `data`, the `link` only seeds the noise."""

    study: Study
    link: Link
    speed: float = 0
    data: ChannelFile | None = None

    def channel(self) -> tuple[Complex, Sampling, float | None]:
        """Frames [frame, tap, term] at unit power, their sampling and their maximum Doppler."""
        study, data = self.study, self.data
        if data is None:
            h = self.link.rays(FRAME).render(FRAME, self.speed, study.frames)
            sampling = Sampling(FRAME.delay_taps, FRAME.doppler_terms, FRAME.period, study.horizon)
            doppler = doppler_shift(self.speed, FRAME.carrier_frequency)
            return scoring.as_frames(h, sampling.terms), sampling, doppler
        terms = study.terms or 1
        frames = scoring.at_unit_power(scoring.as_frames(data.h[0], terms))
        assert frames is not None
        sampling = Sampling(data.h.shape[2], terms, terms * data.sample_period, study.horizon)
        return frames, sampling, None if data.max_doppler is None else data.max_doppler[0]


def _predictor(source: Source, sampling: Sampling, study: Study) -> Predictor:
    if settings := study.settings.get(label(source)):
        return PREDICTORS[label(source)](sampling, **settings)
    return make_predictor(source, sampling)


def score_link(job: Job) -> list[scoring.Score]:
    """For each SNR, and within it for each predictor. All meet the same noise."""
    study, (frames, sampling, doppler) = job.study, job.channel()
    tag = doppler and doppler * study.doppler_tag
    made = {name: _predictor(name, sampling, study) for name in study.predictors if name != BOUND}
    if BOUND in study.predictors:
        paths = job.link.rays(FRAME).paths(FRAME, job.speed, study.frames)
    scores = []
    for snr, name in itertools.product(study.snrs, study.predictors):
        stride = 1
        if name == BOUND:
            made[name] = bound = RayBound(sampling, *paths, scoring.noise_power(snr, sampling.taps))
            stride = bound.affordable_stride
        rng = job.link.generator("estimates")
        try:
            scores.append(scoring.score(made[name], frames, snr, tag, rng, study.warm_up, stride))
        except ValueError as error:
            raise ValueError(f"{label(name)} on link {job.link.index}: {error}") from None
    return scores


def _measure(jobs: Sequence[Job], workers: Workers) -> Iterator[list[scoring.Score]]:
    study, inputs = jobs[0].study, []
    for source in study.predictors:
        if source != BOUND:
            make_predictor(source, jobs[0].channel()[1])  # refuses a bad one before any work starts
            inputs += files_of(source)
    for scores in map_jobs(score_link, jobs, workers, inputs):
        yield [scoring.Score(*score) for score in scores]


def _rows(
    jobs: Sequence[Job], shares: Sequence[float], results: Iterator[list[scoring.Score]]
) -> Iterator[Row]:
    """Of one cell's links, from as many of the results."""
    first, by_run = jobs[0], zip(*itertools.islice(results, len(jobs)), strict=True)
    study, simulated = first.study, first.data is None
    for snr in study.snrs:
        scores = {label(source): next(by_run) for source in study.predictors}
        for row in summarise(scores, np.array(shares)):
            yield row | {
                "scenario": first.link.scenario if simulated else None,
                "speed_kmh": first.speed if simulated else None,
                "snr_db": snr,
                "settings": study.settings.get(row["predictor"]) or None,
                "links": len(jobs),
                "frames": study.frames,
                "warm_up": study.warm_up,
                "terms": study.terms or FRAME.doppler_terms,
                "doppler_tag": study.doppler_tag,
                "seed": first.link.seed,
                "split": first.link.split,
                "version": __version__,
            }


def evaluate(
    study: Study,
    links: Sequence[Link],
    scenarios: Sequence[str] = SCENARIOS,
    speeds: Sequence[float] = SPEEDS,
    workers: Workers = EVERY_CORE,
) -> list[Row]:
    """A row for each scenario, speed, SNR and predictor."""
    study.check()
    if max(speeds) > FRAME.max_speed:
        logging.warning(
            "the frame samples a channel for up to %g km/h: faster ones are sampled too coarsely",
            FRAME.max_speed,
        )
    cells = []
    for scenario, speed in itertools.product(scenarios, speeds):
        named = [replace(link, scenario=scenario) for link in links]
        placed = scoring.stratified(named, speed / 3.6 * study.frames * FRAME.period)
        jobs = [Job(study.tuned_for(scenario, speed), link, speed) for link, _ in placed]
        cells.append((jobs, [share for _, share in placed]))
    results = _measure([job for jobs, _ in cells for job in jobs], workers)
    return [row for cell in cells for row in _rows(*cell, results)]


def file_jobs(study: Study, data: ChannelFile, links: Sequence[Link]) -> list[Job]:
    """For as many links and frames as the file holds. Of a link's bands, each job takes one."""
    if BOUND in study.predictors:
        raise ValueError(f"the {BOUND} needs a scenario's rays, which a channel file does not hold")
    samples = data.h.shape[1]
    usual = max(min(data.usual_terms(), MAX_TERMS, (samples - LEAST_HISTORY) // study.horizon), 1)
    terms = study.terms or next(filter(None, map(fixed_terms, study.predictors)), usual)
    study = replace(study, terms=terms, frames=min(study.frames, samples // terms))
    study.check()
    chosen = as_taps(data.sample(len(links), study.frames * terms))
    jobs = [
        Job(study, link, data=chosen.take(np.s_[row : row + 1]))
        for link, row in zip(links, chosen.spread(len(links)), strict=False)
        if scoring.scorable(scoring.as_frames(chosen.h[row], terms), study.warm_up, study.horizon)
    ]
    need = f"{study.horizon} frames in a row without a gap, after the first {study.warm_up}"
    if not jobs:
        raise ValueError(f"no link has {need}: a lower --terms makes a lost sample cost less")
    if lost := len(chosen.h) // chosen.antennas - len(jobs):
        logging.warning("%d links are left out, as they lack %s", lost, need)
    return jobs


def evaluate_file(jobs: Sequence[Job], workers: Workers = EVERY_CORE) -> list[Row]:
    """A row for each SNR and predictor."""
    return list(_rows(jobs, [1 / len(jobs)] * len(jobs), _measure(jobs, workers)))
