"""Finding the channel, and what is said about it, among a file's arrays."""

import re
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from .containers import Array

Arrays = Mapping[str, Array]

MOST_LISTED = 12


def _family(name: str) -> str:
    """The name that all members of a cell or a struct array share."""
    return re.sub(r"\{\d+\}", "", name)


def _listing(arrays: Arrays) -> str:
    """Numbered names are told once, as a pattern. Complex arrays come first."""
    kinds = defaultdict(list)
    for name, array in sorted(arrays.items(), key=lambda item: item[1].dtype.kind != "c"):
        if array.dtype.kind in "cfiu":
            kinds[re.sub(r"\d+", "*", _family(name))].append(f"{name} {list(array.shape)}")
    told = []
    for pattern, names in kinds.items():
        told += names if len(names) < 4 else [f"'{pattern}' ({len(names)} such as {names[0]})"]
    return ", ".join(told[:MOST_LISTED] + ["..."] * (len(told) > MOST_LISTED)) or "no numbers"


def matching(arrays: Arrays, pattern: str, option: str) -> list[str]:
    """The arrays of that name, in the order of their numbers. A `*` stands for any text."""
    pattern = pattern.strip().lstrip("/")
    match = re.compile(".*".join(map(re.escape, pattern.split("*")))).fullmatch
    names = [
        name
        for name, array in arrays.items()
        if array.dtype.kind in "cfiu" and (match(name) or match(_family(name)))
    ]
    if not names:
        raise ValueError(
            f"name the array with {option}; besides pickles and MATLAB objects, the file holds: "
            + _listing(arrays)
        )
    return sorted(names, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])


def channel(arrays: Arrays, variable: str | None) -> list[tuple[str, ...]]:
    """The names of its arrays: each alone, or as a real and an imaginary part."""
    if variable is None:
        families = {_family(name): array for name, array in arrays.items()}
        found = [name for name, array in families.items() if array.dtype.kind == "c"] or [
            name
            for name, array in families.items()
            if array.dtype.kind in "fiu" and np.prod(array.shape) > 2
        ]
        variable = "h" if "h" in found else found[0] if len(found) == 1 else ""
    parts = [matching(arrays, pattern, "--variable") for pattern in variable.split(",")]
    shapes = {tuple(arrays[name].shape for name in names) for names in parts}
    real = all(arrays[name].dtype.kind != "c" for names in parts for name in names)
    if len(parts) > 1 and not (len(parts) == 2 and len(shapes) == 1 and real):
        raise ValueError("--variable names one array, or RE,IM: two real ones of one shape")
    return list(zip(*parts, strict=True))


def nearest(arrays: Arrays, name: str, key: str) -> str | None:
    """The `key` that is nearest to the array `name`: its own, its group's, or the file's."""
    starts = [f"{name}/", *(name[: end.end()] for end in list(re.finditer("[./]", name))[::-1]), ""]
    number = name[name.index("{") :] if name.endswith("}") else ""  # in a struct array
    return next((n for s in starts for n in (s + key + number, s + key) if n in arrays), None)
