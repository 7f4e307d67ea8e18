"""Scenes as lines for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import typer
from rich.cells import cell_len

from curate.checks.flags import SAME_LIGHT
from curate.checks.remedies import Remedy, measured_shift, remedy
from unshade.cli.terminal import out, printable

if TYPE_CHECKING:
    from db import Flag, Frame, Outline, Scene

COLOURS = {"accepted": "green", "review": "yellow", "rejected": "red", "unchecked": "cyan"}
WIDEST_COLUMN = 40
_REMEDIES = {
    "fix": "Run `curate fix`.",
    "drop": "Drop the frame with `curate reject --frame`.",
    "reject": "Too few good frames are left: reject the scene.",
}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def say(*lines: str) -> None:
    for line in lines:
        out.print(printable(line))


def print_table(rows: Iterable[Sequence[str]], indent: str = "") -> None:
    """Aligned by hand: a rich table takes ten seconds over a large store."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, column)), WIDEST_COLUMN) for column in zip(*cells, strict=True)]
    coloured = out.is_terminal and not out.no_color

    def padded(cell: str, width: int) -> str:
        shown = typer.style(cell, fg=COLOURS[cell]) if coloured and cell in COLOURS else cell
        return shown + " " * (width - cell_len(cell))

    if cells:
        typer.echo("\n".join((indent + "  ".join(map(padded, row, widths))).rstrip() for row in cells))


def print_outlines(outlines: Sequence[Outline]) -> None:
    """A line for each scene, then their number."""
    header = [("scene", "status", "frames", "split", "")] if outlines else []
    rows = [(o.name, o.status, str(o.frames), o.split or "", _remarks(o)) for o in outlines]
    print_table(header + rows)
    say(summary(outlines))


def counted_scenes(scenes: Sequence[Outline] | Sequence[Scene]) -> str:
    virtual = sum(scene.virtual for scene in scenes)
    return counted(len(scenes), "scene") + (f" ({virtual:,} virtual)" if virtual else "")


def summary(scenes: Sequence[Outline] | Sequence[Scene]) -> str:
    counts = Counter[str](scene.status for scene in scenes)
    parts = [f"{counts[status]:,} {status}" for status in COLOURS if counts[status]]
    return ": ".join(filter(None, (counted_scenes(scenes), ", ".join(parts))))


def print_scenes(scenes: Iterable[Scene]) -> None:
    """Each scene's status, with the reason and the remedy for every flag of a frame that is kept."""
    for scene in scenes:
        remarks = counted(sum(frame.status != "rejected" for frame in scene.frames), "frame")
        remarks += ", virtual" * scene.virtual + ", too few to train on" * scene.too_few_frames
        print_table([(scene.name, scene.status, remarks)])
        rows = [("scene", *_flag_cells(flag)) for flag in scene.flags]
        for frame in scene.frames:
            if frame.decision != "rejected":
                rows += [(frame.name, *cells) for cells in _frame_flags(scene, frame)]
        print_table(rows, "  ")


def print_details(scene: Scene, twins: Sequence[str]) -> None:
    status = (
        scene.status
        + ", by a person" * bool(scene.decision)
        + ", too few frames to train on" * scene.too_few_frames
    )
    size = scene.frames and "{} x {}".format(*scene.frames[0].size)
    facts = {
        "scene": scene.name + (" (virtual)" if scene.virtual else ""),
        "status": status,
        "split": scene.split,
        "added": scene.created,
        "source": scene.source,
        "size": size,
        "checked": scene.checked_side and f"at {scene.checked_side} px, tolerance {scene.tolerance:g} px",
        "duplicates": ", ".join(twins),
        "tags": ", ".join(scene.tags),
        "note": scene.note,
    }
    print_table(
        [(key, str(value)) for key, value in facts.items() if value] + list(map(_flag_cells, scene.flags))
    )
    say("")
    for frame in (*scene.frames, *filter(None, [scene.lights_off])):
        print_table([(frame.name, frame.status, _frame_remarks(scene, frame))])
        print_table(_frame_flags(scene, frame), "  ")


def _frame_flags(scene: Scene, frame: Frame) -> list[tuple[str, str]]:
    return [_flag_cells(flag, remedy(scene, frame, flag)) for flag in frame.flags + frame.fixed]


def _flag_cells(flag: Flag, cure: Remedy | None = None) -> tuple[str, str]:
    left_out = ", so it is left out" * (flag.name == SAME_LIGHT and not flag.holds)
    return flag.name + " (fixed)" * flag.fixed, flag.reason + (f". {_REMEDIES[cure]}" if cure else left_out)


def _remarks(outline: Outline) -> str:
    return " ".join(["virtual"] * outline.virtual + outline.flags + [f"#{tag}" for tag in outline.tags])


def _frame_remarks(scene: Scene, frame: Frame) -> str:
    shift = measured_shift(frame, scene.checked_side)
    marks = {
        "lights off": frame is scene.lights_off,
        f"shifted by {shift or 0:.1f} px": shift,
        "registered": frame.registered,
        "masked": frame.found_mask or frame.painted_mask or frame.imported_mask,
        "not truly linear": not frame.linear,
    }
    settings = [f"{key} {value}" for key, value in frame.settings.items() if value is not None]
    return ", ".join([mark for mark, applies in marks.items() if applies] + settings)
