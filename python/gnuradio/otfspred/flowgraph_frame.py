"""Finds the frame of a GNU Radio Companion flowgraph, for blocks whose Frame is left alone.

Companion evaluates a parameter among the flowgraph's variables, and so does the program that it
writes. In both, `locals()` holds every OTFS Frame block.
"""

from collections.abc import Mapping

from gnuradio import gr
from otfspred import Frame


def _frames(variables: Mapping[str, object]) -> dict[str, Frame]:
    return {name: value for name, value in variables.items() if isinstance(value, Frame)}


def _in_hier_block(variables: Mapping[str, object]) -> bool:
    """Companion shows that only in its imports: a hier block lacks those for a command line."""
    on_canvas = "firdes" in variables and "eng_notation" not in variables
    graph = variables.get("self")  # in the generated program
    return on_canvas or (isinstance(graph, gr.hier_block2) and not isinstance(graph, gr.top_block))


def frame_settings(variables: Mapping[str, object]) -> list[dict[str, object]]:
    """Those of every frame. A block's asserts see only its parameters, so a hidden one has them."""
    return [frame.settings() for frame in _frames(variables).values()]


def only_frame(variables: Mapping[str, object]) -> Frame:
    """The default frame if there is none, but not in a hier block, whose parent may have any."""
    frames = _frames(variables)
    if not frames and _in_hier_block(variables):
        raise ValueError(
            "a hier block cannot see its parent's frame: add a Parameter with the value "
            "otfspred.frame(), and set it to the frame's ID in the parent"
        )
    first, *others = frames.values() or [Frame()]
    if any(other.settings() != first.settings() for other in others):
        raise ValueError(f"the frames {', '.join(sorted(frames))} differ: enter one as the Frame")
    return first
