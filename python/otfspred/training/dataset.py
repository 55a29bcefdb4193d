"""The training set: noise-free channels over every scenario and speed."""

from collections.abc import Callable, Sequence

import numpy as np

from .._dsp import Frame, doppler_shift
from ..channels import ChannelFile, Link, tr38901

#: Scenarios in the proportions that are drawn.
MIX = (
    *("uma-nlos",) * 5,
    *("uma-los", "rma-los") * 3,
    *("rma-nlos",) * 2,
    *("hst-sfn", "hst-single", "hst-dps", "jakes"),
)
FRAMES = 88


def _speed(rng: np.random.Generator) -> float:
    """In km/h. Speeds past 650 stand in for receivers that take fewer samples a frame."""
    return rng.uniform(0, 650) if rng.random() < 0.85 else 650 * 6 ** rng.random()


def generate(
    links: int,
    seed: int,
    split: str = "train",
    scenarios: Sequence[str] = MIX,
    progress: Callable[[int], object] = lambda _: None,
) -> ChannelFile:
    # A scenario holds for a run of links, since Sionna draws a batch at once.
    run = min(tr38901.BATCH, links // len(scenarios))
    if run == 0:
        raise ValueError(f"these scenarios need at least {len(scenarios)} links")
    frame = Frame()
    h = np.empty((links, FRAMES * frame.doppler_terms, frame.delay_taps), np.complex64)
    max_doppler = np.empty(links)
    for index in range(links):
        scenario = scenarios[index // run % len(scenarios)]
        rng = Link(scenario, index, seed, split).generator("motion")
        speed, drift = _speed(rng), max(rng.uniform(-0.4, 1.6), 0)
        rays = Link(scenario, index, seed, split, drift).rays(frame)
        h[index] = rays.render(frame, speed, FRAMES)
        max_doppler[index] = doppler_shift(speed, frame.carrier_frequency)
        progress(1)
    return ChannelFile(h, frame.period / frame.doppler_terms, max_doppler)
