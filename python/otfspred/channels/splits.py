"""The parts of a channel file that training sees, and the part that it never does."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Complex
from .bands import as_taps
from .files import ChannelFile

#: Of one long recording, the share between what is trained on and what is held out.
GAP = 0.1
#: Samples of the stretches that links are cut into, if they do not fit in memory together.
STRETCH = 4096


class _Stretches:
    """Stretches of links as links of their own, read when they are indexed."""

    def __init__(self, h: Complex, links: np.ndarray, starts: np.ndarray, length: int) -> None:
        self._h, self._links, self._starts = h, links, starts
        self.shape, self.dtype = (len(links), length, h.shape[2]), h.dtype

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Complex:  # noqa: ANN401
        chosen, times = key
        links, starts, span = self._links[chosen], self._starts[chosen], range(self.shape[1])[times]
        values = np.empty((len(links), len(span), self.shape[2]), self.dtype)
        for start in np.unique(starts):
            rows = starts == start
            values[rows] = self._h[links[rows], start + span.start : start + span.stop]
        return values


def _stretches(data: ChannelFile, links: np.ndarray, times: range, length: int) -> ChannelFile:
    """Those times of those links, in stretches of at least `length` samples if they allow."""
    count = max(len(times) // length, 1)
    length = len(times) // count
    by_link = links.reshape(-1, 1, data.antennas)
    starts = times.start + length * np.arange(count)[:, None]
    links, starts = (array.ravel() for array in np.broadcast_arrays(by_link, starts))
    h: Any = _Stretches(data.h, links, starts, length)
    return replace(data.take(links, slice(0)), h=h, antennas=data.antennas, delays=None)


def cut(data: ChannelFile, length: int) -> ChannelFile:
    """Its links in stretches of at least `length` samples, if they are that long."""
    return _stretches(data, np.arange(len(data.h)), range(data.h.shape[1]), length)


class Split(NamedTuple):
    training: ChannelFile
    held_out: ChannelFile
    how: str


def hold_out(data: ChannelFile, share: float) -> Split:
    """About that share of the links, evenly spread, with their antennas. Of one link, its end."""
    every, (_, samples, _) = np.arange(len(data.h)), data.h.shape
    if (links := len(every) // data.antennas) > 1:
        held = every // data.antennas % round(1 / share) == 0
        return Split(
            _stretches(data, every[~held], range(samples), samples),
            _stretches(data, every[held], range(samples), samples),
            f"{held.sum() // data.antennas:,} of the {links:,} links",
        )
    end, start = int(samples * (1 - share - GAP)), int(samples * (1 - share))
    return Split(
        _stretches(data, every, range(end), samples),
        _stretches(data, every, range(start, samples), samples),
        f"the last {samples - start:,} of {samples:,} samples, after a gap of {start - end:,}",
    )


def piece(data: ChannelFile, number: int) -> ChannelFile:
    """As taps in memory: the whole file if it fits, else one of its `pieces`, from all over it."""
    if (count := pieces(data)) == 1:
        return as_taps(data.take(slice(None)))
    data = cut(data, STRETCH)
    return as_taps(data.take(np.s_[number % min(count, len(data.h)) :: count]))


def pieces(data: ChannelFile) -> int:
    links, samples, _ = data.h.shape
    return -(-links * samples // data.room(1))
