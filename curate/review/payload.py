"""A scene as the page needs it: its frames, what to compare each with, and where its pictures are."""

import hashlib
from typing import Any

from curate.listing import scene_json
from db import Frame, Scene

MOST_COMPARED = 4


def comparison_frames(scene: Scene, frame: Frame) -> list[Frame]:
    """The other frames to hold this one against, soundest first."""
    others = [other for other in scene.frames if other.id != frame.id]
    others.sort(key=lambda other: (other.decision == "rejected", other.registered, _trouble(other)))
    return others[:MOST_COMPARED] or [frame]


def page_scene(scene: Scene) -> dict[str, Any]:
    listed = scene_json(scene)
    for frame, entry in zip(scene.frames, listed["frames"], strict=True):
        entry |= _page_frame(scene, frame)
    worst = max(
        scene.frames, key=lambda frame: (frame.decision != "rejected", _trouble(frame), len(frame.fixed))
    )
    return listed | {
        "id": scene.id,
        "name": scene.name,
        "revision": scene.revision,
        "worst": worst.id,
        "tooFew": scene.too_few_frames,
    }


def _trouble(frame: Frame) -> tuple[int, int]:
    return sum(flag.holds for flag in frame.flags), len(frame.flags)


def _page_frame(scene: Scene, frame: Frame) -> dict[str, Any]:
    others = comparison_frames(scene, frame)
    mask = frame.painted_mask or frame.found_mask

    def address(kind: str, *depends_on: object) -> str:
        version = hashlib.sha256(repr((pixel_key(frame), depends_on)).encode()).hexdigest()[:12]
        return f"scenes/{scene.id}/{frame.id}/{kind}?v={version}"

    def both_ways(kind: str, *depends_on: object) -> dict[str, str]:
        as_shot = address(kind, *depends_on)
        return {"before": as_shot, "after": as_shot + "&registered" * frame.registered}

    pictures = {
        "photo": both_ways("photo"),
        "even": both_ways("even"),
        "edges": both_ways("edges", *map(pixel_key, others)),
        "mask": mask and both_ways("mask", mask),
        "ignored": both_ways("ignored"),
    }
    return {
        "id": frame.id,
        "dropped": frame.decision == "rejected",
        "painted": bool(frame.painted_mask),
        "partner": others[0].id,
        "pictures": pictures,
        "focus": address("focus", frame.found_mask, *map(pixel_key, others)),
    }


def pixel_key(frame: Frame) -> tuple[object, ...]:
    """Everything that the frame's pixels depend on."""
    return frame.sha256, frame.decoding, frame.registered and frame.to_reference
