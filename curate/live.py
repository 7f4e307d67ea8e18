"""The checks while shooting: each new frame against those kept so far, in memory."""

from dataclasses import dataclass

from curate.align.panel import Placed
from curate.align.reference import resting_place
from curate.examine import DEFAULT_TOLERANCE
from curate.findings import Sighting, geometry_finding
from curate.jury import Jury
from curate.quality import on_set, quality_flags
from curate.study import study_frame
from db import Flag
from unshade.files import Photo


@dataclass(frozen=True)
class Verdict:
    flags: list[Flag]
    sighting: Sighting
    placed: Placed | None

    @property
    def sound(self) -> bool:
        return not any(flag.holds for flag in self.flags)


class LiveCheck:
    def __init__(self, tolerance: float = DEFAULT_TOLERANCE) -> None:
        self._tolerance = tolerance
        self._jury = Jury()
        self._kept: list[Sighting] = []

    def judge(self, photo: Photo) -> Verdict:
        """Judge a lit frame at the working size. Nothing is remembered until `keep`."""
        study = study_frame(photo.pixels, photo.clipped, photo.valid, photo.info.settings)
        seen, placed = self._jury.hear(len(self._kept), study)
        rest = resting_place([one.pose for one in (*self._kept, seen)], self._jury.panel, self._tolerance)
        quality = quality_flags(seen.quality, [one.quality for one in self._kept])
        found = geometry_finding(seen, rest, self._tolerance).flags
        return Verdict([*found, *map(on_set, quality)], seen, placed)

    def keep(self, verdict: Verdict) -> None:
        if verdict.placed:
            self._jury.admit(len(self._kept), verdict.placed)
        self._kept.append(verdict.sighting)
