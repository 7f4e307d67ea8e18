"""The rules that turn checks and decisions into a status."""

import json
from collections.abc import Iterable
from sqlite3 import Row

from db.records import FEWEST_FRAMES, Decision, Flag, Status

STATUS_COLUMNS = "lights_off, proposed, uncovered, decision, scene_decision"


def frame_status(frame: Row) -> Status:
    """A person's word comes before a check's. `scene_decision` is set only on the frames they saw."""
    if frame["scene_decision"] == "rejected":
        return "rejected"
    if frame["proposed"] == "rejected":
        # The check left it out as a repeat, which accepting the whole scene does not change.
        return frame["decision"] or "rejected"
    proposed: Status | None = "accepted" if frame["lights_off"] else frame["proposed"]
    if proposed and frame["uncovered"]:
        proposed = "review"
    return frame["decision"] or frame["scene_decision"] or proposed or "unchecked"


def scene_status(decision: Decision | None, lit_frames: Iterable[Status]) -> Status:
    statuses = list(lit_frames)
    too_few = statuses.count("accepted") < FEWEST_FRAMES
    if decision:
        return "review" if decision == "accepted" and too_few else decision
    if not statuses or "unchecked" in statuses:
        return "unchecked"
    if all(status == "rejected" for status in statuses):
        return "rejected"
    return "review" if too_few or "review" in statuses else "accepted"


def frame_flags(frame: Row) -> tuple[Flag, ...]:
    """A fix holds only while the frame's mask covers the one that it passed with."""
    flags = read_flags(frame["flags"])
    return tuple(flag._replace(fixed=False) for flag in flags) if frame["uncovered"] else flags


def read_flags(text: str) -> tuple[Flag, ...]:
    return () if text == "[]" else tuple(Flag(*fields) for fields in json.loads(text))
