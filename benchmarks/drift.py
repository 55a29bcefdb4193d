"""How fast the Doppler spectrum changes with distance, in our scenarios and in channel files.

The figure is the RMS difference, in dB, between spectra of 128 samples some metres apart, within
the Doppler band and down to 40 dB below the total. Files must be sampled as the default frame is.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from otfspred import Frame
from otfspred.arrays import Complex, Real
from otfspred.channels import ChannelFile, Link

FRAME, SPEED, HOP = Frame(), 500, 32
HOPS = (4, 8, 16)


def change(h: Complex) -> Real:
    segments = np.lib.stride_tricks.sliding_window_view(h, 128, axis=0)[::HOP]
    power = np.sum(np.abs(np.fft.fft(segments * np.blackman(128))) ** 2, axis=1)
    power = power[:, np.arange(-24, 25)]
    level = 10 * np.log10(uniform_filter1d(power / power.sum(1).mean(), 3) + 1e-4)
    return np.sqrt([np.mean((level[hops:] - level[:-hops]) ** 2) for hops in HOPS])


def show(name: str, links: Complex | list[Complex]) -> None:
    values = np.array([change(h) for h in links])
    errors = values.std(0, ddof=1) / np.sqrt(len(values))
    cells = [f"{mean:.1f} ±{error:.1f}" for mean, error in zip(values.mean(0), errors, strict=True)]
    print("|", name, "|", " | ".join(cells), "|")


if __name__ == "__main__":
    metres = np.multiply(HOPS, HOP * FRAME.period / FRAME.doppler_terms * SPEED / 3.6)
    print("| Channel |", " | ".join(f"{distance:.1f} m" for distance in metres), "|")
    for scenario in ("uma-nlos", "rma-los"):
        for drift in (0, 1):
            links = [Link(scenario, index, split="validation", drift=drift) for index in range(64)]
            rendered = [link.rays(FRAME).render(FRAME, SPEED, 96) for link in links]
            show(f"{scenario}, drift {drift}", rendered)
    for name in sys.argv[1:]:
        show(Path(name).stem, ChannelFile.read(name).h)
