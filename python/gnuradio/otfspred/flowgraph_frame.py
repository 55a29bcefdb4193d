"""Finds the frame of a GNU Radio Companion flowgraph, for blocks whose Frame is left alone.

Companion evaluates a parameter among the flowgraph's variables, and so does the program that it
writes. In both, `locals()` holds every OTFS Frame block.
"""

from collections.abc import Mapping

from otfspred import Frame


def _frames(variables: Mapping[str, object]) -> dict[str, Frame]:
    return {name: value for name, value in variables.items() if isinstance(value, Frame)}


def frame_settings(variables: Mapping[str, object]) -> list[dict[str, object]]:
    """Those of every frame. A block's asserts see only its parameters, so a hidden one has them."""
    return [frame.settings() for frame in _frames(variables).values()]


def only_frame(variables: Mapping[str, object]) -> Frame:
    """The default frame if there is none."""
    frames = _frames(variables)
    first, *others = frames.values() or [Frame()]
    if any(other.settings() != first.settings() for other in others):
        raise ValueError(f"the frames {', '.join(sorted(frames))} differ: enter one as the Frame")
    return first
