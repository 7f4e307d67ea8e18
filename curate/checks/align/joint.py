"""A few frames aligned to one another, against which any other frame of the scene is measured."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from curate.checks.align.edges import Pyramid, halve
from curate.checks.align.locate import CLEAR_PEAK, correlation_peak, locate, settle
from curate.checks.align.poses import IDENTITY, distance, warp_field
from curate.checks.features import Features

# This cap keeps time linear, and memory flat, in the number of frames.
MOST_JOINT_FRAMES = 8
# Resampling for less than this many pixels would blur more than it aligns.
WORTH_WARPING = 0.15
UNMOVED = 0.4
EVIDENCE_IF_UNMOVED = 3.0
# Below this the match rests on relief, so a shift may be the light's doing.
GOOD_MATCH = 0.6


@dataclass(frozen=True)
class AlignedFrame:
    pose: np.ndarray
    """From the frame's coordinates to the alignment's."""
    view: Features
    """The frame in the alignment's coordinates."""
    match: float = 1.0
    """Its correlation with the frames that were there before it."""

    @cached_property
    def grain(self) -> np.ndarray:
        return warp_field(self.view.grain(), self.pose, 0)


class JointAlignment:
    def __init__(self) -> None:
        self.members: dict[int, AlignedFrame] = {}
        """By the frame's number in its scene."""
        self._template: Pyramid = []

    def place(self, features: Features) -> tuple[AlignedFrame | None, float]:
        """The frame in its place, if that can be measured, and the evidence for the best place found."""
        if features.is_blank:
            return None, 0.0
        fit = locate(features.edges, features.spectrum, self._template)
        shift = min(_apart(fit.pose, member.pose, features) for member in self.members.values())
        # Landing where another frame lies is too much of a coincidence to need as much evidence.
        if not (
            fit.measured or (shift < UNMOVED and features.has_detail and fit.evidence >= EVIDENCE_IF_UNMOVED)
        ):
            return None, fit.evidence
        pose = fit.pose
        if shift >= UNMOVED and fit.match < GOOD_MATCH:
            pose = settle(
                features.grain(), np.add.reduce([member.grain for member in self.members.values()]), pose
            )
        view = features.moved_by(pose) if _apart(pose, IDENTITY, features) > WORTH_WARPING else features
        return AlignedFrame(pose, view, fit.match), fit.evidence

    def add(self, number: int, aligned: AlignedFrame) -> None:
        self.members[number] = aligned
        self._template = self._template or [np.zeros_like(field) for field in aligned.view.edges]
        for total, field in zip(self._template, aligned.view.edges, strict=True):
            total += field

    def landmarks(self) -> np.ndarray:
        """The corners of a box around the scene's detail. A shift is judged there, not out in the black."""
        weight = halve(np.einsum("cyx,cyx->yx", self._template[1], self._template[1]), 2) ** 2 + 1e-12
        sides = []
        for profile in (weight.sum(0), weight.sum(1)):
            sides.append(8 * np.searchsorted(profile.cumsum(), profile.sum() * np.array([0.05, 0.95])) + 3.5)
        return np.array([(x, y) for x in sides[0] for y in sides[1]])


def align_jointly(frames: dict[int, Features]) -> tuple[JointAlignment, dict[int, float]]:
    """Align frames to the sum of one another. Also returns the evidence for the place of each."""
    alignment, evidence = JointAlignment(), dict.fromkeys(frames, 0.0)
    first, *waiting = _surest_first(frames)
    alignment.add(first, AlignedFrame(IDENTITY, frames[first]))
    tried_against = dict.fromkeys(waiting, 0)
    # A frame that matches none of the first few may match them once more lights have joined.
    for number in waiting * 2:
        if number in alignment.members or tried_against[number] == len(alignment.members):
            continue
        tried_against[number] = len(alignment.members)
        aligned, evidence[number] = alignment.place(frames[number])
        if aligned:
            alignment.add(number, aligned)
    # The first had none to match, and is known no better than the second.
    if second := next((aligned for number, aligned in alignment.members.items() if number != first), None):
        alignment.members[first] = replace(alignment.members[first], match=second.match)
    return alignment, evidence


def _surest_first(frames: dict[int, Features]) -> list[int]:
    """Frames that clearly match many others lead, and of those the unmoved, which spares warping."""
    votes = {number: np.array([features.has_detail, 0, 0, 0.0]) for number, features in frames.items()}
    for one, other in combinations(frames, 2):
        height, shift, _ = correlation_peak(frames[one].spectrum, frames[other].spectrum)
        clear = height >= CLEAR_PEAK
        for number in (one, other):
            votes[number] += (0, clear, clear and np.abs(shift).max() < 0.5, height)
    return sorted(frames, key=lambda number: tuple(-votes[number]))


def _apart(one: np.ndarray, other: np.ndarray, features: Features) -> float:
    h, w = features.shape
    return distance(one, other, np.array([[w, h], [w, 3 * h], [3 * w, h], [3 * w, 3 * h]]) / 4)
