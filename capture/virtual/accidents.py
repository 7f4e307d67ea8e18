"""What can be made to go wrong in front of the virtual camera."""

from collections.abc import Sequence
from typing import NamedTuple

from unshade.errors import UnshadeError

LASTING = ("bump", "move")
"""These last for the rest of the scene. The others spoil one shot, so a retake cures them."""
KINDS = (*LASTING, "dark", "clip", "blur", "same-light", "drift")


class Accident(NamedTuple):
    kind: str
    light: int


def parse_accidents(texts: Sequence[str], lights: int) -> list[Accident]:
    """Each is KIND, which happens at the last light, or KIND:LIGHT."""
    accidents = []
    for text in texts:
        kind, _, light = text.partition(":")
        if kind not in KINDS:
            raise UnshadeError(f"--accident {text!r} is unknown: choose from {', '.join(KINDS)}")
        # These are changes from an earlier frame.
        first = 1 if kind in ("dark", "clip", "blur") else 2
        if light not in ["", *map(str, range(first, lights + 1))]:
            raise UnshadeError(f"--accident {text!r}: give a light from {first} to {lights}")
        accidents.append(Accident(kind, int(light or lights)))
    return accidents
