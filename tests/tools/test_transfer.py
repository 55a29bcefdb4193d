"""`transmit` and `receive`, and the packets that a file travels in."""

import io
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
import sigmf
from hypothesis import given
from hypothesis import strategies as st

from commands import otfspred
from otfspred import transfer
from otfspred.channels import ChannelFile
from otfspred_tools.radio.impairments import Radios, impair
from reference import gaussian

DATA = np.random.default_rng(1).bytes(40_000)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a recording")
    (folder / "file").write_bytes(DATA)
    fading = "--scenario", "rma-los", "--link", 3, "--sample-rate", 3.84e6
    otfspred("transmit", folder / "file", "-o", folder / "sent.v1.sigmf-meta", *fading)
    return folder / "sent.v1.sigmf-meta"


def saved(samples, like, datatype="cf32_le", drop=()):
    """As another program would record them."""
    meta = json.loads(like.read_text())
    meta["global"]["core:datatype"] = datatype
    for key in ("core:sha512", *drop):
        del meta["global"][key]
    parts = samples.astype(np.complex64).view(np.float32)
    scaled = {
        "cf32_le": lambda: parts,
        "ci16_le": lambda: (parts * 2**15).clip(-(2**15), 2**15 - 1).astype("<i2"),
        "ci8": lambda: np.round(parts * 128).clip(-128, 127).astype("i1"),
        "cu8": lambda: np.round(parts * 128 + 127.5).clip(0, 255).astype("u1"),
    }
    scaled[datatype]().tofile("heard.sigmf-data")
    Path("heard.sigmf-meta").write_text(json.dumps(meta))
    return "heard.sigmf-meta"


def samples_of(recording):
    return np.fromfile(recording.with_suffix(".sigmf-data"), np.complex64)


def test_a_file_crosses_two_cheap_radios_and_its_channel_can_be_used(recording):
    sigmf.fromfile(recording).validate()
    assert np.abs(samples_of(recording).view(np.float32)).max() < 1
    impair(recording, Path("heard.sigmf-meta"), Radios(3.84e6, ppm=-5, delay=54_321))
    options = "-o", "out/file", "--save-csi", "csi.npz", "--json"
    report = json.loads(otfspred("receive", "heard.sigmf-meta", *options))
    assert Path("out/file").read_bytes() == DATA and [p.name for p in Path("out").iterdir()] == [
        "file"
    ]
    assert (report["packets_good"], report["packets_lost"], report["whole"]) == (216, 0, True)
    assert report["frames_locked"] > 0.95 * report["frames"] > 200
    assert 20 < report["snr_db"] < 26 and 500 < report["max_doppler_hz"] < 1700
    assert report["carrier_offset_hz"] == pytest.approx(-15e3, abs=1400)
    assert report["clock_error_ppm"] == pytest.approx(-5, abs=0.2)

    assert ChannelFile.read("csi.npz").h.shape == (2, 96 * 8, 10)
    scored = "--channel", "csi.npz", "--predictor", "burg", "--snr", 40, "--json"
    assert json.loads(otfspred("evaluate", *scored))[0]["nmse_db"] < -5
    otfspred("train", "--data", "csi.npz", "-o", "model", "--steps", 2, "--width", 8)


@pytest.mark.parametrize(
    ("datatype", "name"),
    [("ci16_le", "heard.sigmf-data"), ("ci8", "heard.sigmf"), ("cu8", "heard.sigmf-meta")],
)
def test_every_way_to_save_a_recording_gives_the_file(datatype, name, recording):
    meta = saved(samples_of(recording), recording, datatype)
    if name.endswith(".sigmf"):
        sigmf.fromfile(meta).archive(name)
        Path(meta).unlink()
    assert "Packets: 216 good, 0 lost" in otfspred("receive", name, "-o", "file")
    assert Path("file").read_bytes() == DATA


def test_flags_stand_in_for_missing_metadata():
    Path("empty").touch()
    frame = "--modulation", "qpsk", "--delay-taps", 6
    otfspred("transmit", "empty", "-o", "sent.sigmf-meta", *frame)
    sent = Path("sent.sigmf-meta")
    bare = saved(samples_of(sent), sent, drop=("otfspred:frame", "core:sample_rate"))
    assert "--sample-rate" in otfspred("receive", bare, "-o", "file", status=1)
    bare = bare, "-o", "file", "--sample-rate", 1.92e6
    assert "no packet of a file" in otfspred("receive", *bare, status=1)
    otfspred("receive", *bare, *frame)
    assert Path("file").read_bytes() == b""


@pytest.mark.parametrize("damage", [np.s_[300_000:400_000], np.s_[:200_000], np.s_[-200_000:]])
def test_a_damaged_transfer_names_what_is_missing_and_replaces_nothing(damage, recording):
    Path("file").write_text("earlier")
    heard = saved(np.delete(samples_of(recording), damage), recording)
    message = otfspred("receive", heard, "-o", "file", status=1)
    wrong = np.frombuffer(Path("file.partial").read_bytes(), "u1") != np.frombuffer(DATA, "u1")
    low, high = map(int, message.split("missing: bytes ")[1].split(".")[0].split("-"))
    assert wrong[low : high + 1].mean() > 0.98 and wrong.sum() == wrong[low : high + 1].sum()
    assert Path("file").read_text() == "earlier"


def test_noise_gives_no_file(recording, rng):
    heard = saved(gaussian(rng, 2_000_000), recording)
    assert "no frame was found" in otfspred("receive", heard, "-o", "file", status=1)
    assert not list(Path().glob("*file*"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda meta: meta.write_text(meta.read_text()[:99]), "not a whole SigMF recording"),
        (lambda meta: meta.write_text("[]"), "not a whole SigMF recording"),
        (lambda meta: meta.unlink(), "not a whole SigMF recording"),
        (lambda meta: meta.with_suffix(".sigmf-data").unlink(), "no .sigmf-data file"),
        (lambda meta: meta.with_suffix(".sigmf-data").write_bytes(b""), "not a whole SigMF"),
        (lambda meta: meta.write_text(meta.read_text().replace("cf32", "rf32")), "complex"),
        (lambda meta: meta.write_text(meta.read_text().replace('on": 1', 'on": 2')), "newer"),
        (lambda meta: meta.write_text(meta.read_text().replace("max_speed", "x")), "not a frame's"),
        (lambda meta: meta.write_text(meta.read_text().replace("3840000.0", '"1"')), "a number"),
        (
            lambda meta: meta.write_text(
                meta.read_text().replace('start": 0', 'start": 0, "core:header_bytes": 8')
            ),
            "headers",
        ),
        (lambda meta: os.mkfifo("file"), "a device or a pipe"),
    ],
)
def test_a_bad_recording_is_refused(spoil, message, recording):
    spoil(meta := Path(saved(np.ones(9), recording)))
    assert message in otfspred("receive", meta, "-o", "file", status=1)


def test_an_interrupted_recording_leaves_the_earlier_one():
    Path("file").write_bytes(100 * DATA)
    Path("sent.sigmf-data").write_text("earlier")
    command = [sys.executable, "-m", "otfspred_tools", "transmit", "file", "-o", "sent.sigmf-meta"]
    with subprocess.Popen(command) as process:
        while not any(path.stat().st_size for path in Path().glob(".*partial")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert sorted(path.name for path in Path().iterdir()) == ["file", "sent.sigmf-data"]
    assert Path("sent.sigmf-data").read_text() == "earlier"


@given(st.binary(min_size=1, max_size=300), st.integers(1, 60), st.integers(0, 2**32))
def test_packets_in_any_order_fill_just_their_own_bytes(data, step, seed):
    rng = np.random.default_rng(seed)
    packets = list(transfer.packets(io.BytesIO(data), transfer.HEADER.size + step))
    chosen = rng.integers(len(packets), size=rng.integers(1, 3 * len(packets)))
    stream, known = io.BytesIO(), np.zeros(len(data), bool)
    file = transfer.Reassembly(stream)
    for at in chosen:
        file.add(packets[at])
        file.add(b"\1" + rng.bytes(rng.integers(40)))
        file.add(next(transfer.packets(io.BytesIO(data + b"another file"), 30)))
        known[at * step : (at + 1) * step] = True
    gaps = np.flatnonzero(np.diff(~known, prepend=False, append=False)).reshape(-1, 2)
    assert file.missing == list(map(tuple, gaps)) and file.foreign == 2 * len(chosen)
    assert (file.fault() is None) == known.all()
    if known.all():
        assert stream.getvalue() == data
        file.add(packets[0][: transfer.HEADER.size] + bytes([data[0] ^ 1]))
        assert "checksum" in file.fault()


@st.composite
def any_packets(draw):
    """Mostly of one file, which need not be the first that is heard of."""
    data = draw(st.binary(max_size=40))
    fields = (
        st.sampled_from([0x4F544601] * 5 + [0x4F544602]),
        st.sampled_from([zlib.crc32(data)] * 5 + [1]),
        st.sampled_from([len(data)] * 5 + [0, 50]),
        st.integers(0, len(data) + 1) | st.sampled_from([0, 2**32 - 1]),
    )
    packets = []
    for header in draw(st.lists(st.tuples(*fields), max_size=12)):
        body = draw(st.just(data[header[3] :] + b"\0") | st.binary(max_size=30))
        packet = np.array(header, ">u4").tobytes() + body
        packets.append(packet[: draw(st.none() | st.integers(0, 40))])
    return packets


@given(any_packets())
def test_any_headers_write_only_within_the_first_file(packets):
    first, held, foreign = None, {}, 0
    for packet in packets:
        crc, size, start = (int.from_bytes(packet[at : at + 4], "big") for at in (4, 8, 12))
        valid = packet[:4] == b"OTF\x01" and packet[16:] and start <= size
        if valid and (crc, size) == (first := first or (crc, size)):
            held.update(zip(range(start, size), packet[16:], strict=False))
        else:
            foreign += 1
    crc, size = first or (None, 0)
    expected = bytes(held.get(at, 0) for at in range(size))

    with tempfile.TemporaryFile() as stream:
        file = transfer.Reassembly(stream)
        for packet in packets:
            file.add(packet)
        stream.seek(0)
        assert (stream.read(), file.foreign) == (expected, foreign)
        missing = [at for gap in file.missing for at in range(*gap)]
        assert missing == [at for at in range(size) if at not in held]
        assert (file.fault() is None) == (not missing and zlib.crc32(expected) == crc)
