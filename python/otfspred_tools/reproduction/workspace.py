"""The study's folder. Whatever is already there is not made again."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from otfspred.channels import ChannelFile
from otfspred.paper.readings import FARTHEST, READINGS
from otfspred.paper.samples import HISTORY, Samples
from otfspred.predictors import model_folder
from otfspred.storage import replacing

from .plan import QUOTED_SPEED, Entry, Scale

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Workspace:
    root: Path
    scale: Scale

    def claim(self) -> None:
        """Refuses a folder that holds a study with other settings."""
        path, settings = self.root / "settings.json", json.dumps(asdict(self.scale), indent=1)
        if path.exists() and path.read_text() != settings:
            raise ValueError(f"{path} belongs to a study with other settings: use another folder")
        with replacing(path) as stream:
            stream.write(settings.encode())

    def _data(self, reading: str, split: str) -> Path:
        return self.root / "data" / f"{reading}-{split}.npz"

    def model(self, reading: str, name: str) -> Path:
        return self.root / "models" / reading / name

    def kept(self, name: str, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        path = self.root / f"{name}.json"
        if not path.exists():
            text = json.dumps(make())
            with replacing(path) as stream:
                stream.write(text.encode())
        return json.loads(path.read_text())

    def make_data(self, job: tuple[str, str]) -> None:
        """The test set has every link at the quoted speed, then the curve's at the others."""
        key, split = job
        if (path := self._data(key, split)).exists():
            return
        reading, scale = READINGS[key], self.scale
        links = reading.links(split, getattr(scale, split), scale.seed)
        speeds = None
        if split == "test":
            others = [speed for speed in scale.speeds if speed != QUOTED_SPEED]
            speeds = [QUOTED_SPEED] * len(links) + [v for v in others for _ in range(scale.curve)]
            links += links[: scale.curve] * len(others)
        reading.draw(links, speeds).as_file(self._origin(key, split)).write(path)

    def _origin(self, key: str, split: str) -> str:
        return f"the {split} split of seed {self.scale.seed}, in the paper's reading ({key})"

    def samples(self, key: str, split: str) -> Samples:
        data = ChannelFile.read(self._data(key, split))
        return Samples.cut(data, READINGS[key].sampling().terms, HISTORY + FARTHEST)

    def make_model(self, entry: Entry) -> None:
        folder = self.model(entry.reading, entry.name)
        if not (folder / model_folder.CONFIG).exists():
            from otfspred.paper.trainer import train

            training, validation = (self.samples(entry.reading, split) for split in SPLITS[:2])
            origin = self._origin(entry.reading, "train")
            train(entry.recipe, training, validation, folder, origin).close()
