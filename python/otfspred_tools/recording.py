"""A channel file by name, so that no job has to carry its samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from otfspred.channels import ChannelFile
from otfspred.predictors import PREDICTORS


@dataclass(frozen=True)
class Recording:
    path: Path
    layout: tuple[tuple[str, object], ...] = ()  #: keywords of `ChannelFile.read`

    def read(self) -> ChannelFile:
        return _read(self)


@lru_cache(maxsize=1)
def _read(recording: Recording) -> ChannelFile:
    return ChannelFile.read(recording.path, **dict(recording.layout))  # type: ignore[arg-type]


def files_read(predictors: Iterable[str], recording: Recording | None) -> list[Path]:
    """The model folders and the channel file that a sweep depends on."""
    folders = [Path(name).expanduser() for name in set(predictors) - set(PREDICTORS)]
    return [*folders, recording.path] if recording else folders
