"""Bit error rates of several receivers over the same links."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gnuradio import otfspred
from otfspred import Frame
from otfspred.channels import ChannelFile, Link
from otfspred.channels.replay import Replay, Unusable
from otfspred.channels.selection import sample, spread, thinned
from otfspred.predictors import files_of

from .ber_rows import summarise
from .executor import EVERY_CORE, Workers
from .jobs import map_jobs
from .link_run import Outcome, Run, Setup, run_link
from .results import Row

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


def _replayed(
    data: ChannelFile, links: int, frame: Frame, frames: int
) -> tuple[list[ChannelFile], int]:
    """Links from all over the file as taps of the frame, and the frames that they all last."""
    data = thinned(data)
    chosen = sample(data, links, int(frames * frame.period / data.sample_period) + 8)
    replays: dict[int, Replay] = {}
    notes: dict[int, list[str]] = defaultdict(list)
    for row, link in enumerate(spread(data, links).tolist()):
        try:
            replays[link] = Replay(chosen, row, frame, notes[link].append)
        except Unusable as error:
            notes[link].append(f"left out, as {error}")
        except ValueError as error:
            raise ValueError(f"link {link} cannot be replayed: {error}") from None
    longest = min(frames, max((replay.frames for replay in replays.values()), default=0))
    for link, replay in list(replays.items()):
        if replay.frames < longest / 2:
            del replays[link]
            notes[link].append(f"left out, as it lasts only {replay.frames} frames between gaps")
    if noted := [link for link in notes if notes[link]]:
        message = f"on {len(noted)} links, such as link {noted[0]}: {'; '.join(notes[noted[0]])}"
        if not replays:
            raise ValueError(f"nothing can be replayed; {message}")
        logging.warning(message)
    shortest = min(longest, *(replay.frames for replay in replays.values()))
    return [replay.as_file() for replay in replays.values()], shortest


def study(
    setups: Sequence[Setup],
    links: Sequence[Link],
    frames: int,
    data: ChannelFile | None = None,
    workers: Workers = EVERY_CORE,
    errors: int | None = None,
) -> list[Row]:
    """A row for each setup. A file's `data` limits the links and frames to those that it holds.

    Given a count of `errors`, rows stop at fewer links once they have it.
    """
    for setup in setups:  # refuses a bad setting before any work starts
        otfspred.receiver(setup.frame, setup.receiver, setup.predictor, setup.rounds)
    replayed: Sequence[ChannelFile | None] = [None] * len(links)
    if data is not None:
        replayed, frames = _replayed(data, len(links), setups[0].frame, frames)
        links = links[: len(replayed)]
    runs = [
        Run(setup, link, frames, one)
        for setup in setups
        for link, one in zip(links, replayed, strict=True)
    ]
    sources = {setup.predictor for setup in setups if setup.receiver == "predicted"}
    inputs = [path for source in sources for path in files_of(source)]
    inputs.append(Path(otfspred.__file__).parent)
    wanted = partial(_until, errors, setups, len(links)) if errors else None
    results = map_jobs(run_link, runs, workers, inputs, wanted)
    return [
        summarise(
            runs[start], [Outcome(*one) for one in results[start : start + len(links)] if one]
        )
        for start in range(0, len(runs), len(links))
    ]
