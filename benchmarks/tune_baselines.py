"""Sweeps the baselines' settings on validation links."""

import itertools

import numpy as np

from otfspred import Frame
from otfspred.channels import Link
from otfspred.predictors import Burg
from otfspred_tools.ber_study import study
from otfspred_tools.link_run import Setup
from prediction import SAMPLING, SCENARIOS, rendered, score


def burg() -> None:
    sets = [rendered(name, 12, "validation", speed) for speed in (100, 500) for name in SCENARIOS]
    print(
        "Burg's cycles, samples per order, NMSE in dB on",
        *SCENARIOS,
        "at 100 and 500 km/h, and mean",
    )
    for cycles, ratio in itertools.product((28, 36, 48, 64), (4, 6, 8)):
        predictor = Burg(SAMPLING)
        predictor.cycles, predictor.samples_per_order = cycles, ratio
        scores = [score(predictor, data)[0] for data in sets]
        print(cycles, ratio, *(f"{value:6.1f}" for value in scores), f"{np.mean(scores):7.2f}")


def pilot_energy() -> None:
    setups = [Setup(Frame(pilot_energy=share / 100), "data-aided") for share in (2, 3, 4, 6, 8, 12)]
    links = [Link("uma-nlos", index, split="validation") for index in range(96)]
    print("data-aided's pilot energy: BER on uma-nlos at 500 km/h and 24 dB")
    for row in study(setups, links, frames=100):
        print(row["pilot_energy"], f"{row['ber']:.2e}")


if __name__ == "__main__":
    burg()
    pilot_energy()
