"""Up to eight frames of a scene, aligned once, against which every frame is measured."""

from curate.checks.align.joint import MOST_JOINT_FRAMES, AlignedFrame, JointAlignment, align_jointly
from curate.checks.align.poses import IDENTITY
from curate.checks.features import Features
from curate.checks.geometry import Measurement
from curate.checks.moved.search import Moved, MovedSearch
from curate.checks.quality import measure_quality


class ReferenceFrames:
    def __init__(self) -> None:
        self.alignment = JointAlignment()
        self._moved = MovedSearch({})

    def start(self, frames: dict[int, Features]) -> dict[int, Measurement]:
        """Start from these frames, by number, measuring them all against one another."""
        self.alignment, evidence = align_jointly(frames)
        if len(self.alignment.members) == 1:
            # With nothing to match, a frame is its own reference only if no other could claim as much.
            self.alignment = JointAlignment()
            detailed = [number for number, features in frames.items() if features.has_detail]
            if len(detailed) == 1:
                self.alignment.add(detailed[0], AlignedFrame(IDENTITY, frames[detailed[0]]))
        members = self.alignment.members
        self._moved = MovedSearch({number: aligned.view for number, aligned in members.items()})
        return {
            number: _aligned(features, members[number], self._moved.found[number])
            if number in members
            else _unaligned(features, evidence[number])
            for number, features in frames.items()
        }

    def measure(self, number: int, features: Features) -> tuple[Measurement, AlignedFrame | None]:
        """Measure another frame, leaving the reference frames as they are."""
        if self.alignment.members:
            aligned, evidence = self.alignment.place(features)
        else:
            aligned, evidence = AlignedFrame(IDENTITY, features) if features.has_detail else None, 0
        if aligned is None:
            return _unaligned(features, evidence), None
        return _aligned(features, aligned, self._moved.search(number, aligned.view)), aligned

    def add(self, number: int, aligned: AlignedFrame) -> None:
        """Make a frame that was measured one of the reference frames, if there is room."""
        if len(self.alignment.members) < MOST_JOINT_FRAMES:
            self.alignment.add(number, aligned)
            self._moved.add(number, aligned.view)


def _aligned(features: Features, aligned: AlignedFrame, moved: list[Moved]) -> Measurement:
    quality = measure_quality(features, aligned.view)
    return Measurement(features.shape, quality, aligned.pose, aligned.match, moved=moved)


def _unaligned(features: Features, evidence: float) -> Measurement:
    return Measurement(features.shape, measure_quality(features, features), None, evidence=evidence)
