"""Cutting a card's flat folder into scenes."""

from dataclasses import replace
from datetime import datetime

from capture.importing.folders import SceneFiles
from capture.importing.layouts import FrameFile
from unshade.errors import UnshadeError
from unshade.files import time_taken


def split_by_count(source: SceneFiles, count: int) -> list[SceneFiles]:
    """A broken file keeps its place, so that the scenes after it stay in step."""
    files = _in_time_order(source.files, _times(source.files))
    return _numbered(source, [files[at : at + count] for at in range(0, len(files), count)], f"count {count}")


def split_by_gap(source: SceneFiles, seconds: float) -> list[SceneFiles]:
    """A new scene starts after any longer pause. A broken file goes with its neighbour, to be named later."""
    times = _times(source.files)
    for file, time in times.items():
        if time is None:
            raise UnshadeError(f"{file.path} does not say when it was taken. Use --split-count instead.")
    groups: list[list[FrameFile]] = [[]]
    previous = None
    for file in _in_time_order(source.files, times):
        time = times.get(file, previous)
        if time and previous and (time - previous).total_seconds() > seconds:
            groups.append([])
        groups[-1].append(file)
        previous = time
    return _numbered(source, groups, f"gap {seconds:g}")


def _times(files: list[FrameFile]) -> dict[FrameFile, datetime | None]:
    """Of the files that can be read."""
    times = {}
    for file in files:
        try:
            times[file] = time_taken(file.path)
        except UnshadeError:
            continue
    return times


def _in_time_order(files: list[FrameFile], times: dict[FrameFile, datetime | None]) -> list[FrameFile]:
    """The clock comes first, as numbers restart after 9999. A file with no time follows the last."""
    latest, when = datetime.min, {}
    for file in files:
        latest = when[file] = times.get(file) or latest
    return sorted(files, key=when.__getitem__)


def _numbered(source: SceneFiles, groups: list[list[FrameFile]], rule: str) -> list[SceneFiles]:
    return [
        replace(source, name=f"{source.name}-{number:02}", files=files, rule=rule)
        for number, files in enumerate(groups, 1)
    ]
