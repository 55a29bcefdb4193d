"""Recordings that are not what they claim must not be amplified into nonsense."""

import numpy as np
import pytest

from otfspred import Frame, forecast
from otfspred.channels import ChannelFile, Link
from reference import decibels, gaussian

FRAME = Frame()
STEP = FRAME.period / 8


def links(scenario, speed=500):
    return np.array([Link(scenario, i).rays(FRAME).render(FRAME, speed, 50) for i in range(8)])


def scores(h, seen, doppler, predictor="gpt2"):
    """Actual and claimed NMSE of the 8 samples after `seen`."""
    dopplers = None if doppler is None else np.full(len(h), doppler)
    predicted, variance = forecast(ChannelFile(seen, STEP, dopplers), predictor, 8)
    return decibels(predicted - h[:, -8:], h[:, -8:]), decibels(np.sqrt(variance), h[:, -8:])


@pytest.mark.parametrize("predictor", ["gpt2", "wiener", "burg"])
@pytest.mark.parametrize("scenario", ["uma-nlos", "uma-los"])
@pytest.mark.parametrize("doppler", [None, 700])
def test_an_absent_or_low_doppler_costs_little(predictor, scenario, doppler):
    h = links(scenario)
    right = scores(h, h[:, :-8], 1390, predictor)[0]
    assert scores(h, h[:, :-8], doppler, predictor)[0] < min(right + 2.5, -3)


@pytest.mark.parametrize("predictor", ["gpt2", "wiener"])
@pytest.mark.parametrize("where", [slice(-3, -2), slice(-6, None)])
def test_a_glitch_in_a_clean_file_is_not_amplified(predictor, where):
    h = links("uma-nlos")
    seen = h[:, :-8].copy()
    seen[:, where] *= 1.1 * np.exp(0.1j)
    actual, claimed = scores(h, seen, 1390, predictor)
    assert actual < 0 and claimed > actual - 4


@pytest.mark.parametrize("kept", [np.s_[-1:], np.s_[-2:], np.s_[-12:], np.s_[1::2]])
def test_little_history_is_admitted_in_the_variance(kept):
    h = links("uma-los")
    seen = np.full_like(h[:, :-8], np.nan)
    seen[:, kept] = h[:, :-8][:, kept]
    actual, claimed = scores(h, seen, 1390)
    assert actual < 1 and claimed > actual - 5


def test_burg_follows_a_slow_channel(rng):
    h = links("uma-nlos", speed=30)
    seen = h[:, :-8] + 0.01 * gaussian(rng, 8, 392, 10)
    assert scores(h, seen, 83.4, "burg")[0] < -25
