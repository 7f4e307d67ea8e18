"""Scenes as JSON, for `--json` and the review page."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from curate.checks.remedies import Remedy, is_fixable, measured_shift, remedy

if TYPE_CHECKING:
    from db import Flag, Frame, Scene


def print_json(content: object) -> None:
    print(json.dumps(content))


def scene_json(scene: Scene) -> dict[str, Any]:
    return {
        "scene": scene.name,
        "status": scene.status,
        "decided": scene.decision is not None,
        "virtual": scene.virtual,
        "split": scene.split,
        "tags": scene.tags,
        "note": scene.note,
        "source": scene.source,
        "flags": [flag.name for flag in scene.flags],
        "findings": [_flag_json(flag, None) for flag in scene.flags],
        "frames": [frame_json(scene, frame) for frame in scene.frames],
        "lights_off": scene.lights_off and frame_json(scene, scene.lights_off),
    }


def frame_json(scene: Scene, frame: Frame) -> dict[str, Any]:
    return {
        "name": frame.name,
        "to_reference": frame.to_reference,
        "status": frame.status,
        "flags": frame.flag_names,
        "findings": [_flag_json(flag, remedy(scene, frame, flag)) for flag in frame.flags + frame.fixed],
        "shift": measured_shift(frame, scene.checked_side),
        "fixable": is_fixable(frame),
        "registered": frame.registered,
        "masked": bool(frame.found_mask or frame.painted_mask or frame.imported_mask),
        "linear": frame.linear,
        "size": frame.size,
        "sha256": frame.sha256,
        "settings": frame.settings,
    }


def _flag_json(flag: Flag, cure: Remedy | None) -> dict[str, Any]:
    return {
        "flag": flag.name,
        "figure": flag.figure,
        "reason": flag.reason,
        "holds": flag.holds,
        "fixed": flag.fixed,
        "remedy": cure,
    }
