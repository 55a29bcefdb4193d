"""Paths, subcarriers and taps of another rate, against the taps that the renderer gives."""

import numpy as np
import pytest

from otfspred import ChannelFile, Frame, Link, forecast
from otfspred.channels import Rays
from otfspred.channels.replay import Replay
from reference import decibels, gaussian

FRAME = Frame()
STEP = FRAME.period / 8
DELAYS = np.array([0, 0.5, 1.25, 3]) / FRAME.sample_rate


def replay(data):
    return Replay(data, 0, FRAME, pytest.fail)


def mismatch(h, expected):
    """In dB, at the best whole shift in delay."""
    expected = np.pad(expected, ((0, 0), (5, 5))) / np.sqrt(np.mean(np.abs(expected) ** 2) * 10)
    return min(decibels(h - expected[:, at : at + 10], h) for at in range(11))


@pytest.fixture
def paths(rng):
    """Their gains [time, path], and the rendered taps."""
    rays = Rays(
        np.array([0.0, 1e3]),
        DELAYS[None],
        np.ones((1, 4)),
        rng.uniform(-1, 1, (1, 4)),
        rng.random(4),
    )
    return rays.paths(FRAME, 300, 20)[0], rays.render(FRAME, 300, 20)


def test_paths_pass_through_the_pulse(paths):
    gains, taps = paths
    delays = np.broadcast_to(DELAYS + 3e-4, (1, *gains.shape))
    assert (
        mismatch(replay(ChannelFile(gains[None], STEP, domain="path", delays=delays)).h, taps) < -22
    )


def test_taps_of_a_wider_band_are_paths(paths):
    gains, taps = paths
    h = np.zeros((1, len(gains), 40), complex)
    h[0][:, [0, 2, 5, 12]] = gains
    assert mismatch(replay(ChannelFile(h, STEP, spacing=0.25 / FRAME.sample_rate)).h, taps) < -22


@pytest.mark.parametrize(("count", "spacing"), [(96, 15e3), (48, 60e3), (301, 17e3)])
def test_subcarriers_become_taps(paths, count, spacing):
    gains, taps = paths
    h = gains @ np.exp(-2j * np.pi * np.outer(DELAYS, (np.arange(count) - count // 2) * spacing))
    data = ChannelFile(h[None], STEP, domain="subcarrier", spacing=spacing)
    assert mismatch(replay(data).h, taps) < -22


def test_the_frames_own_subcarriers_give_its_taps_back(paths):
    h = np.fft.fftshift(np.fft.fft(paths[1], 64), 1)
    data = ChannelFile(h[None], STEP, domain="subcarrier", spacing=15e3)
    assert mismatch(replay(data).h, paths[1]) < -35


def test_short_gaps_are_bridged_and_the_longest_stretch_is_replayed(paths, rng):
    h = paths[1].copy()
    h[10:20, 3] = h[rng.integers(22, 150, 15)] = h[80:88] = np.nan
    one = replay(ChannelFile(h[None], STEP))
    assert one.frames == 17 and mismatch(one.h, paths[1][20:]) < -25


@pytest.mark.parametrize("terms", [8, 32])
def test_noise_in_the_file_does_not_blow_up_its_ends(terms, rng):
    h = Link("jakes").rays(FRAME).render(FRAME, 300, 22, (FRAME.period, terms))
    noisy = (h + 0.02 * gaussian(rng, *h.shape))[None, terms:-terms]
    times = np.arange(-terms // 8, 20 * terms + terms // 8)
    gains = replay(ChannelFile(noisy, FRAME.period / terms, 834.0)).gains(
        (times + 0.5) * FRAME.period / terms
    )
    expected = h[terms + times] / np.sqrt(np.mean(np.abs(noisy) ** 2) * 10)
    assert np.abs(gains - expected).max() < 0.25


@pytest.mark.parametrize("absent", [0, np.nan])
def test_guards_and_dc_are_no_part_of_the_channel(paths, absent):
    gains, taps = paths
    h = gains @ np.exp(-2j * np.pi * np.outer(DELAYS, (np.arange(256) - 128) * 15e3))
    h[:, :80] = h[:, 128] = h[:, -80:] = absent
    data = ChannelFile(h[None], STEP, domain="subcarrier", spacing=15e3)
    assert mismatch(replay(data).h, taps) < -22
    predicted = forecast(data.take(slice(None), slice(-4)), steps=4).h[0]
    assert decibels(predicted - np.nan_to_num(h[-4:]), predicted) < -25


def test_more_taps_than_the_frame_has_are_cut_if_their_spacing_is_known(paths):
    h = np.pad(paths[1], ((0, 0), (4, 2)))[None]
    assert mismatch(replay(ChannelFile(h, STEP, spacing=1.041667e-6)).h, paths[1]) < -30


def test_energy_beyond_the_taps_is_reported(paths):
    notes = []
    Replay(ChannelFile(paths[0][None], STEP, spacing=4 / FRAME.sample_rate), 0, FRAME, notes.append)
    assert notes[0].startswith("25%") and "raise delay_taps" in notes[0]


def test_the_doppler_is_found():
    h = Link("jakes").rays(FRAME).render(FRAME, 500, 200)[None]
    assert replay(ChannelFile(h, STEP)).max_doppler == pytest.approx(1390, rel=0.08)
    assert replay(ChannelFile(h[:, :16], STEP)).max_doppler == pytest.approx(1390, rel=0.25)
    with pytest.raises(ValueError, match="too coarsely sampled"):
        replay(ChannelFile(h[:, ::4], 4 * STEP))


@pytest.mark.parametrize(
    ("about", "message"),
    [
        ({"domain": "path"}, "--delays"),
        ({"domain": "path", "delays": np.arange(4.0) * np.ones((1, 160, 1))}, "in seconds"),
        ({"domain": "subcarrier"}, "--spacing"),
        ({"domain": "subcarrier", "spacing": 15e3}, "must cover"),
    ],
)
def test_what_a_replay_lacks_is_named(paths, about, message):
    with pytest.raises(ValueError, match=message):
        replay(ChannelFile(paths[0][None], STEP, **about))
