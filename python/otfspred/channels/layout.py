"""From a file's arrays, and what its user says of them, to the fields of a channel file."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Real
from . import variables
from .axes import DOMAINS, Shape, aligned, roles
from .stored import StoredLinks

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


def _quantity(value: np.ndarray, name: str, sizes: tuple[int, ...] = (1,)) -> Real:
    if value.size not in sizes:
        wanted = " or ".join(map(str, sorted(set(sizes))))
        raise ValueError(f"{name} has {value.size} values, not {wanted}")
    if value.dtype.kind not in "fiu" or not np.all(np.isfinite(value) & (value >= 0)):
        raise ValueError(f"{name} must be a finite number, 0 or more, not {value}")
    return value.ravel().astype(float)


def _step(value: np.ndarray | None, name: str) -> float | None:
    if value is not None and not _quantity(value, name).item():
        raise ValueError(f"{name} must be above 0")
    return None if value is None else float(value.item())


def _text(value: np.ndarray | None) -> str | None:
    parts = () if value is None else value.ravel().tolist()
    return ",".join(p.decode() if isinstance(p, bytes) else str(p) for p in parts) or None


def _roles(shapes: list[Shape], is_complex: bool, axes: str | None, ours: bool) -> list[str]:
    if len(set(map(len, shapes))) > 1:
        raise ValueError("the arrays differ in their number of axes: name one with --variable")
    if not all(map(math.prod, shapes)):
        raise ValueError("the channel's array is empty")
    if len(shapes) > 1 and axes and axes.count(",") >= len(shapes[0]):
        axes = axes.removeprefix("link,")  # the arrays are the links
    return roles(tuple(np.max(shapes, 0).tolist()), is_complex, axes, ours)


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
        full, values = tuple(shape[axis] for axis in kept), arrays[name][()]
        values = values.reshape(aligned(values.shape, full, found.index("path")))
        members.append([np.broadcast_to(values, full)])
    return StoredLinks(members, found)


def interpret(arrays: variables.Arrays, layout: Layout) -> dict[str, Any]:
    version = variables.stated(arrays, "", "format_version")
    if version is not None and _quantity(version, "format_version") > FORMAT_VERSION:
        raise ValueError("it was written by a newer release")
    names = variables.channel(arrays, layout.variable)
    members = [[arrays[name] for name in parts] for parts in names]
    shapes = [parts[0].shape for parts in members]

    def stated(key: str) -> np.ndarray | None:
        given = getattr(layout, key, None)
        return variables.stated(arrays, names[0][0], key) if given is None else np.asarray(given)

    is_complex = members[0][0].dtype.kind == "c" or len(members[0]) > 1
    ours = names == [("h",)] and "sample_period" in arrays
    found = _roles(shapes, is_complex, _text(stated("axes")), ours)
    h = StoredLinks(members, found)
    domain = next((role for role in found if role in DOMAINS), "tap")
    if h.shape[2] > LIMITS[domain]:
        limits = ", ".join(f"{most:,} {name}s" for name, most in LIMITS.items())
        raise ValueError(f"it has {h.shape[2]:,} {domain}s, and the limits are {limits}")
    if not (period := _step(stated("sample_period"), "sample_period")):
        raise ValueError("it needs a sample_period (--sample-period, in seconds)")

    slowest = shapes[0][found.index("link")] if "link" in found and len(shapes) == 1 else 1
    counts = (1, slowest, len(h) // h.antennas, len(h))

    def by_link(key: str) -> Real | None:
        values = None if (value := stated(key)) is None else _quantity(value, key, counts)
        return None if values is None else np.repeat(values, len(h) // len(values))

    delays = layout.delays or ("delays" if ours and "path" in found and "delays" in arrays else "")
    return {
        "h": h,
        "sample_period": period,
        "max_doppler": by_link("max_doppler"),
        "origin": _text(stated("origin")),
        "share": by_link("share"),
        "antennas": h.antennas,
        "domain": domain,
        "spacing": _step(stated("spacing"), "spacing"),
        "delays": _delays(arrays, delays, shapes, found) if delays else None,
    }
