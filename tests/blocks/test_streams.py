"""Streams as schedulers, radios and other blocks really deliver them."""

import numpy as np
import pytest

from gnuradio import otfspred
from graphs import Stream, air, run, rx_time

FRAME = otfspred.frame()
SAMPLES, BITS = FRAME.samples, FRAME.bits
KINDS = ["pilot-only", "data-aided", "predicted"]


@pytest.fixture(scope="module")
def link():
    return air(frames=60)


BLOCKS = {
    "modulator": (otfspred.modulator, 1, lambda link: link.bits[: 3 * BITS]),
    "channel": (otfspred.fading_channel, 2, lambda link: link.samples[: 3 * SAMPLES]),
    "demodulator": (otfspred.demodulator, 1, lambda link: link.samples[: 3 * SAMPLES]),
    "estimator": (otfspred.channel_estimator, 2, lambda link: link.samples[: 9 * SAMPLES]),
    "predictor": (otfspred.csi_predictor, 1, lambda link: link.csi),
    "receiver": (otfspred.receiver, 4, lambda link: link.samples[: 9 * SAMPLES]),
}


@pytest.mark.parametrize("name", BLOCKS)
def test_chunks_change_neither_output_nor_tags(name, link):
    make, outputs, data = BLOCKS[name]
    stream = Stream(
        data(link), [(0, "rx_time", rx_time(5.25)), (9, "max_doppler", 1400), (50, "x", 1)]
    )
    results = [run(make(), stream, outputs=outputs, chunk=chunk) for chunk in (4096, 7, 1)]
    for result in results[1:]:
        for ours, first in zip(np.ravel(result), np.ravel(results[0]), strict=True):
            np.testing.assert_array_equal(ours.data, first.data)
            assert ours.tags == first.tags


@pytest.mark.parametrize("length", [0, 5, SAMPLES, 3 * SAMPLES - 1, 3 * SAMPLES])
@pytest.mark.parametrize("kind", KINDS)
def test_every_whole_frame_comes_out_and_the_flowgraph_ends(kind, length, link):
    outputs = run(otfspred.receiver(receiver=kind), link.samples[:length], outputs=4)
    assert [len(out.data) for out in outputs] == [
        length // SAMPLES * n for n in (BITS, BITS, 864, 1)
    ]


@pytest.mark.parametrize("frames", [0, 0.5, 2, 2.9])
@pytest.mark.parametrize("name", ["modulator", "channel", "demodulator", "estimator", "predictor"])
def test_each_block_gives_its_whole_frames_with_their_tags(name, frames, link):
    make, _, data = BLOCKS[name]
    taken = {"modulator": BITS, "predictor": 1}.get(name, SAMPLES)
    given = {"estimator": 1, "predictor": 1}.get(name, SAMPLES)
    marks = [(taken, "mark", 1)] * (frames >= 2)
    out = run(make(), Stream(data(link)[: int(frames * taken)], marks))
    assert len(out.data) == int(frames) * given
    assert out.tagged("mark") == [(given, 1)] * len(marks)


def test_foreign_tags_come_out_once_on_their_frame(link):
    marks = [(2 * BITS, "mark", 2), (5 * BITS - 1, "mark", 4)]
    sent = run(otfspred.transmitter(), Stream(link.bits[: 6 * BITS], marks))
    outputs = run(otfspred.receiver(), run(otfspred.fading_channel(), sent), outputs=4)
    for output, items in zip(outputs, (BITS, BITS, 864, 1), strict=True):
        assert [(offset // items, v) for offset, v in output.tagged("mark")] == [(2, 2), (4, 4)]
        assert len(output.tagged("max_doppler")) == 6


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("value", [np.nan, np.inf, 0])
def test_unusable_frames_give_zeros_and_the_link_recovers(kind, value, link):
    samples = link.samples.reshape(-1, SAMPLES).copy()
    lost = [0, 20, 21, 22]
    samples[lost, slice(None) if value == 0 else 100] = value
    bits, llr, symbols, csi = run(otfspred.receiver(receiver=kind), samples.ravel(), outputs=4)
    for output in (llr, symbols, csi):
        assert np.isfinite(output.data).all()
        assert not output.data.reshape(60, -1)[lost].any()
    clean = link.ber(run(otfspred.receiver(receiver=kind), link.samples).data)
    assert link.ber(bits.data)[23:].mean() < 1.2 * clean[23:].mean() + 1e-4


@pytest.mark.parametrize("name", ["demodulator", "estimator"])
@pytest.mark.parametrize("value", [np.nan, np.inf, 0])
def test_only_the_unusable_frames_of_a_front_end_are_zero(name, value, link):
    samples = link.samples.reshape(-1, SAMPLES)[:9].copy()
    samples[[0, 4], slice(None) if value == 0 else 100] = value
    out = run(BLOCKS[name][0](), samples.ravel()).data.reshape(9, -1)
    assert np.isfinite(out).all()
    assert np.flatnonzero(~out.any(1)).tolist() == [0, 4]


@pytest.mark.parametrize("value", [np.nan, 1e30, -1.0])
def test_a_broken_prior_costs_nothing(value, link):
    priors = link.csi * (value if value > 0 else 1), np.full((60, 640), value)
    llr = run(otfspred.equalizer(), link.samples, *priors).data
    assert np.isfinite(llr).all()
    assert link.ber(llr > 0).mean() < 1e-3


@pytest.mark.parametrize("scenario", ["awgn", "rma-los", "uma-nlos"])
def test_noise_free_input_has_no_errors(scenario):
    link = air(scenario=scenario, snr=np.inf)
    bits, llr = run(otfspred.receiver(), link.samples, outputs=2)
    assert np.isfinite(llr.data).all()
    assert not link.ber(bits.data).any()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("gains", [(1e-6, 1e-6), (1e4, 1e4), (1, 2), (1, 0.5), (1, 1e3), (1, 1e-3)])
def test_scale_and_gain_steps_leave_the_ber(kind, gains):
    """In rich fading, a frame's power cannot tell a step from a fade: that takes two frames."""
    link = air(snr=15)
    plain, scaled = (
        link.ber(run(otfspred.receiver(receiver=kind), link.samples * gain).data)
        for gain in (1, np.repeat(gains, 20 * SAMPLES))
    )
    tolerance = 1e-2 if gains[0] == gains[1] else 0.15
    assert scaled[22:].mean() == pytest.approx(plain[22:].mean(), rel=tolerance)
    assert scaled[20:22].mean() < plain[20:22].mean() + 0.06


@pytest.mark.parametrize("lost", [1, 700, 3 * SAMPLES, 5 * SAMPLES + 1000])
def test_rx_time_realigns_the_frames_after_lost_samples(lost):
    link = air(otfspred.frame(pilot_period=2), 60, scenario="hst-sfn", snr=30)
    cut = 20 * SAMPLES + 300
    tags = [(0, "rx_time", rx_time(9.999)), (cut, "rx_time", rx_time(9.999 + (cut + lost) / 960e3))]
    bits = run(
        otfspred.receiver(link.frame),
        Stream(np.delete(link.samples, np.s_[cut : cut + lost]), tags),
    )
    resumed = -(-(cut + lost) // SAMPLES)
    wrong = bits.data[20 * BITS :] != link.bits[resumed * BITS :]
    assert wrong[10 * BITS :].mean() < 1e-3
    (_, _), (offset, time) = bits.tagged("rx_time")
    assert (offset, sum(time)) == (
        20 * BITS,
        pytest.approx(9.999 + resumed * FRAME.period, abs=1e-9),
    )


@pytest.mark.parametrize("seconds", [0, 9.9e11])
def test_a_clock_that_is_set_back_or_absurdly_far_on_drops_no_sample(seconds, link):
    frame, samples = otfspred.frame(subcarrier_spacing=1e6), link.samples[: 3 * SAMPLES]
    tags = [(0, "rx_time", rx_time(1)), (1500, "rx_time", rx_time(seconds))]
    tagged, plain = (run(otfspred.demodulator(frame), Stream(samples, t)) for t in (tags, []))
    np.testing.assert_array_equal(tagged.data, plain.data)


def test_the_loop_forgets_what_preceded_a_tagged_gap(link):
    """After the gap, the output no longer depends on the priors that were in flight."""
    tags = [(0, "rx_time", rx_time(1)), (10 * SAMPLES, "rx_time", rx_time(1 + 50 * FRAME.period))]
    spoiled = link.csi.copy()
    spoiled[10:12] *= 1.01
    first, second = (
        run(otfspred.equalizer(horizon=2), Stream(link.samples, tags), prior).data
        for prior in (link.csi, spoiled)
    )
    np.testing.assert_array_equal(first, second)


def test_whole_frames_lost_without_a_tag_cost_little(link):
    keep = np.r_[:25, 32:60]
    bits = run(otfspred.receiver(), link.samples.reshape(-1, SAMPLES)[keep].ravel())
    assert np.mean(bits.data != link.bits.reshape(-1, BITS)[keep].ravel()) < 1e-3


@pytest.mark.parametrize("value", [-5.0, np.nan, 0, "fast", 1e9])
def test_the_receiver_logs_a_bad_doppler_tag_once(value, link, capfd):
    tags = [(frame * SAMPLES, "max_doppler", value) for frame in range(60)]
    bits = run(otfspred.receiver(), Stream(link.samples, tags))
    assert link.ber(bits.data).mean() < 1e-3
    assert capfd.readouterr().err.count(":warning:") == 1


def test_tags_under_other_keys_replace_the_estimates(link):
    stream = Stream(link.samples, [(SAMPLES, "fd", 1400), (SAMPLES, "level", 23.5)])
    bits = run(otfspred.receiver(doppler_key="fd", snr_key="level"), stream)
    assert [value for _, value in bits.tagged("fd")[1:]] == [1400] * 59
    assert [value for _, value in bits.tagged("level")[1:]] == [23.5] * 59


def test_a_channel_beyond_the_frame_names_the_setting(capfd):
    otfspred.fading_channel(otfspred.frame(576), "hst-sfn")
    assert "raise delay_taps" in capfd.readouterr().err
    link = air(otfspred.frame(pilot="guarded"), 120, speed=900)
    assert "raise max_speed" in capfd.readouterr().err
    run(otfspred.receiver(link.frame), link.samples)
    assert capfd.readouterr().err.count("raise max_speed") == 1


def test_a_plain_link_logs_nothing(link, capfd):
    for kind in KINDS:
        run(otfspred.receiver(receiver=kind), link.samples)
    assert ":warning:" not in capfd.readouterr().err
