"""Examine a scene's frames together. It knows nothing of the store."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from curate.checks.align.joint import spread_evenly
from curate.checks.align.rest import rest_pose
from curate.checks.duplicates import scene_signature
from curate.checks.features import Features
from curate.checks.geometry import FrameResult, geometry_result
from curate.checks.quality import quality_flags
from curate.checks.reference import ReferenceFrames

DEFAULT_TOLERANCE = 1.0


@dataclass(frozen=True)
class SceneResult:
    results: list[FrameResult]
    signature: bytes | None


def check_frames(
    features: Callable[[int], Features],
    count: int,
    tolerance: float = DEFAULT_TOLERANCE,
    set_aside: Collection[int] = (),
) -> SceneResult:
    """Judge frames 0 to `count` - 1, oldest first. `features` is asked for each once.

    Those `set_aside` are judged, but have no say in the judgement of the others.
    """
    trusted = [number for number in range(count) if number not in set_aside] or list(range(count))
    reference = ReferenceFrames()
    measured = reference.start({number: features(number) for number in spread_evenly(trusted)})
    measurements = [
        measured.get(number) or reference.measure(number, features(number))[0] for number in range(count)
    ]
    rest = rest_pose([measurements[number].pose for number in trusted], reference.alignment, tolerance)

    results = []
    for number, seen in enumerate(measurements):
        result = geometry_result(seen, rest, tolerance)
        earlier = [measurements[other].quality for other in trusted if other < number]
        later = [measurements[other].quality for other in trusted if other > number]
        results.append(replace(result, flags=result.flags + quality_flags(seen.quality, earlier, later)))
    return SceneResult(
        results, scene_signature([aligned.view for aligned in reference.alignment.members.values()])
    )
