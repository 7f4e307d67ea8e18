"""The frames that a scene is judged by: aligned once, then asked about themselves and about any other."""

from collections.abc import Sequence

from curate.align.panel import PANEL_SIZE, Panel, Placed, align_jointly
from curate.align.poses import IDENTITY
from curate.findings import Sighting
from curate.moved.agreement import Agreement
from curate.moved.search import Moved, moved_for_good, moved_in_frame
from curate.quality import measure_quality
from curate.study import Study


class Jury:
    def __init__(self) -> None:
        self.panel = Panel()
        self._agreement = Agreement({})
        self._nudged: tuple[Sequence[int], list[Moved]] = [], []

    def seat(self, studies: dict[int, Study]) -> dict[int, Sighting]:
        """Start from these frames, by number, measuring them all against one another."""
        self.panel, evidence = align_jointly(studies)
        if len(self.panel.members) == 1:
            # With nothing to match, a frame is its own reference only if no other could claim as much.
            self.panel = Panel()
            detailed = [number for number, study in studies.items() if study.has_detail]
            if len(detailed) == 1:
                self.panel.add(detailed[0], Placed(IDENTITY, studies[detailed[0]]))
        self._agreement = Agreement({number: placed.view for number, placed in self.panel.members.items()})
        self._nudged = moved_for_good(self._agreement)
        return {
            number: self._sighting(number, study, self.panel.members[number])
            if number in self.panel.members
            else _unplaced(study, evidence[number])
            for number, study in studies.items()
        }

    def hear(self, number: int, study: Study) -> tuple[Sighting, Placed | None]:
        """Measure another frame, leaving the jury as it is."""
        if self.panel.members:
            placed, evidence = self.panel.place(study)
        else:
            placed, evidence = Placed(IDENTITY, study) if study.has_detail else None, 0
        if placed is None:
            return _unplaced(study, evidence), None
        self._agreement.add(number, placed.view)
        sighting = self._sighting(number, study, placed)
        self._agreement.remove(number)
        return sighting, placed

    def admit(self, number: int, placed: Placed) -> None:
        """Let a frame that was heard join, if there is room."""
        if len(self.panel.members) < PANEL_SIZE:
            self.panel.add(number, placed)
            self._agreement.add(number, placed.view)

    def _sighting(self, number: int, study: Study, placed: Placed) -> Sighting:
        moved = moved_in_frame(self._agreement, number) + self._moved_for_good(number)
        return Sighting(
            study.shape, measure_quality(study, placed.view), placed.pose, placed.match, moved=moved
        )

    def _moved_for_good(self, number: int) -> list[Moved]:
        """A frame from between two members may have been shot after the nudge, if either of them was."""
        group, moved = self._nudged
        before = max((member for member in self.panel.members if member <= number), default=None)
        after = min((member for member in self.panel.members if member >= number), default=None)
        return moved if before in group or after in group else []


def _unplaced(study: Study, evidence: float) -> Sighting:
    return Sighting(study.shape, measure_quality(study, study), None, evidence=evidence)
