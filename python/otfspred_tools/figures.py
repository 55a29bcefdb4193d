"""The look that all plots share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from otfspred.storage import replacing


@contextmanager
def saved_figure(path: Path, inches: tuple[float, float], title: str) -> Iterator[Figure]:
    """A figure to draw on. The file's ending names the format."""
    with matplotlib.rc_context({"text.parse_math": False, "axes.grid": True, "grid.alpha": 0.3}):
        figure = Figure(inches, dpi=120, layout="constrained")
        figure.suptitle(title)
        yield figure
    with replacing(path) as stream:
        figure.savefig(stream, format=path.suffix[1:])
