"""The examples that carry a file, compiled against the real blocks and run on mock radios."""

import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import radios
from commands import otfspred, wait_until_written
from gnuradio import soapy, uhd

ROOT = Path(__file__).parents[2]
RADIOS = [f"{module}_{end}" for module in ("uhd", "soapy") for end in ("transmit", "receive")]
DATA = np.random.default_rng(2).bytes(20_001)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    names = "file_transfer", "replay_recording", *RADIOS
    examples = [ROOT / "examples" / f"{name}.grc" for name in names]
    subprocess.run(["grcc", "-o", folder, *examples], check=True, capture_output=True)
    return folder


@pytest.fixture
def example(compiled, tmp_path, monkeypatch):
    """Runs one, and returns its log."""

    def run(name, *options, status=0):
        mocks = [radios.__file__] if name in RADIOS else []
        command = [sys.executable, *mocks, compiled / f"{name}.py", *options]
        done = subprocess.run(command, capture_output=True, text=True, timeout=200)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done.stderr

    monkeypatch.chdir(tmp_path)
    Path("send.bin").write_bytes(DATA)
    return run


def received():
    return Path("received.bin").read_bytes()


def test_a_file_crosses_the_simulated_radios(example):
    example("file_transfer")
    assert received() == DATA


def test_the_end_of_a_file_leaves_a_hackrfs_queue(example):
    """All of this file fits into the queue."""
    example("soapy_transmit")
    log = example("soapy_receive")
    assert received() == DATA and "warning" not in log


def test_a_usrp_grants_the_default_rate(example):
    example("uhd_transmit")
    assert "warning" not in example("uhd_receive") and received() == DATA
    Path("received.bin").unlink()
    example("replay_recording", "--source-file", "air")
    assert received() == DATA


def test_a_file_arrives_though_both_radios_round_the_rate(example):
    example("uhd_transmit", "--samp-rate", "1.92M")
    log = example("uhd_receive", "--samp-rate", "1.92M")
    assert received() == DATA and log.count("1923077 S/s (rx_rate), not the sample_rate") == 1


@pytest.mark.parametrize("name", RADIOS)
def test_the_frames_carrier_is_the_radios(name, compiled, example, monkeypatch):
    for module, maker in ((soapy, "s"), (uhd, "usrp_s")):
        kind = radios.HackRF if module is soapy else radios.N210
        monkeypatch.setattr(module, f"{maker}ink", lambda *_, kind=kind, **__: kind(1, 0))
        monkeypatch.setattr(module, f"{maker}ource", lambda *_, kind=kind, **__: kind(0, 1))
    make = runpy.run_path(str(compiled / f"{name}.py"))[name]
    for graph in (make(), make(freq=915e6), make(freq=5.8e9)):
        assert graph.frame.carrier_frequency == graph.radio.frequency == graph.freq
        assert graph.frame.settings()["max_speed"] > 500 and graph.frame.max_doppler > 1660


def test_the_replay_takes_the_recordings_rate_and_joins_two_damaged_ones(example):
    otfspred("transmit", "send.bin", "-o", "capture.sigmf-meta", "--sample-rate", 1.92e6)
    samples = np.fromfile("capture.sigmf-data", np.complex64)
    os.truncate("capture.sigmf-data", 1_200_000)
    assert "-20000. The rest is in" in example("replay_recording", status=1)
    assert not Path("received.bin").exists()
    samples[100_000:].tofile("bare")
    example("replay_recording", "--source-file", "bare", "--samp-rate", "1.92M")
    assert received() == DATA and not list(Path().glob("*partial*"))
    Path("capture.sigmf-meta").write_text('{"global": {"core:datatype": "ci16_le"}}')
    assert "use otfspred receive" in example("replay_recording", status=1)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_flowgraph_keeps_what_has_arrived(compiled, example, number):
    otfspred("transmit", "send.bin", "-o", "capture.sigmf-meta")
    os.truncate("capture.sigmf-data", 1_200_000)
    os.truncate("capture.sigmf-data", 2**36)  # then silence, for minutes
    command = [sys.executable, compiled / "replay_recording.py"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until_written(process, len(DATA))
        process.send_signal(number)
        assert "The rest is in received.bin.partial" in process.communicate()[1]
    assert process.returncode == 1 and Path("received.bin.partial").read_bytes()[:186] == DATA[:186]


def test_the_replay_does_not_write_over_its_recording(example):
    otfspred("transmit", "send.bin", "-o", "capture.sigmf-meta")
    recording = Path("capture.sigmf-data").rename("air").read_bytes()
    log = example("replay_recording", "--source-file", "air", "--target-file", "air", status=1)
    assert "is reading air" in log and Path("air").read_bytes() == recording
