"""The predictor block behind a cyclic-prefix receiver that shares no code with ours."""

import numpy as np
import pytest

from cp_otfs import PILOT, Modem, noise
from gnuradio import otfspred
from graphs import Stream, run
from otfspred.convert import Converter
from reference import decibels

MODEM = Modem()
MAX_DOPPLER = 500 / 3.6 * 4e9 / 3e8  # 500 km/h at 4 GHz
PATHS = (
    np.array([0.7j, -0.4 + 0.3j, 0.3 - 0.25j, 0.3]),
    np.array([1.3, 2.6, 4.1, 5.45]) / MODEM.rate,
    MAX_DOPPLER * np.array([0.97, -0.42, 0.31, -0.88]),
)
NOISE, FRAMES, SETTLED = 0.01, 40, 24
CONVERT = Converter(
    MODEM.m,
    MODEM.n,
    MODEM.rate,
    delay_taps=MODEM.taps,
    max_doppler=MAX_DOPPLER,
    slot_prefix=MODEM.cp,
    frame_prefix=MODEM.frame_cp,
    pilot=MODEM.pilot,
    pulse=np.sinc,
)


@pytest.fixture(scope="module")
def link():
    """The bits, and the received grids with and without noise."""
    rng = np.random.default_rng(5)
    bits = MODEM.random_bits(rng, FRAMES)
    clean = MODEM.propagate(MODEM.modulate(MODEM.grids(bits)), PATHS)
    return bits, MODEM.demodulate(clean + noise(rng, NOISE, len(clean))), MODEM.demodulate(clean)


def predict(items, *covariance):
    """Predictions of the frames from SETTLED on."""
    block = otfspred.csi_predictor(**CONVERT.block_settings)
    tagged = Stream(items, [(0, "max_doppler", MAX_DOPPLER)])
    return run(block, tagged, *covariance).data[SETTLED - 1 : -1]


def ber(link, channels):
    bits, grids = link[0][SETTLED:], link[1][SETTLED:]
    decided = [MODEM.detect(*frame, NOISE) for frame in zip(grids, channels, strict=True)]
    return np.mean(decided != bits)


@pytest.mark.parametrize("with_covariance", [False, True])
def test_predicted_windows_beat_the_last_one(link, with_covariance):
    windows, truth = MODEM.window(link[1]), MODEM.window(link[2])[SETTLED:]
    covariance = [CONVERT.covariance(np.full(FRAMES, NOISE / PILOT**2))] * with_covariance
    predicted = CONVERT.to_grid(predict(CONVERT.from_grid(windows), *covariance))
    assert decibels(windows[SETTLED - 1 : -1] - truth, truth) > 0
    assert decibels(predicted - truth, truth) < -15
    assert ber(link, [MODEM.find_paths(window, 4) for window in predicted]) < 0.01


def test_predicted_paths_beat_the_last_ones(link):
    estimates = [MODEM.find_paths(window, 4) for window in MODEM.window(link[1])]
    items = predict(np.array([CONVERT.from_paths(*paths) for paths in estimates]))
    predicted = [[values[:4] for values in CONVERT.to_paths(item, resolve=4)] for item in items]
    held = estimates[SETTLED - 1 : -1]
    frames = range(SETTLED, FRAMES)
    truth = np.array([MODEM.frame_response(MODEM.paths_in_frame(PATHS, i)) for i in frames])

    def nmse(channels):
        return decibels([MODEM.frame_response(paths) for paths in channels] - truth, truth)

    assert nmse(held) > 0
    assert nmse(predicted) < -15
    assert ber(link, held) > 0.2
    assert ber(link, predicted) < 0.01
