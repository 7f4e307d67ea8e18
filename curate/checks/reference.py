"""The frames that a scene is judged by: aligned once, then asked about themselves and about any other."""

from collections.abc import Sequence

from curate.checks.align.joint import MOST_JOINT_FRAMES, AlignedFrame, JointAlignment, align_jointly
from curate.checks.align.poses import IDENTITY
from curate.checks.features import Features
from curate.checks.geometry import Measurement
from curate.checks.moved.agreement import Agreement
from curate.checks.moved.search import Moved, moved_for_good, moved_in_frame
from curate.checks.quality import measure_quality


class ReferenceFrames:
    def __init__(self) -> None:
        self.alignment = JointAlignment()
        self._agreement = Agreement({})
        self._nudged: tuple[Sequence[int], list[Moved]] = [], []

    def start(self, frames: dict[int, Features]) -> dict[int, Measurement]:
        """Start from these frames, by number, measuring them all against one another."""
        self.alignment, evidence = align_jointly(frames)
        if len(self.alignment.members) == 1:
            # With nothing to match, a frame is its own reference only if no other could claim as much.
            self.alignment = JointAlignment()
            detailed = [number for number, features in frames.items() if features.has_detail]
            if len(detailed) == 1:
                self.alignment.add(detailed[0], AlignedFrame(IDENTITY, frames[detailed[0]]))
        self._agreement = Agreement(
            {number: aligned.view for number, aligned in self.alignment.members.items()}
        )
        self._nudged = moved_for_good(self._agreement)
        return {
            number: self._measurement(number, features, self.alignment.members[number])
            if number in self.alignment.members
            else _unaligned(features, evidence[number])
            for number, features in frames.items()
        }

    def measure(self, number: int, features: Features) -> tuple[Measurement, AlignedFrame | None]:
        """Measure another frame, leaving the reference as it is."""
        if self.alignment.members:
            aligned, evidence = self.alignment.place(features)
        else:
            aligned, evidence = AlignedFrame(IDENTITY, features) if features.has_detail else None, 0
        if aligned is None:
            return _unaligned(features, evidence), None
        self._agreement.add(number, aligned.view)
        measurement = self._measurement(number, features, aligned)
        self._agreement.remove(number)
        return measurement, aligned

    def add(self, number: int, aligned: AlignedFrame) -> None:
        """Let a frame that was heard join, if there is room."""
        if len(self.alignment.members) < MOST_JOINT_FRAMES:
            self.alignment.add(number, aligned)
            self._agreement.add(number, aligned.view)

    def _measurement(self, number: int, features: Features, aligned: AlignedFrame) -> Measurement:
        moved = moved_in_frame(self._agreement, number) + self._moved_for_good(number)
        return Measurement(
            features.shape, measure_quality(features, aligned.view), aligned.pose, aligned.match, moved=moved
        )

    def _moved_for_good(self, number: int) -> list[Moved]:
        """A frame from between two members may have been shot after the nudge, if either of them was."""
        group, moved = self._nudged
        before = max((member for member in self.alignment.members if member <= number), default=None)
        after = min((member for member in self.alignment.members if member >= number), default=None)
        return moved if before in group or after in group else []


def _unaligned(features: Features, evidence: float) -> Measurement:
    return Measurement(features.shape, measure_quality(features, features), None, evidence=evidence)
