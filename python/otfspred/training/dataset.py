"""The training set: noise-free channels over every scenario and speed."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .._dsp import Frame, doppler_shift
from ..channels import ChannelFile, Link, hst, tr38901

#: Scenarios in the proportions that are drawn.
MIX = (
    *("uma-nlos", "rma-nlos", "uma-los", "rma-los") * 4,
    *("hst-sfn", "hst-single") * 2,
    *("hst-dps", "jakes"),
)
FRAMES = 96


def _speed(rng: np.random.Generator) -> float:
    """In km/h. Speeds past 650 stand in for receivers that take fewer samples a frame."""
    return rng.uniform(0, 650) if rng.random() < 0.9 else 650 * 6 ** rng.random()


def _varied(link: Link, metres: float, rng: np.random.Generator) -> tuple[Link, float]:
    """Other rates of drift stand in for other carriers. Events are made less rare than they are,
    and the second value is the link's weight that would undo this."""
    if track := hst.TRACKS.get(link.scenario):
        odds, reach = 0.5 if track.reach else 0.15, track.reach / 2
        eventful = rng.random() < odds
        link = replace(link, to_event=rng.uniform(-reach, metres + reach) if eventful else None)
        start, span = track.start(link.generator("rays"), link.to_event), metres + 2 * reach
        meets = (track.first_event - start + reach) % track.spacing < span
        return link, 1 / (1 - odds + (odds * track.spacing / span if meets else 0))
    drifts = 0.0, 0.1 * 25 ** rng.random(), rng.lognormal(0, 0.25)
    return replace(link, drift=rng.choice(drifts, p=(0.12, 0.28, 0.6))), 1.0


def generate(
    links: int,
    seed: int,
    split: str = "train",
    scenarios: Sequence[str] = MIX,
    progress: Callable[[int], object] = lambda _: None,
) -> ChannelFile:
    # A scenario holds for a run of links, since Sionna draws a batch at once.
    if not 0 < len(scenarios) <= links:
        raise ValueError(
            f"a mix of {len(scenarios)} scenarios needs a link for each, and one at least"
        )
    run = min(tr38901.BATCH, links // len(scenarios))
    usual = Frame()
    frames = [usual, *(Frame(usual.delay_bins * wider) for wider in (2, 4, 8))]
    h = np.empty((links, FRAMES * usual.doppler_terms, usual.delay_taps), np.complex64)
    max_doppler, share = np.empty((2, links))
    for index in range(links):
        link = Link(scenarios[index // run % len(scenarios)], index, seed, split)
        rng = link.generator("motion")
        speed, frame = _speed(rng), frames[rng.choice(4, p=(0.85, 0.05, 0.05, 0.05))]
        link, share[index] = _varied(link, speed / 3.6 * FRAMES * frame.period, rng)
        h[index] = link.rays(frame).render(frame, speed, FRAMES)
        max_doppler[index] = doppler_shift(speed, frame.carrier_frequency)
        progress(1)
    mix = ", ".join(f"{name} {count}" for name, count in Counter(scenarios).items())
    origin = f"the {split} split of seed {seed}, in the proportions {mix}"
    return ChannelFile(h, usual.period / usual.doppler_terms, max_doppler, origin, share)
