import pickle

import numpy as np
import pytest

from otfspred import Frame
from otfspred.channels import ChannelFile, Link
from otfspred.storage import replacing
from reference import gaussian


@pytest.fixture
def h(rng):
    return gaussian(rng, 2, 30, 3).astype(np.complex64)


def test_what_is_written_is_read(h, tmp_path):
    ChannelFile(h, 1e-4, np.array([10.0, 20.0])).write(tmp_path / "a.npz")
    data = ChannelFile.read(tmp_path / "a.npz")
    np.testing.assert_array_equal(data.h, h)
    assert (data.sample_period, list(data.max_doppler)) == (1e-4, [10, 20])


def test_other_layouts_give_the_same_numbers(h, tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(h.transpose(2, 0, 1).astype(complex)))
    data = ChannelFile.read(tmp_path / "a.npy", axes="tap,link,time", sample_period=1e-4)
    np.testing.assert_array_equal(data.h, h)
    np.savez_compressed(tmp_path / "b.npz", csi=h[0], sample_period=[[1e-4]], max_doppler=5)
    np.testing.assert_array_equal(ChannelFile.read(tmp_path / "b.npz", axes="time,tap").h, h[:1])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (lambda h: {"a": h, "b": h, "sample_period": 1}, r"--variable.*a \[2, 30, 3\], b"),
        (lambda h: {"h": h[0], "sample_period": 1}, "--axes"),
        (lambda h: {"h": h}, "sample_period"),
        (lambda h: {"h": h, "sample_period": -1}, "sample_period"),
        (lambda h: {"h": h, "sample_period": 1, "max_doppler": np.nan}, "max_doppler"),
        (lambda h: {"h": h.real, "sample_period": 1}, "complex"),
        (lambda h: {"h": h, "sample_period": 1, "format_version": 2}, "newer release"),
        (lambda h: {"h": h, "sample_period": 1, "format_version": "1.0"}, "format_version"),
        (lambda h: {"h": np.array([{}]), "sample_period": 1}, "pickles"),
    ],
)
def test_an_unclear_file_gets_a_message(arrays, message, h, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays(h))
    with pytest.raises(ValueError, match=message):
        ChannelFile.read(tmp_path / "a.npz")


def test_a_pickled_note_is_passed_over(h, tmp_path):
    np.savez(tmp_path / "a.npz", h=h, sample_period=1, note={"by": "a simulator"})
    np.testing.assert_array_equal(ChannelFile.read(tmp_path / "a.npz").h, h)


def test_axes_are_not_guessed(h, tmp_path):
    np.save(tmp_path / "a.npy", h.transpose(0, 2, 1))
    with pytest.raises(ValueError, match="say which with --axes"):
        ChannelFile.read(tmp_path / "a.npy", sample_period=1)


def test_a_replay_finds_the_doppler_or_refuses():
    frame = Frame()
    h = Link("jakes").rays(frame).render(frame, 500, 200)[None]
    assert ChannelFile(h, frame.period / 8).check_replay(0, frame) == pytest.approx(1390, rel=0.08)
    with pytest.raises(ValueError, match="too coarsely sampled"):
        ChannelFile(h[:, ::4], frame.period / 2).check_replay(0, frame)


def test_a_pickle_or_a_cut_file_is_refused(h, tmp_path):
    ChannelFile(h, 1e-4).write(path := tmp_path / "a.npz")
    for content in (path.read_bytes()[:-200], pickle.dumps(h), b""):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a whole"):
            ChannelFile.read(path)


def test_an_interrupted_write_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "a").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), replacing(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
