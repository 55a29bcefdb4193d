import numpy as np
import pytest

from otfspred import ChannelFile
from otfspred.channels import files, splits


def numbered(links, samples, antennas=1):
    """Each sample is its link's number plus j times its time."""
    h = np.arange(links * antennas)[:, None] // antennas + 1j * np.arange(samples)
    return ChannelFile(h[..., None], 1.0, h[:, 0].real, antennas=antennas)


def test_no_antenna_of_a_held_out_link_is_trained_on():
    training, held, how = splits.hold_out(numbered(11, 40, antennas=3), 0.2)
    training, spread = splits.piece(training, 0), held.sample(99, 40)
    assert list(spread.h[:, 0, 0].real) == list(spread.max_doppler) == [0, 5, 10]
    assert sorted(training.h[:, 0, 0].real) == sorted(3 * [1, 2, 3, 4, 6, 7, 8, 9])
    assert how == "3 of the 11 links"


def test_one_recording_is_split_in_time_with_a_gap():
    training, held, _ = splits.hold_out(numbered(1, 1000, antennas=2), 0.2)
    assert splits.piece(training, 0).h.imag.tolist() == 2 * [[[t] for t in range(700)]]
    assert splits.cut(held, 50).sample(9, 50).h.imag.ravel().tolist() == list(range(800, 1000))


@pytest.mark.parametrize(("links", "samples"), [(40, 100), (1, 4000)])
def test_the_pieces_of_a_large_file_cover_it_once(links, samples, monkeypatch):
    monkeypatch.setattr(files, "PIECE", 16 * 1000)
    monkeypatch.setattr(splits, "STRETCH", 100)
    data = numbered(links, samples)
    pieces = [splits.piece(data, number).h for number in range(splits.pieces(data))]
    assert [piece.size for piece in pieces] == [1000] * 4
    np.testing.assert_array_equal(np.sort(np.concatenate(pieces).ravel()), data.h.ravel())
