"""A scene as the page needs it: its frames, what to compare each with, and where its pictures are."""

import hashlib
from typing import Any

from curate.listing import scene_json
from db import Frame, Scene
from db.records import FEWEST_FRAMES
from unshade.image.resize import shrunk_size

MOST_COMPARED = 4


def page_scene(scene: Scene, working_side: int) -> dict[str, Any]:
    listed = scene_json(scene)
    for frame, entry in zip(scene.frames, listed["frames"], strict=True):
        entry |= _page_frame(scene, frame)
    worst = max(scene.frames, key=lambda frame: (not is_dropped(scene, frame), *_trouble(frame)))
    kept = kept_frames(scene)
    version = _version(*map(training_key, kept))
    pictures = {
        kind: f"scenes/{scene.id}/{kind}?v={version}" for kind in ("reflectance", "shadows", "next-lamp")
    }
    return listed | {
        "id": scene.id,
        "name": scene.name,
        "workingSize": shrunk_size(*scene.frames[0].size, working_side),
        "worst": worst.id,
        "unchecked": scene.checked_side is None,
        "tooFew": scene.too_few_frames,
        "pictures": pictures if len(kept) >= FEWEST_FRAMES else None,
    }


def is_dropped(scene: Scene, frame: Frame) -> bool:
    """Left out by itself, by a person or by the check, and not with its whole scene."""
    return frame.decision == "rejected" or (frame.status == "rejected" and scene.decision != "rejected")


def kept_frames(scene: Scene) -> list[Frame]:
    return [frame for frame in _lit_frames(scene) if frame.status != "rejected"]


def comparison_frames(scene: Scene, frame: Frame) -> list[Frame]:
    """The other frames to compare this one with, those with the fewest flags first."""
    others = [other for other in _lit_frames(scene) if other.id != frame.id]
    others.sort(key=lambda other: (is_dropped(scene, other), *_trouble(other)))
    return others[:MOST_COMPARED] or [frame]


def pixel_key(frame: Frame, registered: bool) -> tuple[object, ...]:
    """Everything that the frame's pixels depend on."""
    return frame.sha256, frame.decoding, registered and repr(frame.to_reference)


def training_key(frame: Frame) -> tuple[object, ...]:
    """Everything that `Store.prepared` depends on."""
    masks = frame.painted_mask or frame.found_mask, frame.imported_mask
    return pixel_key(frame, frame.registered), masks, frame.ambient and training_key(frame.ambient)


def _lit_frames(scene: Scene) -> list[Frame]:
    """During a shoot, the page lists the lights-off frame among the others."""
    return [frame for frame in scene.frames if not (scene.lights_off and frame.id == scene.lights_off.id)]


def _trouble(frame: Frame) -> tuple[int, ...]:
    holding = sum(flag.holds for flag in frame.flags)
    return frame.status == "review", holding, frame.registered, len(frame.flags), len(frame.fixed)


def _page_frame(scene: Scene, frame: Frame) -> dict[str, Any]:
    others = comparison_frames(scene, frame)
    compared = [pixel_key(other, other.registered) for other in others]
    mask = frame.painted_mask or frame.found_mask

    def address(kind: str, *depends_on: object) -> str:
        return f"scenes/{scene.id}/{frame.id}/{kind}?v={_version(pixel_key(frame, False), depends_on)}"

    plain = ("photo", "even", "exposure", "clipping", "histogram", "original")
    pictures = {kind: address(kind) for kind in plain} | {
        "edges": address("edges", compared),
        "mask": mask and address("mask", mask),
        "ignored": address("ignored", frame.imported_mask),
        "spot": address("spot", frame.found_mask, compared),
    }
    return {
        "id": frame.id,
        "dropped": is_dropped(scene, frame),
        "painted": bool(frame.painted_mask),
        "partner": others[0].id,
        "pictures": pictures,
        # Added to a picture's address, this asks for it registered.
        "warp": f"&registered={_version(frame.to_reference)}" if frame.to_reference else "",
    }


def _version(*depends_on: object) -> str:
    return hashlib.sha256(repr(depends_on).encode()).hexdigest()[:12]
