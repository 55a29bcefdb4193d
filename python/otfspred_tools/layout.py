"""Where an install keeps its files, found without importing it."""

from pathlib import Path

#: The folder that holds our Python packages.
SITE = Path(__file__).parents[1]


def _folder(in_checkout: str, installed: str, pattern: str) -> Path | None:
    folders = [SITE.parent / in_checkout, *(base / installed for base in SITE.parents)]
    return next((folder for folder in folders if any(folder.glob(pattern))), None)


def examples() -> Path | None:
    return _folder("examples", "share/gnuradio/examples/otfspred", "link_500kmh.grc")


def block_descriptions() -> Path | None:
    return _folder("grc", "share/gnuradio/grc/blocks", "otfspred_*.yml")


def has_blocks() -> bool:
    """False for the library alone."""
    return (SITE / "gnuradio/otfspred/__init__.py").exists()
