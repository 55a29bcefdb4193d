"""The modulator, the channel and the equalizer against theory and dense references."""

import numpy as np
import pytest
from scipy.stats import binomtest

import reference
from gnuradio import otfspred
from graphs import Stream, air, run
from otfspred.channels import ChannelFile, Link
from otfspred.csi import tap_gains
from reference import decibels, gaussian

MODULATIONS = ["qpsk", "16qam", "64qam"]


@pytest.mark.parametrize("modulation", MODULATIONS)
@pytest.mark.parametrize("pilot", ["light", "guarded"])
def test_modulator_and_demodulator_are_the_zak_transform(modulation, pilot, rng):
    frame = otfspred.frame(
        37, 18, modulation=modulation, pilot=pilot, pilot_period=2, sync_samples=3
    )
    bits = rng.integers(0, 2, (3, frame.bits), dtype=np.uint8)
    symbols = [reference.qam(row, frame.bits_per_symbol) for row in bits]
    grids = [reference.dd_grid(frame, row, index != 1) for index, row in enumerate(symbols)]
    sent = run(otfspred.modulator(frame), bits.ravel())
    expected = [np.pad(reference.modulate(grid), (3, 0)) for grid in grids]
    np.testing.assert_allclose(sent.data, np.ravel(expected), atol=1e-5)
    assert np.sum(np.abs(sent.data) ** 2) == pytest.approx(3 * 37 * 18, rel=0.05)
    np.testing.assert_allclose(
        run(otfspred.demodulator(frame), sent).data, np.ravel(grids), atol=1e-5
    )


def test_the_transmitter_unpacks_bytes_and_refuses_to_guess(rng):
    packed = rng.integers(0, 256, otfspred.frame().bits, dtype=np.uint8)
    expected = run(otfspred.transmitter(), np.unpackbits(packed)).data
    np.testing.assert_array_equal(run(otfspred.transmitter(packed=True), packed).data, expected)
    with pytest.raises(RuntimeError, match="one bit a byte"):
        run(otfspred.transmitter(), packed)


@pytest.mark.parametrize(("modulation", "snr"), [("qpsk", 7), ("16qam", 13), ("64qam", 19)])
def test_awgn_ber_is_the_closed_form(modulation, snr):
    frame = otfspred.frame(modulation=modulation)
    link = air(frame, 150, scenario="awgn", snr=snr)
    bits, llr = run(otfspred.receiver(frame, "perfect"), link.samples, link.csi, outputs=2)
    theory = reference.qam_ber(
        frame.bits_per_symbol, 10 ** (snr / 10) * reference.data_gain(frame) ** 2
    )
    interval = binomtest(int(np.sum(bits.data != link.bits)), link.bits.size).proportion_ci(0.99)
    assert interval.low < theory < interval.high
    assert np.mean(1 / (1 + np.exp(np.abs(llr.data.astype(float))))) == pytest.approx(
        theory, rel=0.15
    )


@pytest.mark.parametrize(
    ("shape", "powers", "limit"),
    [
        ((24, 16), [1] * 4, -80),
        ((17, 19), [1] * 4, -80),
        ((30, 16), [1] * 14, -80),  # too wide to be unrolled
        ((24, 16), [0, 0, 1, 0, 1, 0], -80),  # the empty ends are left out of the solve
        ((24, 16), [1e-4, 1, 1, 1e-4], -30),  # and so are these
    ],
)
def test_one_round_equals_a_dense_lmmse(shape, powers, limit, rng):
    frame = otfspred.frame(*shape, delay_taps=len(powers))
    size, snr = frame.samples, 12.0
    cycles = frame.max_doppler * frame.period * rng.uniform(-1, 1, (12, 1))
    rays = np.sqrt(np.divide(powers, 12 * sum(powers)))[:, None] * gaussian(rng, len(powers), 12)
    csi = reference.csi_item(lambda t: rays @ np.exp(2j * np.pi * cycles * t), frame.doppler_terms)[
        None
    ]
    gains = tap_gains(frame, csi[0], np.arange(size) / size)
    channel = sum(np.diag(gains[tap, tap:], -tap) for tap in range(len(powers)))
    empty = reference.modulate(reference.dd_grid(frame, np.zeros(frame.symbols)))
    units = [reference.modulate(reference.dd_grid(frame, e)) - empty for e in np.eye(frame.symbols)]
    system = channel @ np.transpose(units)
    data = system @ gaussian(rng, frame.symbols) + 0.25 * gaussian(rng, size)
    received = data + channel @ empty

    noise = np.mean(np.abs(received) ** 2) / (1 + 10 ** (snr / 10))
    gram = system.conj().T @ system
    weights = np.linalg.solve(gram + noise * np.eye(frame.symbols), system.conj().T)
    unbiased = weights @ data / np.diag(weights @ system).real

    tagged = Stream(received, [(0, "snr", snr)])
    _, symbols = run(otfspred.equalizer(frame, "perfect", rounds=1), tagged, csi, outputs=2)
    assert decibels(symbols.data - unbiased, unbiased) < limit


@pytest.fixture
def tones():
    """Three taps with fractional Dopplers: their gains at given seconds, and a file of them."""

    def at(seconds):
        dopplers = np.array([1333.3, -777.7, 55.5])[:, None]
        return np.array([0.8, 0.48j, 0.36])[:, None] * np.exp(2j * np.pi * dopplers * seconds)

    return at, ChannelFile(at((np.arange(65) + 0.5) * 1e-4).T[None], 1e-4, np.array([1400.0]))


def test_a_replay_convolves_and_ends_with_its_file(tones, rng):
    at, file = tones
    frame, sent = otfspred.frame(), gaussian(rng, 10 * 1024)
    received, csi = run(otfspred.channel_replay(frame, file, snr=np.inf), sent, outputs=2)
    assert (len(received.data), len(csi.data)) == (6 * 1024, 6)
    gains = at(np.arange(6 * 1024) / 960e3)
    expected = sum(gains[tap] * np.pad(sent, (tap, 0))[: 6 * 1024] for tap in range(3))
    assert decibels(received.data - expected, expected) < -55
    item = reference.csi_item(lambda times: at((3 + times) * frame.period), 8)
    np.testing.assert_allclose(csi.data[3], np.pad(item, (0, 7 * 8)), atol=1e-4)


def faded(gains, sent):
    """By still `gains` {delay: gain}. An early echo does not reach the frame before."""
    received = np.zeros(len(sent), complex)
    for delay, gain in gains.items():
        origin = np.arange(len(sent)) - delay
        heard = (origin >= 0) & (origin // 1024 <= np.arange(len(sent)) // 1024)
        received[heard] += gain * sent[origin[heard]]
    return received


def test_a_replays_early_and_late_taps_interfere_and_are_not_in_its_csi(rng, capfd):
    gains = {-12: 0.3, 0: 0.8j, 9: -0.4, 10: 0.1, 1008: 0.1**0.5}
    h = np.zeros((1, 32, 1021), complex)
    h[..., np.add(list(gains), 12)] = list(gains.values())
    file, sent = ChannelFile(h, 1e-4, spacing=1 / 960e3), gaussian(rng, 3 * 1024)
    received, csi = run(otfspred.channel_replay(None, file, snr=np.inf), sent, outputs=2)
    np.testing.assert_allclose(received.data, faded(gains, sent), atol=1e-4)
    np.testing.assert_allclose(csi.data[:, 4::8], [[0.8j, *[0] * 8, -0.4]] * 3, atol=1e-5)
    assert "20% of the link's energy" in capfd.readouterr().err


@pytest.mark.parametrize(("taps", "first"), [(1, 0), (2, 0), (6, 1), (10, 2), (30, 2)])
def test_a_scenario_is_the_same_channel_whatever_the_frames_taps(taps, first, rng):
    frame, sent = otfspred.frame(delay_taps=taps), gaussian(rng, 2 * 1024)
    rays, lag = Link("uma-nlos").rays(frame), np.arange(-2, 40)
    offset = lag[:, None] - rays.delay * 960e3
    pulse = np.sinc(offset) * np.cos(np.pi * offset / 4) / (1 - (offset / 2) ** 2 + 1e-12)
    amplitude = pulse * np.sqrt(rays.power)
    gains = amplitude @ np.exp(2j * np.pi * rays.phase) / np.linalg.norm(amplitude)
    block = otfspred.fading_channel(frame, "uma-nlos", speed=0, snr=np.inf)
    received, csi = run(block, sent, outputs=2)
    expected = faded(dict(zip(lag + first, gains, strict=True)), sent)
    assert decibels(received.data - expected, expected) < -40
    np.testing.assert_allclose(csi.data[0, 4::8], gains[2 - first :][:taps], atol=1e-4)


def test_a_replay_of_days_starts_at_once(tones, capfd):
    at, file = tones
    slow = ChannelFile(file.h, 1e4)
    received = run(otfspred.channel_replay(None, slow, snr=np.inf), np.ones(2048)).data
    np.testing.assert_allclose(received[2:], at(0).sum(), atol=1e-2)
    assert "sample_period of 10000 in seconds?" in capfd.readouterr().err


def test_the_noise_is_white_gaussian_at_the_snr():
    noise = run(otfspred.fading_channel(snr=13), np.zeros(200 * 1024)).data / 10**-0.65
    assert np.mean(np.abs(noise) ** 2) == pytest.approx(1, rel=0.01)
    assert np.mean(np.abs(noise) ** 4) == pytest.approx(2, rel=0.03)
    assert max(abs(np.mean(noise**2)), abs(np.mean(noise[1:] * noise[:-1].conj()))) < 0.01


@pytest.mark.parametrize("pilot", ["light", "guarded"])
@pytest.mark.parametrize(("speed", "snr"), [(150, 15), (500, 24)])
def test_the_estimator_measures_channel_doppler_and_snr(pilot, speed, snr):
    link = air(otfspred.frame(pilot=pilot), 120, scenario="jakes", speed=speed, snr=snr)
    csi, covariance = run(otfspred.channel_estimator(link.frame), link.samples, outputs=2)
    dopplers, snrs = (np.array(csi.tagged(key))[60:, 1] for key in ("max_doppler", "snr"))
    assert np.median(dopplers) == pytest.approx(otfspred.doppler_shift(speed, 3e9), abs=110)
    assert np.median(snrs) == pytest.approx(snr, abs=1)
    error = decibels(csi.data - link.csi, link.csi)
    assert error < {"light": -1, "guarded": 1 - snr}[pilot]
    stated = np.einsum("flii->", covariance.data.reshape(-1, 10, 8, 8)).real
    assert 10 * np.log10(stated / np.sum(np.abs(link.csi) ** 2)) == pytest.approx(error, abs=3)
