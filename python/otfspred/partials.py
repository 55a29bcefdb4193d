"""What has arrived of a file, kept beside it so that a later run can fill the gaps.

FILE.partial holds the bytes, and FILE.partial.json says whose they are and which are missing. A
partial that is another file's, or that no record vouches for, is never changed: FILE.2.partial
and so on are used instead.
"""

import itertools
import json
import os
import re
import shutil
from pathlib import Path

from .storage import replacing
from .transfer import Range, Reassembly, between, checksum


def _record_of(partial: Path) -> Path:
    return partial.with_name(f"{partial.name}.json")


def _candidates(path: Path, parts: Reassembly) -> list[Path]:
    """The partials beside `path` that have the right size."""
    name = re.compile(rf"{re.escape(path.name)}(\.\d+)?\.partial")
    found = (other for other in path.parent.iterdir() if name.fullmatch(other.name))
    readable = (other for other in found if other.is_file() and os.access(other, os.R_OK))
    return sorted(other for other in readable if other.stat().st_size == parts.size)


def _held(partial: Path, parts: Reassembly) -> list[Range] | None:
    """Its bytes of this file. None if it is another's, has no record, or was changed since."""
    try:
        record = json.loads(_record_of(partial).read_bytes())
        if (record["crc32"], record["bytes"]) != (parts.crc, parts.size):
            return None
        held = between(record["missing"], record["bytes"])
        with partial.open("rb") as stream:
            return held if checksum(stream, held) == record["crc32_of_the_rest"] else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def join(path: Path, parts: Reassembly) -> list[Path]:
    """Fills the gaps from this file's partials, and returns them."""
    joined = []
    for partial in _candidates(path, parts):
        if (held := _held(partial, parts)) is not None:
            with partial.open("rb") as stream:
                parts.join(stream, held)
            joined.append(partial)
    return joined


def _join_unrecorded(path: Path, parts: Reassembly) -> None:
    """Without a record, only the whole file's checksum can show that a partial's bytes belong."""
    for partial in _candidates(path, parts):
        with partial.open("rb") as stream:
            if parts.missing and parts.completed_by(stream):
                parts.join(stream, parts.missing)


def _free_name(path: Path) -> Path:
    numbers = itertools.chain([""], (f".{number}" for number in itertools.count(2)))
    names = (path.with_name(f"{path.name}{number}.partial") for number in numbers)
    return next(name for name in names if not os.path.lexists(name))


def save(path: Path, parts: Reassembly) -> tuple[Path, str | None]:
    """Writes `path` if the file is whole, or else its partial. Returns which, and the fault."""
    joined = join(path, parts)
    _join_unrecorded(path, parts)
    fault = parts.fault()
    target = path if not fault else joined.pop(0) if joined else _free_name(path)
    parts.stream.seek(0)
    with replacing(target) as stream:
        shutil.copyfileobj(parts.stream, stream)
    if fault:  # until this is written, the earlier record still holds: only gaps were filled
        record = {
            "bytes": parts.size,
            "crc32": parts.crc,
            "missing": parts.missing,
            "crc32_of_the_rest": checksum(parts.stream, between(parts.missing, parts.size or 0)),
        }
        with replacing(_record_of(target)) as stream:
            stream.write(f"{json.dumps(record)}\n".encode())
    for partial in joined:
        partial.unlink()
        _record_of(partial).unlink()
    return target, fault
