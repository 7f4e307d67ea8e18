"""Check the frames of one scene together. This module knows nothing of the store."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from curate.checks import flags
from curate.checks.align.joint import MOST_JOINT_FRAMES
from curate.checks.align.rest import rest_pose
from curate.checks.duplicates import scene_signature
from curate.checks.features import Features
from curate.checks.geometry import FrameResult, geometry_result
from curate.checks.quality import Quality, held_on_set, quality_flags
from curate.checks.reference import ReferenceFrames
from unshade.sets.frames import spread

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
    *,
    on_set: bool = False,
) -> SceneResult:
    """Judge frames 0 to `count` - 1, oldest first. `features` is called once for each.

    Those `set_aside` are judged, but have no say in the judgement of the others. For frames
    that were shot `on_set`, what offered a retake then still holds the frame now.
    """
    trusted = [number for number in range(count) if number not in set_aside] or list(range(count))
    reference = ReferenceFrames()
    measured = reference.start({number: features(number) for number in spread(trusted, MOST_JOINT_FRAMES)})
    measurements = [
        measured.get(number) or reference.measure(number, features(number))[0] for number in range(count)
    ]
    poses = [(measurements[number].pose, measurements[number].largest_error) for number in trusted]
    rest = rest_pose(poses, reference.alignment, tolerance)

    qualities = {number: measurements[number].quality for number in trusted}
    results, lightings = [], list[Quality]()
    for number, seen in enumerate(measurements):
        result = geometry_result(seen, rest, tolerance)
        earlier = [quality for other, quality in qualities.items() if other < number]
        later = [quality for other, quality in qualities.items() if other > number]
        found = result.flags + quality_flags(seen.quality, earlier, later, lightings)
        # A retake of a spoilt frame is no repeat, and a slowly moving light must add up to a change.
        if number in qualities and not any(flag.holds or flag.name == flags.SAME_LIGHT for flag in found):
            lightings.append(seen.quality)
        results.append(replace(result, flags=list(map(held_on_set, found)) if on_set else found))
    return SceneResult(
        results, scene_signature([aligned.view for aligned in reference.alignment.members.values()])
    )
