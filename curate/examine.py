"""Examine a scene's frames together. It knows nothing of the store."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from curate.align.panel import spread_evenly
from curate.align.reference import resting_place
from curate.findings import Finding, geometry_finding
from curate.jury import Jury
from curate.quality import quality_flags
from curate.signature import scene_signature
from curate.study import Study

DEFAULT_TOLERANCE = 1.0


@dataclass(frozen=True)
class Examination:
    findings: list[Finding]
    signature: bytes | None


def examine(
    study: Callable[[int], Study],
    count: int,
    tolerance: float = DEFAULT_TOLERANCE,
    set_aside: Collection[int] = (),
) -> Examination:
    """Judge frames 0 to `count` - 1, oldest first. `study` is asked for each once.

    Those `set_aside` are judged, but have no say in the judgement of the others.
    """
    trusted = [number for number in range(count) if number not in set_aside] or list(range(count))
    jury = Jury()
    seated = jury.seat({number: study(number) for number in spread_evenly(trusted)})
    sightings = [seated.get(number) or jury.hear(number, study(number))[0] for number in range(count)]
    rest = resting_place([sightings[number].pose for number in trusted], jury.panel, tolerance)

    findings = []
    for number, seen in enumerate(sightings):
        finding = geometry_finding(seen, rest, tolerance)
        earlier = [sightings[other].quality for other in trusted if other < number]
        later = [sightings[other].quality for other in trusted if other > number]
        findings.append(replace(finding, flags=finding.flags + quality_flags(seen.quality, earlier, later)))
    return Examination(findings, scene_signature([placed.view for placed in jury.panel.members.values()]))
