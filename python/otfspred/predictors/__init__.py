"""CSI predictors, behind one interface."""

from collections.abc import Callable
from pathlib import Path

from .base import MAX_LOOKAHEAD, Prediction, Predictor, Sampling
from .bem import Bem
from .burg import Burg
from .esprit import Esprit
from .gpt2 import Gpt2
from .hold import Hold
from .sbl import Sbl
from .wiener import Wiener

PREDICTORS: dict[str, Callable[..., Predictor]] = {
    "gpt2": Gpt2,
    "hold": Hold,
    "wiener": Wiener,
    "burg": Burg,
    "esprit": Esprit,
    "sbl": Sbl,
    "bem": Bem,
}
#: Those that a model has to beat.
CLASSICAL = ("hold", "wiener", "burg", "esprit", "sbl", "bem")


def make_predictor(name: str | Path, sampling: Sampling) -> Predictor:
    """The predictor of that name, or the model in that folder."""
    if name in PREDICTORS:
        return PREDICTORS[str(name)](sampling)
    folder = Path(name).expanduser()
    if not (name and folder.is_dir()):
        raise FileNotFoundError(
            f"the predictor {str(name)!r} is neither {', '.join(PREDICTORS)} nor a model folder"
        )
    return Gpt2(sampling, folder)


__all__ = [
    "CLASSICAL",
    "MAX_LOOKAHEAD",
    "PREDICTORS",
    "Prediction",
    "Predictor",
    "Sampling",
    "make_predictor",
]
