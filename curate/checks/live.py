"""The checks while shooting: each new frame against those kept so far, in memory."""

from dataclasses import dataclass

from curate.checks.align.joint import AlignedFrame
from curate.checks.align.rest import rest_pose
from curate.checks.features import extract_features
from curate.checks.frames import DEFAULT_TOLERANCE
from curate.checks.geometry import Measurement, geometry_result
from curate.checks.quality import on_set, quality_flags
from curate.checks.reference import ReferenceFrames
from db import Flag
from unshade.files import Photo


@dataclass(frozen=True)
class LiveResult:
    flags: list[Flag]
    measurement: Measurement
    aligned: AlignedFrame | None

    @property
    def sound(self) -> bool:
        return not any(flag.holds for flag in self.flags)


class LiveCheck:
    def __init__(self, tolerance: float = DEFAULT_TOLERANCE) -> None:
        self._tolerance = tolerance
        self._reference = ReferenceFrames()
        self._kept: list[Measurement] = []

    def judge(self, photo: Photo) -> LiveResult:
        """Judge a lit frame at the working size. Nothing is remembered until `keep`."""
        features = extract_features(photo.pixels, photo.clipped, photo.valid, photo.info.settings)
        seen, aligned = self._reference.measure(len(self._kept), features)
        rest = rest_pose(
            [one.pose for one in (*self._kept, seen)], self._reference.alignment, self._tolerance
        )
        quality = quality_flags(seen.quality, [one.quality for one in self._kept])
        found = geometry_result(seen, rest, self._tolerance).flags
        return LiveResult([*found, *map(on_set, quality)], seen, aligned)

    def keep(self, verdict: LiveResult) -> None:
        if verdict.aligned:
            self._reference.add(len(self._kept), verdict.aligned)
        self._kept.append(verdict.measurement)
