"""The checks while shooting: each new frame against those kept so far, in memory."""

from dataclasses import dataclass

import numpy as np

from curate.checks import flags
from curate.checks.align.joint import AlignedFrame
from curate.checks.align.poses import distance
from curate.checks.align.rest import RestPose, rest_pose
from curate.checks.features import extract_features
from curate.checks.frames import DEFAULT_TOLERANCE
from curate.checks.geometry import Measurement, geometry_result
from curate.checks.quality import held_on_set, quality_flags
from curate.checks.reference import ReferenceFrames
from db import Flag
from unshade.files import Photo


@dataclass(frozen=True)
class LiveResult:
    flags: list[Flag]
    measurement: Measurement
    aligned: AlignedFrame | None

    @property
    def passed(self) -> bool:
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
        poses = [(one.pose, one.largest_error) for one in (*self._kept, seen)]
        rest = rest_pose(poses, self._reference.alignment, self._tolerance)
        earlier = [one.quality for one in self._kept]
        quality = quality_flags(seen.quality, earlier, [], earlier)
        found = geometry_result(seen, rest, self._tolerance).flags
        found = [flag._replace(holds=not self._already_kept(flag, seen, rest)) for flag in found]
        return LiveResult([*found, *map(held_on_set, quality)], seen, aligned)

    def keep(self, result: LiveResult) -> None:
        if result.aligned:
            self._reference.add(len(self._kept), result.aligned)
        self._kept.append(result.measurement)

    def _already_kept(self, flag: Flag, seen: Measurement, rest: RestPose) -> bool:
        """Whether the photographer has kept a frame with this very bump, or this very moved object."""
        if flag.name == flags.SHIFTED and seen.pose is not None:
            places = [np.linalg.inv(one.pose) for one in self._kept if one.pose is not None]
            here = np.linalg.inv(seen.pose)
            return any(distance(here, place, rest.landmarks) <= self._tolerance for place in places)
        known = [moved.region for one in self._kept for moved in one.moved]
        if flag.name == flags.MOVED_OBJECT and known:
            return all(np.any(known, axis=0)[moved.region].mean() > 0.5 for moved in seen.moved)
        return False
