"""From a file's arrays, and what its user says of them, to the fields of a channel file."""

import logging
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Real
from . import variables
from .axes import DOMAINS, Shape, aligned, roles
from .containers import Array
from .stored import StoredLinks

_log = logging.getLogger(__name__)

FORMAT_VERSION = 1
#: The most of each in a link.
LIMITS = {"tap": 1024, "path": 1024, "subcarrier": 32768}


@dataclass(frozen=True)
class Layout:
    """What a file does not say itself, or says wrongly."""

    variable: str | None = None
    axes: str | None = None
    sample_period: float | None = None
    max_doppler: float | None = None
    spacing: float | None = None
    delays: str | None = None


#: That of QuaDRiGa's `mat_save`.
QUADRIGA = {"variable": "channel_*_Coeffs", "axes": "rx,tx,path,time", "delays": "channel_*_Delays"}


def _quantity(value: np.ndarray, name: str, sizes: tuple[int, ...] = (1,)) -> Real:
    if value.size not in sizes:
        wanted = " or ".join(map(str, sorted(set(sizes))))
        raise ValueError(f"{name} has {value.size} values, not {wanted}")
    if value.dtype.kind not in "fiu" or not np.all(np.isfinite(value) & (value >= 0)):
        raise ValueError(f"{name} must be a finite number, 0 or more, not {value}")
    return value.ravel().astype(float)


def _repeated(value: np.ndarray, name: str, sizes: tuple[int, ...]) -> Real:
    """To the last of the `sizes` that it may have."""
    return np.repeat(_quantity(value, name, sizes), sizes[-1] // value.size)


def _step(value: np.ndarray | None, name: str) -> float | None:
    if value is not None and not _quantity(value, name).item():
        raise ValueError(f"{name} must be above 0")
    return None if value is None else float(value.item())


def _text(value: np.ndarray | None) -> str | None:
    parts = () if value is None else value.ravel().tolist()
    return ",".join(p.decode() if isinstance(p, bytes) else str(p) for p in parts) or None


def _roles(members: list[list[Array]], axes: str | None, ours: bool) -> list[str]:
    shapes, kinds = (
        [parts[0].shape for parts in members],
        {a.dtype.kind for p in members for a in p},
    )
    if "u" in kinds:
        raise ValueError("its numbers are unsigned: subtract their offset first")
    if len(set(map(len, shapes))) > 1:
        raise ValueError("the arrays differ in their number of axes: name one with --variable")
    if not all(map(math.prod, shapes)):
        raise ValueError("the channel's array is empty")
    if len(shapes) > 1 and axes and axes.count(",") >= len(shapes[0]):
        axes = axes.removeprefix("link,")  # the arrays are the links
    return roles(tuple(np.max(shapes, 0).tolist()), "c" in kinds or len(members[0]) > 1, axes, ours)


def _delays(
    arrays: variables.Arrays, pattern: str, shapes: list[Shape], found: list[str]
) -> StoredLinks:
    if "path" not in found:
        raise ValueError("--delays needs an axis named path in --axes")
    names = variables.matching(arrays, pattern, "--delays")
    if len(names) != len(shapes) or any(arrays[name].dtype.kind == "c" for name in names):
        raise ValueError(f"--delays must name as many real arrays as the channel's {len(shapes)}")
    kept = [axis for axis, role in enumerate(found) if role != "complex"]
    found, members = [found[axis] for axis in kept], []
    for name, shape in zip(names, shapes, strict=True):
        full, values = tuple(shape[axis] for axis in kept), arrays[name]
        if values.shape != full:  # else they can stay on disk
            values = np.broadcast_to(values[()].reshape(aligned(values.shape, full, found)), full)
        members.append([values])
    return StoredLinks(members, found)


@dataclass(frozen=True)
class _Settings:
    """What the user, or else the file, says about the channel's arrays."""

    arrays: variables.Arrays
    names: list[str]
    layout: Layout

    def each(self, key: str) -> list[np.ndarray]:
        """No value, one for all arrays, or that of each."""
        if (given := getattr(self.layout, key, None)) is not None:
            return [np.asarray(given)]
        places = [variables.nearest(self.arrays, name, key) for name in self.names]
        if None in places and any(places):
            raise ValueError(f"only some of the arrays have a {key}")
        places = places[:1] if len(set(places)) == 1 else places
        return [np.asarray(self.arrays[place][()]) for place in places if place]

    def common(self, key: str) -> np.ndarray | None:
        values = self.each(key)
        if not all(np.array_equal(value, values[0]) for value in values[1:]):
            raise ValueError(f"the arrays differ in their {key}: name one with --variable")
        return values[0] if values else None

    def by_link(self, key: str, h: StoredLinks, slowest: int) -> Real | None:
        """A value may also hold for all links, or for each of the `slowest` axis's steps."""
        if not (values := self.each(key)):
            return None
        if len(values) == 1:
            return _repeated(values[0], key, (1, slowest, len(h) // h.antennas, len(h)))
        sizes = [(1, count // h.antennas, count) for count in h.counts]
        return np.concatenate(list(map(_repeated, values, [key] * len(values), sizes)))


def interpret(arrays: variables.Arrays, layout: Layout) -> dict[str, Any]:
    version = _Settings(arrays, [""], layout).common("format_version")
    if version is not None and _quantity(version, "format_version") > FORMAT_VERSION:
        raise ValueError("it was written by a newer release")
    if "channel_00001_Coeffs" in arrays and not layout.variable:
        known: dict[str, Any] = {key: getattr(layout, key) or QUADRIGA[key] for key in QUADRIGA}
        layout = replace(layout, **known)
    names = variables.channel(arrays, layout.variable)
    settings = _Settings(arrays, [parts[0] for parts in names], layout)
    members = [[arrays[name] for name in parts] for parts in names]
    shapes = [parts[0].shape for parts in members]
    axes, ours = _text(settings.common("axes")), names == [("h",)] and "sample_period" in arrays
    try:
        found = _roles(members, axes, ours)
    except ValueError as error:
        others = f" and {len(names) - 1} more" * (len(names) > 1)
        raise ValueError(f"{names[0][0]}{others}: {error}") from None

    h, domain = StoredLinks(members, found), next((r for r in found if r in DOMAINS), "tap")
    if not axes and not (ours and (version is not None or h.shape[1] == max(h.shape))):
        _log.info("read as %d links x %d times x %d taps; --axes changes that", *h.shape)
    if h.shape[2] > LIMITS[domain]:
        limits = ", ".join(f"{most:,} {name}s" for name, most in LIMITS.items())
        raise ValueError(f"it has {h.shape[2]:,} {domain}s, and the limits are {limits}")
    if not (period := _step(settings.common("sample_period"), "sample_period")):
        raise ValueError("it needs a sample_period (--sample-period, in seconds)")
    slowest = shapes[0][found.index("link")] if "link" in found and len(shapes) == 1 else 1
    delays = layout.delays or ("delays" if "path" in found and "delays" in arrays else "")
    return {
        "h": h,
        "sample_period": period,
        "max_doppler": settings.by_link("max_doppler", h, slowest),
        "origin": _text(next(iter(settings.each("origin")), None)),
        "share": settings.by_link("share", h, slowest),
        "antennas": h.antennas,
        "domain": domain,
        "spacing": _step(settings.common("spacing"), "spacing"),
        "delays": _delays(arrays, delays, shapes, found) if delays else None,
        "consecutive": np.all(settings.common("consecutive") == 1).item(),
    }
