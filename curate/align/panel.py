"""A few frames aligned to one another, against which any other frame of the scene is measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from curate.align.edges import Pyramid, halve
from curate.align.locate import CLEAR_PEAK, correlation_peak, locate, settle
from curate.align.poses import IDENTITY, distance, warp_field
from curate.study import Study

PANEL_SIZE = 8
# Resampling for less than this many pixels would blur more than it aligns.
WORTH_WARPING = 0.15
UNMOVED = 0.4
EVIDENCE_IF_UNMOVED = 3.0
# Below this the match rests on relief, so a shift may be the light's doing.
GOOD_MATCH = 0.6


@dataclass(frozen=True)
class Placed:
    pose: np.ndarray
    """From the frame's coordinates to the panel's."""
    view: Study
    """The frame in the panel's coordinates."""
    match: float = 1.0
    """Its correlation with the frames that were there before it."""

    @cached_property
    def grain(self) -> np.ndarray:
        return warp_field(self.view.grain(), self.pose, 0)


class Panel:
    def __init__(self) -> None:
        self.members: dict[int, Placed] = {}
        """By the frame's number in its scene."""
        self._template: Pyramid = []

    def place(self, study: Study) -> tuple[Placed | None, float]:
        """The frame in its place, if that can be measured, and the evidence for the best place found."""
        if study.is_blank:
            return None, 0.0
        fit = locate(study.edges, study.spectrum, self._template)
        shift = min(_apart(fit.pose, member.pose, study) for member in self.members.values())
        # Landing where another frame lies is too much of a coincidence to need as much evidence.
        if not (
            fit.measured or (shift < UNMOVED and study.has_detail and fit.evidence >= EVIDENCE_IF_UNMOVED)
        ):
            return None, fit.evidence
        pose = fit.pose
        if shift >= UNMOVED and fit.match < GOOD_MATCH:
            pose = settle(
                study.grain(), np.add.reduce([member.grain for member in self.members.values()]), pose
            )
        view = study.moved_by(pose) if _apart(pose, IDENTITY, study) > WORTH_WARPING else study
        return Placed(pose, view, fit.match), fit.evidence

    def add(self, number: int, placed: Placed) -> None:
        self.members[number] = placed
        self._template = self._template or [np.zeros_like(field) for field in placed.view.edges]
        for total, field in zip(self._template, placed.view.edges, strict=True):
            total += field

    def landmarks(self) -> np.ndarray:
        """The corners of a box around the scene's detail. A shift is judged there, not out in the black."""
        weight = halve(np.einsum("cyx,cyx->yx", self._template[1], self._template[1]), 2) ** 2 + 1e-12
        sides = []
        for profile in (weight.sum(0), weight.sum(1)):
            sides.append(8 * np.searchsorted(profile.cumsum(), profile.sum() * np.array([0.05, 0.95])) + 3.5)
        return np.array([(x, y) for x in sides[0] for y in sides[1]])


def align_jointly(studies: dict[int, Study]) -> tuple[Panel, dict[int, float]]:
    """Align frames to the sum of one another. Returns the panel, and the evidence for each frame's place."""
    panel, evidence = Panel(), dict.fromkeys(studies, 0.0)
    first, *waiting = _surest_first(studies)
    panel.add(first, Placed(IDENTITY, studies[first]))
    tried_against = dict.fromkeys(waiting, 0)
    # A frame that matches none of the first few may match them once more lights have joined.
    for number in waiting * 2:
        if number in panel.members or tried_against[number] == len(panel.members):
            continue
        tried_against[number] = len(panel.members)
        placed, evidence[number] = panel.place(studies[number])
        if placed:
            panel.add(number, placed)
    # The first had none to match, and is known no better than the second.
    if second := next((placed for number, placed in panel.members.items() if number != first), None):
        panel.members[first] = replace(panel.members[first], match=second.match)
    return panel, evidence


def spread_evenly(numbers: Sequence[int]) -> list[int]:
    """Those to put on a panel. Capping it keeps time linear, and memory flat, in the number of frames."""
    places = np.linspace(0, len(numbers) - 1, min(PANEL_SIZE, len(numbers)))
    return [numbers[round(place)] for place in places]


def _surest_first(studies: dict[int, Study]) -> list[int]:
    """Frames that clearly match many others lead, and of those the unmoved, which spares warping."""
    votes = {number: np.array([study.has_detail, 0, 0, 0.0]) for number, study in studies.items()}
    for one, other in combinations(studies, 2):
        height, shift, _ = correlation_peak(studies[one].spectrum, studies[other].spectrum)
        clear = height >= CLEAR_PEAK
        for number in (one, other):
            votes[number] += (0, clear, clear and np.abs(shift).max() < 0.5, height)
    return sorted(studies, key=lambda number: tuple(-votes[number]))


def _apart(one: np.ndarray, other: np.ndarray, study: Study) -> float:
    h, w = study.shape
    return distance(one, other, np.array([[w, h], [w, 3 * h], [3 * w, h], [3 * w, 3 * h]]) / 4)
