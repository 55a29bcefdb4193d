"""A trained model on disk: `config.json`, the weights, their export, a calibration, a card."""

import hashlib
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..storage import replacing
from .features import FEATURE_SET

FORMAT_VERSION = 1
CONFIG, WEIGHTS, EXPORT, CARD = "config.json", "model.safetensors", "model.onnx", "README.md"
CALIBRATION, REPORTS = "calibration.json", ("report.json", "report.csv")
#: The key in the configuration of a network that regresses samples, and so has no feature set.
REGRESSOR = "regressor"
SHIPPED = Path(__file__).parent.parent / "models" / "gpt2"


def write(folder: Path, config: dict[str, Any], files: dict[str, bytes], card: str = "") -> None:
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    config = {"format_version": FORMAT_VERSION, **config}
    text = json.dumps({**config, "sha256": digests}, indent=2) + "\n"
    with ExitStack() as stack:  # no file is replaced until all are on disk
        for name, data in {**files, CARD: card.encode(), CONFIG: text.encode()}.items():
            stream = stack.enter_context(replacing(folder / name))
            stream.write(data)
            stream.flush()


def check_free(folder: Path) -> None:
    """Refuses a folder in which a model would replace files that are not a model's."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file: name a folder for the model")
    if any(
        (folder / name).exists() for name in (CONFIG, WEIGHTS, EXPORT, CARD, CALIBRATION, *REPORTS)
    ):
        try:
            configuration(folder)
        except (ValueError, FileNotFoundError):
            raise ValueError(f"a model would replace other files in {folder}") from None


def _bytes(path: Path) -> bytes:
    if not path.is_file():
        raise FileNotFoundError(f"the model is missing its file {path}")
    return path.read_bytes()


def configuration(folder: Path) -> dict[str, Any]:
    try:
        config = json.loads(_bytes(folder / CONFIG))
        features = FEATURE_SET if REGRESSOR in config else config["feature_set"]
        versions = config["format_version"], features
        config["sha256"] = dict(config["sha256"])
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{folder / CONFIG} is cut short, or is not a model's: {error}") from None
    if versions != (FORMAT_VERSION, FEATURE_SET):
        raise ValueError(
            f"the model {folder} was made for format and feature set {versions}, "
            f"and this release reads {(FORMAT_VERSION, FEATURE_SET)}"
        )
    return config


def digest(folder: Path) -> str:
    """Of the weights."""
    return str(configuration(folder)["sha256"].get(WEIGHTS))


def read(folder: Path, name: str) -> tuple[dict[str, Any], bytes]:
    """The configuration, and the checked contents of one file."""
    config, data = configuration(folder), _bytes(folder / name)
    if hashlib.sha256(data).hexdigest() != config["sha256"].get(name):
        raise ValueError(f"{folder / name} is cut short or damaged: its checksum is wrong")
    return config, data


def first_weights(start: str | None) -> str:
    """For a card, from the `digest` of the model that training started from."""
    return f"fine-tuned from those with the SHA-256 `{start}`" if start else "random"


def origin(data: dict[str, Any]) -> str:
    """A card's last lines. The text stays on one, whatever it holds."""
    return f"The data's origin:\n\n    {json.dumps(data['origin'] or 'not stated by the file')}"
