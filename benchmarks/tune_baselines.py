"""Tunes the baselines on validation links: `predictors` rewrites their settings, and `pilot`
prints the BER of `data-aided` for each share of pilot energy."""

import json
import sys
from functools import cache, partial

import numpy as np

from otfspred import Frame, doppler_shift, scoring
from otfspred.arrays import Complex
from otfspred.channels import Link
from otfspred.predictors import PREDICTORS, Sampling
from otfspred.predictors.fitted import TUNED
from otfspred_tools.evaluation import SCENARIOS, SPEEDS
from otfspred_tools.nmse_run import SNRS
from otfspred_tools.tuning import LADDERS, Settings, descend

FRAME, LINKS, FRAMES = Frame(), 16, 72
SAMPLING = Sampling(FRAME.delay_taps, FRAME.doppler_terms, FRAME.period)
START = {"cycles": 27, "spread": 0.1, "diffuse": 1e-4, "rounds": 2, "depth": 20}


@cache
def links(scenario: str, speed: float, count: int) -> list[tuple[Complex, float]]:
    names = [Link(scenario, index, split="validation") for index in range(count)]
    weighted = scoring.stratified(names, speed / 3.6 * FRAMES * FRAME.period)
    rendered = [(link.rays(FRAME).render(FRAME, speed, FRAMES), share) for link, share in weighted]
    return [(scoring.as_frames(h, FRAME.doppler_terms), share) for h, share in rendered]


def nmse(name: str, scenario: str, speed: float, count: int, settings: Settings) -> float:
    """In dB, for the next frame. Links take the SNRs in turn, two at a time."""
    predictor = PREDICTORS[name](SAMPLING, **settings)
    doppler, total = doppler_shift(speed, FRAME.carrier_frequency), 0.0
    for index, (frames, share) in enumerate(links(scenario, speed, count)):
        snr, rng = SNRS[index // 2 % len(SNRS)], np.random.default_rng(index)
        total += share * scoring.score(predictor, frames, snr, doppler, rng).nmse[0]
    return float(10 * np.log10(total))


def tune(name: str) -> dict:
    cells = [(scenario, speed) for scenario in SCENARIOS for speed in SPEEDS]
    start = {key: START.get(key, ladder[len(ladder) // 2]) for key, ladder in LADDERS[name].items()}
    overall = descend(
        LADDERS[name], start, lambda s: np.mean([nmse(name, *c, 4, s) for c in cells]).item()
    )
    table: dict = {"all": overall}
    for scenario, speed in cells:
        best = descend(LADDERS[name], overall, partial(nmse, name, scenario, speed, LINKS))
        table.setdefault(scenario, {})[f"{speed:g}"] = best
        print(name, scenario, speed, best, flush=True)
    return table


def predictors() -> None:
    tables = {name: tune(name) for name in LADDERS}
    TUNED.write_text(json.dumps(tables, indent=1) + "\n")


def pilot() -> None:
    from otfspred_tools.ber_study import study
    from otfspred_tools.link_run import Setup

    setups = [
        Setup(Frame(pilot_energy=share / 100), "data-aided") for share in (1, 1.5, 2, 3, 4, 6)
    ]
    validation = [Link("uma-nlos", index, split="validation") for index in range(96)]
    print("data-aided's pilot energy: BER on uma-nlos at 500 km/h and 24 dB")
    for row in study(setups, validation, frames=100):
        print(row["pilot_energy"], f"{row['ber']:.2e}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("predictors", "pilot"):
        {"predictors": predictors, "pilot": pilot}[part]()
