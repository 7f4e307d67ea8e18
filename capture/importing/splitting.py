"""Cutting a card's flat folder into scenes."""

from dataclasses import replace
from datetime import datetime

from capture.importing.folders import Batch
from capture.importing.layouts import Shot
from unshade.errors import UnshadeError
from unshade.files import time_taken


def split_by_count(batch: Batch, count: int) -> list[Batch]:
    """A broken file keeps its place, so that the scenes after it stay in step."""
    shots = _in_time_order(batch.shots, _times(batch.shots))
    return _numbered(batch, [shots[at : at + count] for at in range(0, len(shots), count)], f"count {count}")


def split_by_gap(batch: Batch, seconds: float) -> list[Batch]:
    """A new scene starts after any longer pause. A broken file goes with its neighbour, to be named later."""
    times = _times(batch.shots)
    for shot, time in times.items():
        if time is None:
            raise UnshadeError(f"{shot.path} does not say when it was taken. Use --split-count instead.")
    groups: list[list[Shot]] = [[]]
    previous = None
    for shot in _in_time_order(batch.shots, times):
        time = times.get(shot, previous)
        if time and previous and (time - previous).total_seconds() > seconds:
            groups.append([])
        groups[-1].append(shot)
        previous = time
    return _numbered(batch, groups, f"gap {seconds:g}")


def _times(shots: list[Shot]) -> dict[Shot, datetime | None]:
    """Of the files that can be read."""
    times = {}
    for shot in shots:
        try:
            times[shot] = time_taken(shot.path)
        except UnshadeError:
            continue
    return times


def _in_time_order(shots: list[Shot], times: dict[Shot, datetime | None]) -> list[Shot]:
    """The clock comes first, as numbers restart after 9999. A file with no time follows the last."""
    latest, when = datetime.min, {}
    for shot in shots:
        latest = when[shot] = times.get(shot) or latest
    return sorted(shots, key=when.__getitem__)


def _numbered(batch: Batch, groups: list[list[Shot]], rule: str) -> list[Batch]:
    return [
        replace(batch, name=f"{batch.name}-{number:02}", shots=shots, rule=rule)
        for number, shots in enumerate(groups, 1)
    ]
