"""The training set: noise-free channels over every scenario and speed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._dsp import Frame, doppler_shift
from ..channels import ChannelFile, Link, hst, tr38901

#: Scenarios in the proportions that are drawn.
MIX = (
    *("uma-nlos", "rma-nlos", "uma-los", "rma-los") * 4,
    *("hst-sfn", "hst-single") * 2,
    *("hst-dps", "jakes"),
)
USUAL, FRAMES = Frame(), 96
#: One link.
RECORD = np.dtype(
    [
        ("h", np.complex64, (FRAMES * USUAL.doppler_terms, USUAL.delay_taps)),
        ("max_doppler", float),
        ("share", float),
    ]
)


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


@dataclass(frozen=True)
class Plan:
    """A data set, of which any links can be rendered apart from the others."""

    links: int
    seed: int
    split: str = "train"
    scenarios: Sequence[str] = MIX

    def __post_init__(self) -> None:
        if not 0 < len(self.scenarios) <= self.links:
            raise ValueError(
                f"a mix of {len(self.scenarios)} scenarios needs a link for each, and one at least"
            )
        for scenario in self.scenarios:
            Link(scenario)

    def render(self, indices: range) -> np.ndarray:
        """A RECORD for each."""
        # A scenario holds for a run of links, since Sionna draws a batch at once.
        run = min(tr38901.BATCH, self.links // len(self.scenarios))
        frames = [USUAL, *(Frame(USUAL.delay_bins * wider) for wider in (2, 4, 8))]
        records = np.empty(len(indices), RECORD)
        for row, index in enumerate(indices):
            scenario = self.scenarios[index // run % len(self.scenarios)]
            link = Link(scenario, index, self.seed, self.split)
            rng = link.generator("motion")
            speed, frame = _speed(rng), frames[rng.choice(4, p=(0.85, 0.05, 0.05, 0.05))]
            link, share = _varied(link, speed / 3.6 * FRAMES * frame.period, rng)
            h = link.rays(frame).render(frame, speed, FRAMES)
            records[row] = h, doppler_shift(speed, frame.carrier_frequency), share
        return records

    def as_file(self, records: np.ndarray) -> ChannelFile:
        mix = ", ".join(f"{name} {count}" for name, count in Counter(self.scenarios).items())
        origin = f"the {self.split} split of seed {self.seed}, in the proportions {mix}"
        period = USUAL.period / USUAL.doppler_terms
        return ChannelFile(records["h"], period, records["max_doppler"], origin, records["share"])


def generate(
    links: int, seed: int, split: str = "train", scenarios: Sequence[str] = MIX
) -> ChannelFile:
    plan = Plan(links, seed, split, scenarios)
    return plan.as_file(plan.render(range(links)))
