"""What every data set is turned into before it is scored."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from unshade.layers import Layers


class Unscorable(Exception):
    """A case on which the protocol defines no score. It is left out for everyone, and the report says so."""


@dataclass(frozen=True)
class Trial:
    """A case once it is read: what a method is given, and how its answer is judged."""

    images: list[np.ndarray]
    masks: list[np.ndarray] | None
    score: Callable[[list[Layers]], dict[str, float]]
    scored: np.ndarray | None = None
    """The pixels that the scores count, if not all."""
    truth: dict[str, np.ndarray] = field(default_factory=dict)
    """The true layers, by the caption that the page gives them."""
    lights: Callable[[], tuple[list[np.ndarray], np.ndarray | None]] | None = None
    """Reads the view under several lights, with the mask of valid pixels."""
    marked: Callable[[np.ndarray, Layers], np.ndarray] | None = None
    """Draws an answer's mistakes on a copy of the image."""


@dataclass(frozen=True)
class Case:
    """An object, a photograph or a scene."""

    name: str
    image_names: list[str]
    """What a folder of results calls each of the trial's images."""
    identifiers: Callable[[], set[str]]
    """A model whose `trained_on` has any of these has seen the case."""
    read: Callable[[], Trial]


@dataclass(frozen=True)
class Protocol:
    title: str
    rules: list[str]
    """Everything needed to get the same figures elsewhere: input, gamma, size and scale."""
    ranked_by: str
    """The score by which a case is among the worst."""
    cases: list[Case]
    has_lights: bool = False
    with_medians: bool = False
    notes: list[str] = field(default_factory=list)
    why_missing: str = ""
    """Why else a folder of results may lack an image, and the cure."""


def content_hashes(paths: Iterable[Path]) -> set[str]:
    """As a store names its originals."""
    return {hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def decoding(encoding: str | None) -> str:
    """How a user's files become linear, for a report."""
    if encoding and encoding.startswith("force-"):
        return f"read as {encoding.removeprefix('force-')}, whatever they say"
    return "decoded as tagged; untagged 8-bit is sRGB" + (f" and 16-bit is {encoding}" if encoding else "")
