"""Bit error rates of several receivers over the same links, with confidence intervals."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import betaincinv

from gnuradio import otfspred
from otfspred import Frame, __version__
from otfspred.channels import Link

from .jobs import map_jobs
from .link_run import Outcome, Run, Setup, run_link
from .recording import Recording, files_read

Row = dict[str, Any]

RECEIVERS = ("pilot-only", "data-aided", "predicted", "perfect")
#: The light pilot's share of energy that suits `data-aided` best: benchmarks/tune_baselines.py.
DATA_AIDED_PILOT_ENERGY = 0.015
#: Links before the errors are first counted. Fewer would say nothing of the next link.
LEAST_LINKS = 8


def rivals(setup: Setup) -> list[Setup]:
    """What a user would really run in place of the GPT-2 loop."""

    def with_pilot(pilot: str, energy: float | None) -> Frame:
        changes = {"pilot": pilot, "pilot_energy": energy, "pilot_period": 1}
        return Frame(**{**setup.frame.settings(), **changes})

    return [
        replace(setup, receiver="pilot-only", frame=with_pilot("guarded", None)),
        replace(setup, receiver="data-aided", frame=with_pilot("light", DATA_AIDED_PILOT_ENERGY)),
        replace(setup, receiver="predicted", predictor="burg"),
    ]


def confidence_interval(errors: np.ndarray, frame_bits: int) -> tuple[float, float]:
    """95% bounds on the BER from errors [link, frame].

    Errors come in bursts, so links are resampled (frames, if there is one link). The bounds are
    never tighter than the binomial ones, which matter when errors are few.
    """
    units = errors.mean(1) if len(errors) > 1 else errors[0]
    rng = np.random.default_rng(0)
    means = [rng.choice(units, len(units)).mean() / frame_bits for _ in range(2000)]
    low, high = np.quantile(means, [0.025, 0.975])
    wrong = errors.sum()
    right = errors.size * frame_bits - wrong
    return (
        float(min(low, betaincinv(wrong, right + 1, 0.025))) if wrong else 0.0,
        float(max(high, betaincinv(wrong + 1, right, 0.975))) if right else 1.0,
    )


def _row(run: Run, outcomes: Sequence[Outcome]) -> Row:
    setup, frame, replayed = run.setup, run.setup.frame, run.recording is not None
    errors = np.array([outcome.errors for outcome in outcomes])
    low, high = confidence_interval(errors, frame.bits)
    return {
        "receiver": setup.receiver,
        "predictor": setup.predictor if setup.receiver == "predicted" else None,
        "scenario": None if replayed else run.link.scenario,
        "snr_db": setup.snr,
        "ebn0_db": setup.snr + 10 * np.log10(frame.delay_bins * frame.doppler_bins / frame.bits),
        "speed_kmh": None if replayed else setup.speed,
        "bits": errors.size * frame.bits,
        "errors": int(errors.sum()),
        "ber": float(errors.mean() / frame.bits),
        "ber_low": low,
        "ber_high": high,
        "frame_errors": int(np.count_nonzero(errors)),
        "goodput_bps": float(np.mean(errors == 0)) * frame.bits / frame.period,
        "link_errors": errors.sum(1).tolist(),
        "links": len(errors),
        "frames": run.frames,
        "modulation": frame.modulation,
        "pilot": frame.pilot,
        "pilot_energy": frame.pilot_energy,
        "pilot_period": frame.pilot_period,
        "rounds": setup.rounds,
        "mean_rounds": sum(outcome.rounds for outcome in outcomes) / errors.size,
        "payload_bits": frame.bits,
        "cpu_ms_per_frame": 1e3 * sum(outcome.cpu_seconds for outcome in outcomes) / errors.size,
        "seed": run.link.seed,
        "split": run.link.split,
        "version": __version__,
    }


def _until(errors: int, setups: Sequence[Setup], links: int, done: dict[int, Any]) -> Iterator[int]:
    """The runs that are due, if links double until every row at a speed and SNR has its errors."""
    points = defaultdict(list)
    for position, setup in enumerate(setups):
        points[setup.speed, setup.snr].append(position * links)
    for starts in points.values():
        count = LEAST_LINKS
        while True:
            rows = [range(start, start + min(count, links)) for start in starts]
            runs = [run for row in rows for run in row]
            if count >= links or not all(run in done for run in runs):
                break
            if all(sum(sum(Outcome(*done[run]).errors) for run in row) >= errors for row in rows):
                break
            count *= 2
        yield from runs


def study(
    setups: Sequence[Setup],
    links: Sequence[Link],
    frames: int,
    recording: Recording | None = None,
    workers: int | None = None,
    errors: int | None = None,
) -> list[Row]:
    """A row for each setup. A `recording` limits the links and frames to those that it holds.

    Given a count of `errors`, rows stop at fewer links once they have it.
    """
    for setup in setups:  # refuses a bad setting before any work starts
        otfspred.receiver(setup.frame, setup.receiver, setup.predictor, setup.rounds)
    if recording is not None:
        data = recording.read()
        links = links[: len(data.h)]
        frames = min(frames, *(data.frames(setup.frame) for setup in setups))
        for link in links:
            data.check_replay(link.index, setups[0].frame)
    runs = [Run(setup, link, frames, recording) for setup in setups for link in links]
    inputs = files_read([setup.predictor for setup in setups], recording)
    inputs.append(Path(otfspred.__file__).parent)
    wanted = partial(_until, errors, setups, len(links)) if errors else None
    results = map_jobs(run_link, runs, workers, inputs, wanted)
    return [
        _row(runs[start], [Outcome(*one) for one in results[start : start + len(links)] if one])
        for start in range(0, len(runs), len(links))
    ]
