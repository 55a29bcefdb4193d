"""What a receiver reports when the two ends differ, a tag is wrong, or there is interference."""

import numpy as np
import pytest

from gnuradio import digital, otfspred
from graphs import Stream, air, run, rx_time
from reference import gaussian

FRAME = otfspred.frame()


def heard(samples, frame=FRAME, receiver="predicted", tags=()):
    """The bits, and each key's value for every frame."""
    bits = run(otfspred.receiver(frame, receiver), Stream(samples, list(tags)))
    keys = "lock", "snr", "max_doppler"
    return bits.data, {key: np.array([value for _, value in bits.tagged(key)]) for key in keys}


def tone(hertz, count):
    return np.exp(2j * np.pi * hertz / FRAME.sample_rate * np.arange(count))


@pytest.mark.parametrize("scenario", ["rma-los", "uma-nlos"])
@pytest.mark.parametrize(
    ("name", "sent", "expected"),
    [
        ("modulation", "qpsk", "16qam"),
        ("modulation", "qpsk", "64qam"),
        ("modulation", "16qam", "64qam"),
        ("modulation", "16qam", "qpsk"),
        ("delay_taps", 12, 10),
        ("delay_taps", 11, 10),
        ("delay_taps", 10, 12),
        ("pilot", "guarded", "light"),
        ("pilot", "light", "guarded"),
        ("pilot_energy", 0.02, 0.1),
    ],
)
def test_ends_that_differ_are_not_in_lock(name, sent, expected, scenario, warnings):
    link = air(otfspred.frame(**{name: sent}), 40, scenario=scenario, snr=26)
    health = heard(link.samples, otfspred.frame(**{name: expected}), "data-aided")[1]
    assert not health["lock"][10:].any()
    assert name in warnings()[0][1]


@pytest.mark.parametrize(("sent", "expected"), [(4, 1), (1, 4), (2, 4), (4, 2)])
def test_another_pilot_period_is_named(sent, expected, warnings):
    link = air(otfspred.frame(pilot_period=sent), 70, scenario="rma-los", snr=26)
    bits, health = heard(link.samples, otfspred.frame(pilot_period=expected))
    assert not health["lock"][link.ber(bits) > 0.25].any()
    assert "pilot_period" in warnings()[0][1]


@pytest.mark.parametrize("hertz", [100e3, 33.3e3, -45e3, 7.5e3])
def test_a_tone_as_strong_as_the_signal_counts_in_the_snr(hertz, warnings):
    link = air(scenario="rma-los", snr=27)
    health = heard(link.samples + tone(hertz, len(link.samples)))[1]
    assert health["snr"][10:].max() < 3 and not health["lock"][10:].any()
    assert "interferer" in warnings()[0][1]


@pytest.mark.parametrize("hertz", [0, -900])
def test_a_leaked_carrier_anywhere_in_the_doppler_band_is_removed(hertz, warnings):
    link = air(scenario="rma-los", snr=26)
    bits, health = heard(link.samples + 0.28 * tone(hertz, len(link.samples)))
    assert health["snr"][-1] == pytest.approx(26, abs=1)
    assert link.ber(bits)[5:].mean() < 1e-3 and warnings() == []


@pytest.mark.parametrize("modulation", ["16qam", "64qam"])
@pytest.mark.parametrize("leak", [0.05, 0.1, 0.1 + 0.1j])
def test_a_leak_that_moves_symbols_onto_their_neighbours_is_removed(leak, modulation):
    link = air(otfspred.frame(modulation=modulation), scenario="awgn", snr=30)
    bits, health = heard(link.samples + leak, link.frame)
    assert health["snr"][-1] == pytest.approx(30, abs=1) and link.ber(bits)[5:].mean() < 2e-4


def test_a_time_tag_that_breaks_the_frames_is_named(warnings):
    link = air(frames=60, scenario="rma-los")
    times = [(20 * FRAME.samples, 5 + 20 * FRAME.period + 2e-5), (0, 5.0)]
    heard(link.samples, tags=[(at, "rx_time", rx_time(time)) for at, time in sorted(times)])
    assert "rx_time" in warnings()[-1][1]


@pytest.mark.parametrize("receiver", ["predicted", "data-aided"])
@pytest.mark.parametrize(("scenario", "snr"), [("uma-nlos", 24), ("rma-los", 20)])
def test_no_frame_without_a_pilot_is_in_lock_with_half_its_bits_wrong(receiver, scenario, snr):
    frame, failed = otfspred.frame(pilot_period=4), 0
    for index in range(4):
        link = air(frame, 60, scenario=scenario, snr=snr, link=index)
        bits, health = heard(link.samples, frame, receiver)
        lost = link.ber(bits) > 0.3
        assert not health["lock"][lost].any()
        failed += lost.sum()
    assert failed or scenario == "rma-los"


@pytest.mark.parametrize("receiver", ["predicted", "data-aided", "pilot-only"])
@pytest.mark.parametrize(
    ("settings", "channel"),
    [
        ({}, {"snr": 3}),
        ({"modulation": "qpsk", "pilot_energy": 0.2}, {"link": 3}),
        ({"doppler_bins": 4, "max_speed": 50}, {"speed": 30, "snr": 30, "link": 2}),
        ({"pilot": "guarded"}, {"speed": 120, "snr": 30}),  # 0.2% of the energy lies past L
        ({"modulation": "64qam"}, {"scenario": "hst-sfn", "snr": 300}),
        ({"modulation": "64qam"}, {"scenario": "awgn", "snr": 12}),
        ({"modulation": "qpsk", "pilot_period": 4}, {"scenario": "rma-los", "snr": 10}),
    ],
)
def test_a_link_that_is_set_alike_raises_no_alarm(settings, channel, receiver, warnings):
    link = air(otfspred.frame(**settings), 70, **channel)
    heard(link.samples, link.frame, receiver)
    assert warnings() == []


@pytest.mark.parametrize("pattern", [[0], [0, 1], [0, 0, 0, 0, 1, 1, 1, 1]])
def test_regular_data_is_not_taken_for_a_leak_or_another_modulation(pattern, rng):
    """Its mean misleads the pilot, so the first frames may fail."""
    bits = np.resize(np.array(pattern, np.uint8), 40 * FRAME.bits)
    sent = run(otfspred.transmitter(FRAME), bits).data
    decided, health = heard(np.roll(sent, 3) + 0.03 * gaussian(rng, len(sent)))
    np.testing.assert_array_equal(decided[20 * FRAME.bits :], bits[20 * FRAME.bits :])
    assert health["lock"][20:].all()


@pytest.mark.parametrize("receiver", ["predicted", "data-aided"])
@pytest.mark.parametrize(
    ("key", "value"), [("max_doppler", 386.0), ("max_doppler", 1e9), ("snr", 3.0), ("snr", 50.0)]
)
def test_a_wrong_tag_is_overruled_with_one_warning(key, value, receiver, warnings):
    """0.3 dB is a fifth more errors here."""
    link = air(frames=60, snr=20, link=1)
    plain, measured = heard(link.samples, receiver=receiver)
    bits, health = heard(link.samples, receiver=receiver, tags=[(0, key, value)])
    assert link.ber(bits).mean() < 1.1 * link.ber(plain).mean()
    assert health[key][-1] == pytest.approx(measured[key][-1], rel=0.25)
    assert len(warnings()) == 1


def test_gnu_radios_own_snr_estimator_does_no_harm(warnings):
    link = air(frames=60, scenario="rma-los", snr=16)
    tagged = run(digital.mpsk_snr_est_cc(digital.SNR_EST_SIMPLE), link.samples)
    plain, bits = (heard(tagged.data, tags=tags)[0] for tags in ([], tagged.tags))
    assert link.ber(bits).mean() < 1.1 * link.ber(plain).mean() < 1e-2
    [(_, text)] = warnings()
    assert "the tag snr" in text


def test_right_tags_are_used_in_silence(warnings):
    link = air(frames=60, scenario="jakes", snr=20)
    health = heard(link.samples, tags=[(0, "max_doppler", 1390.0), (0, "snr", 20.0)])[1]
    assert (health["max_doppler"][-1], health["snr"][-1]) == (1390, 20) and warnings() == []
