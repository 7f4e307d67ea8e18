"""The rules that turn checks and decisions into a status."""

from collections.abc import Iterable
from sqlite3 import Row

from db.records import FEWEST_FRAMES, Decision, Status

STATUS_COLUMNS = "lights_off, proposed, decision, scene_decision"


def frame_status(frame: Row) -> Status:
    """A person's word comes before a check's. `scene_decision` is set only on the frames they saw."""
    if frame["scene_decision"] == "rejected":
        return "rejected"
    proposed: Status | None = "accepted" if frame["lights_off"] else frame["proposed"]
    return frame["decision"] or frame["scene_decision"] or proposed or "unchecked"


def scene_status(decision: Decision | None, lit_frames: Iterable[Status]) -> Status:
    statuses = list(lit_frames)
    if decision:
        return decision
    if not statuses or "unchecked" in statuses:
        return "unchecked"
    if all(status == "rejected" for status in statuses):
        return "rejected"
    if "review" in statuses or statuses.count("accepted") < FEWEST_FRAMES:
        return "review"
    return "accepted"
