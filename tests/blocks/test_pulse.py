"""Pulse Shaper and Matched Filter, against the pulse's equation and with a radio's tags."""

import numpy as np
import pytest

from gnuradio import otfspred
from graphs import Stream, run
from reference import gaussian

FRAME = otfspred.frame(sync_samples=31)
N210 = 100e6 / 52  # what it makes of 1.92 MS/s


def pulse(time):
    """The root-raised cosine, from its spectrum, delayed by half of its 20 samples."""
    frequency = (np.arange(500) + 0.5) / 800
    gain = np.cos(np.pi / 2 * np.clip(4 * frequency - 1.5, 0, 1))
    grid = np.linspace(-10, 10, 8001)
    values = np.cos(2 * np.pi * np.outer(grid, frequency)) @ gain / 400
    return np.interp(time - 10, grid, values, left=0, right=0)


def error_db(got, wanted):
    return 10 * np.log10(np.sum(np.abs(got - wanted) ** 2) / np.sum(np.abs(wanted) ** 2))


@pytest.mark.parametrize("rate", [1.2e6, 1_920_100, N210, 2e6, 20e6])
def test_both_filters_follow_the_equation_at_any_rate(rate, rng):
    ratio, sent = rate / FRAME.sample_rate, gaussian(rng, 100)
    shaped = run(otfspred.pulse_shaper(FRAME, rate, 1), sent).data
    times = np.arange(len(shaped)) / ratio
    assert times[-1] > 119 and error_db(shaped, pulse(times[:, None] - np.arange(100)) @ sent) < -45
    heard = run(otfspred.matched_filter(FRAME, rate), shaped).data
    assert error_db(heard[:240], pulse(np.arange(240)[:, None] / 2 - times) @ shaped / ratio) < -45


def test_the_tail_follows_the_signal(rng):
    sent = gaussian(rng, 5000)
    short, long = (run(otfspred.pulse_shaper(FRAME, 8e6, tail=n), sent).data for n in (0, 99_999))
    assert len(long) - len(short) == pytest.approx(99_999, abs=9)
    assert np.array_equal(long[: len(short)], short) and not long[len(short) :].any()
    assert not len(run(otfspred.pulse_shaper(FRAME, 8e6, tail=999), sent[:0]).data)


def test_samples_and_tags_do_not_depend_on_the_chunks(rng):
    heard = Stream(gaussian(rng, 9000), [(0, "a", 1), (5000, "rx_rate", 7.7e6), (8999, "b", 2)])
    first, *others = (
        run(otfspred.matched_filter(FRAME, 8e6), heard, chunk=n) for n in (4096, 7, 1)
    )
    assert [offset for offset, *_ in first.tags] == [0, 1200, 1200 + np.ceil(3999 * 1.92 / 7.7)]
    assert all(np.array_equal(s.data, first.data) and s.tags == first.tags for s in others)


@pytest.mark.parametrize(
    ("tag", "used", "told"),
    [
        (("rx_rate", 1.92e6), 1.92e6, None),
        (("rx_rate", N210), N210, "using the radio's"),
        (("rx_rate", 7.68e6), 1.92e6, "set sample_rate"),  # from before a decimator
        (("rx_rate", 2e6), 1.92e6, "set sample_rate"),  # or a resampler of 24/25
        (("rx_rate", "fast"), 1.92e6, None),
        (("rx_freq", 3.001e9), 1.92e6, None),
        (("rx_freq", 915e6), 1.92e6, "carrier_frequency"),
    ],
)
def test_a_radios_tags_are_checked(tag, used, told, rng, capfd):
    heard = gaussian(rng, 3000)
    got = run(otfspred.matched_filter(FRAME, 1.92e6), Stream(heard, [(0, *tag), (999, *tag)]))
    np.testing.assert_array_equal(got.data, run(otfspred.matched_filter(FRAME, used), heard).data)
    lines = capfd.readouterr().err.splitlines()
    assert len(lines) == bool(told) and all(told in line for line in lines)
