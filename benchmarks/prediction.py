"""Next-frame NMSE of each predictor at 500 km/h, on test links or on channel files."""

import sys
from pathlib import Path

import numpy as np

from otfspred import Frame, doppler_shift
from otfspred.channels import ChannelFile, Link
from otfspred.predictors import PREDICTORS, Predictor, Sampling
from otfspred.scoring import next_frame_nmse

FRAME = Frame()
SAMPLING = Sampling(FRAME.delay_taps, FRAME.doppler_terms, FRAME.period)
SCENARIOS = ("uma-nlos", "uma-los", "rma-nlos", "rma-los", "hst-sfn")
SPEED, SNR, FRAMES = 500, 25, 96


def rendered(scenario: str, links: int, split: str, speed: float = SPEED) -> ChannelFile:
    rays = [Link(scenario, index, split=split).rays(FRAME) for index in range(links)]
    h = np.array([link.render(FRAME, speed, FRAMES) for link in rays])
    doppler = np.full(links, doppler_shift(speed, FRAME.carrier_frequency))
    return ChannelFile(h, FRAME.period / FRAME.doppler_terms, doppler)


def score(predictor: Predictor, data: ChannelFile) -> np.ndarray:
    """The actual and the predicted NMSE, in dB."""
    rng = np.random.default_rng(0)
    dopplers = [None] * len(data.h) if data.max_doppler is None else data.max_doppler.tolist()
    links = zip(data.h, dopplers, strict=True)
    return 10 * np.log10(np.mean([next_frame_nmse(predictor, h, SNR, d, rng) for h, d in links], 0))


def main(files: list[str]) -> None:
    print("| Channel |", " | ".join(PREDICTORS), "| gpt2 expects |")
    for name in files or SCENARIOS:
        data = ChannelFile.read(name) if files else rendered(name, 64, "test")
        sampling = Sampling(data.h.shape[2], 8, 8 * data.sample_period)
        scores = {key: score(make(sampling), data) for key, make in PREDICTORS.items()}
        cells = [actual for actual, _ in scores.values()] + [scores["gpt2"][1]]
        print(f"| {Path(name).stem} |", " | ".join(f"{cell:.1f}" for cell in cells), "|")


if __name__ == "__main__":
    main(sys.argv[1:])
