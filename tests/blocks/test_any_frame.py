"""Whatever the settings, a frame is either refused by name or carries its bits."""

import math

import numpy as np
import pytest
from hypothesis import example, given, reject, settings
from hypothesis import strategies as st

import reference
from gnuradio import otfspred
from graphs import air, run

ORDERS = {"qpsk": 2, "16qam": 4, "64qam": 6}
USUAL = otfspred.frame().settings()
INTEGERS = st.integers(-2, 300) | st.integers(-(2**31), 2**31 - 1)
ANY = {
    **dict.fromkeys(
        ("delay_bins", "doppler_bins", "delay_taps", "pilot_period", "sync_samples"), INTEGERS
    ),
    **dict.fromkeys(
        ("subcarrier_spacing", "carrier_frequency", "max_speed", "pilot_energy"), st.floats()
    ),
    "modulation": st.sampled_from([*ORDERS, "", "QPSK"]),
    "pilot": st.sampled_from(["light", "guarded", "none"]),
}
#: Few at a time, since one bad setting hides the rest.
CHANGES = st.lists(st.sampled_from(list(ANY)), min_size=1, max_size=3, unique=True).flatmap(
    lambda names: st.fixed_dictionaries({name: ANY[name] for name in names})
)


@st.composite
def small_frames(draw):
    taps, pilot = draw(st.integers(1, 20)), draw(st.sampled_from(["light", "guarded"]))
    rows = draw(st.integers(1, 40)) + (2 * taps - 1 if pilot == "guarded" else taps)
    columns = draw(st.integers(2, 35))
    try:
        return otfspred.frame(
            rows,
            columns,
            delay_taps=taps,
            pilot=pilot,
            modulation=draw(st.sampled_from(list(ORDERS))),
            max_speed=draw(st.sampled_from([600, 100, 0])),
            pilot_energy=draw(st.none() | st.floats(0.01, 0.5)),
            pilot_period=draw(st.integers(1, 3)),
            sync_samples=draw(st.integers(0, min(rows * columns, 50))),
        )
    except ValueError:  # too few Doppler bins for the speed
        reject()


@settings(max_examples=400)
@given(CHANGES)
@example({"subcarrier_spacing": 1e308})
@example({"max_speed": 1e300})
@example({"pilot_period": 2**31 - 1})
def test_settings_give_the_manuals_sizes_or_are_refused_by_name(changes):
    try:
        frame = otfspred.frame(**changes)
    except ValueError as error:
        sets_terms = changes.keys() - {"modulation", "pilot", "pilot_energy", "pilot_period"}
        blamed = [*changes, *["lower max_speed"] * bool(sets_terms)]
        assert any(name in str(error) for name in blamed)
        return
    chosen = USUAL | changes
    rows, columns, taps = (chosen[name] for name in ("delay_bins", "doppler_bins", "delay_taps"))
    data_rows = rows - taps if chosen["pilot"] == "light" else rows - 2 * taps + 1
    assert frame.settings() == chosen
    assert 1 <= frame.data_rows == data_rows <= frame.pilot_row == rows - taps < rows
    assert frame.pilot_column == columns // 2
    assert frame.bits == data_rows * columns * ORDERS[chosen["modulation"]]
    assert frame.samples == rows * columns + chosen["sync_samples"] <= 2 * 131_072
    assert frame.sample_rate == rows * chosen["subcarrier_spacing"] < math.inf
    assert frame.period * frame.sample_rate == pytest.approx(frame.samples)
    assert 0 < frame.pilot_energy < 1 <= frame.pilot_period <= 1_000_000
    terms = frame.doppler_terms
    assert 4 * frame.max_doppler * frame.period <= terms < min(columns, 65)
    assert terms == 1 or terms % 2 == 0
    assert (frame.csi_length, frame.covariance_length) == (taps * terms, taps * terms**2)


@settings(max_examples=60)
@given(small_frames(), st.integers(0, 2**32))
def test_any_frame_has_its_energy_and_crosses_a_clean_channel(frame, seed):
    rng = np.random.default_rng(seed)
    bits = rng.integers(0, 2, (3, frame.bits), dtype=np.uint8)
    sent = run(otfspred.modulator(frame), bits.ravel()).data.reshape(3, frame.samples)
    for index, body in enumerate(sent[:, frame.sync_samples :]):
        symbols = reference.qam(bits[index], frame.bits_per_symbol)
        pilot = index % frame.pilot_period == 0
        expected = reference.modulate(reference.dd_grid(frame, symbols, pilot))
        np.testing.assert_allclose(body, expected, atol=1e-4)
        share = pilot * frame.pilot_energy
        power = share + (1 - share) * np.mean(np.abs(symbols) ** 2)
        assert np.mean(np.abs(body) ** 2) == pytest.approx(power, rel=1e-4)

    delay, gain = rng.integers(frame.delay_taps), reference.gaussian(rng)
    csi = np.zeros((3, frame.delay_taps, frame.doppler_terms), complex)
    csi[:, delay, frame.doppler_terms // 2] = gain
    received = gain * np.pad(sent.ravel(), (delay, 0))[: sent.size]
    llr = run(otfspred.equalizer(frame, "perfect"), received, csi.reshape(3, -1)).data
    assert np.isfinite(llr).all()
    np.testing.assert_array_equal(llr > 0, bits.ravel())


@settings(max_examples=40)
@given(
    small_frames(), st.sampled_from(["pilot-only", "data-aided", "predicted"]), st.floats(-9, 60)
)
def test_any_frame_runs_through_a_fading_link(frame, kind, snr):
    link = air(frame, 6, scenario="jakes", speed=frame.max_speed, snr=snr)
    outputs = run(otfspred.receiver(frame, kind), link.samples, outputs=4)
    assert len(outputs[0].data) == len(link.bits)
    assert all(np.isfinite(output.data).all() for output in outputs)
