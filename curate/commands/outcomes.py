"""What each command says when it is done."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import typer

from curate.report import (
    counted,
    counted_scenes,
    print_outlines,
    print_scenes,
    print_table,
    say,
    summary,
)
from unshade.errors import UnshadeError
from unshade.terminal import err

if TYPE_CHECKING:
    from db import Merged, Outline, Scene, Verdict


def print_checked(checked: Sequence[Scene], everything: Sequence[Outline]) -> None:
    if flagged := [scene for scene in checked if scene.status == "review"]:
        print_scenes(flagged)
        say("")
    print_outlines(everything)
    if any(outline.waiting for outline in everything):
        say("Next: `curate fix` mends what it can, and `curate review` shows the rest.")


def print_fixed(scenes: Sequence[Scene], everything: Sequence[Outline]) -> None:
    print_scenes(scenes)
    say(f"Tried {summary(scenes)}" if scenes else "Nothing in review is misaligned.")
    if waiting := sum(outline.waiting for outline in everything):
        say(f"Next: `curate review` shows the {counted(waiting, 'scene')} still waiting.")


def print_decided(scenes: Sequence[Scene]) -> None:
    print_table((scene.name, scene.status, _frames_in_use(scene)) for scene in scenes)
    if not scenes:
        say("Nothing in review is misaligned.")


def _frames_in_use(scene: Scene) -> str:
    accepted = sum(frame.status == "accepted" for frame in scene.frames)
    remarks = {
        f"{accepted} of {counted(len(scene.frames), 'frame')} accepted": True,
        "too few to train on": scene.too_few_frames,
        "virtual": scene.virtual,
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def print_split(scenes: Sequence[Scene] | Sequence[Outline]) -> None:
    print_table(
        (scene.name, scene.split or "none until accepted", "virtual" * scene.virtual) for scene in scenes
    )
    sides = [scene.split for scene in scenes]
    say(f"{counted_scenes(scenes)}: {sides.count('train'):,} train, {sides.count('validation'):,} validation")


def print_counts(counts: Mapping[str, Mapping[str, int]]) -> None:
    print_table(
        (title, ", ".join(f"{number:,} {name}" for name, number in numbers.items()) or "none")
        for title, numbers in counts.items()
    )


def print_verdict(verdict: Verdict) -> None:
    say(*verdict.problems)
    if verdict.strays:
        say(f"{counted(len(verdict.strays), 'file')} that no frame names, as an interrupted command leaves:")
        say(*(f"  {path}" for path in verdict.strays))
    if verdict.problems:
        problems = counted(len(verdict.problems), "problem")
        raise UnshadeError(f"found {problems}: `curate merge` with a sound copy restores lost files")
    say(f"The store is sound: checked its rows and {counted(verdict.files, 'original')}.")


def print_merged(merged: Merged) -> None:
    say(*(f"{old} is now {new}: another scene here has its name" for old, new in merged.renamed.items()))
    say(
        *(
            f"{name}: the two stores decided differently; this one's decision stands"
            for name in merged.disputed
        )
    )
    say(f"Added {counted(len(merged.added), 'scene')}; {len(merged.shared):,} were in both stores.")


def fail_if_any(failures: Sequence[str]) -> None:
    for failure in failures:
        err.print(f"error: {failure}", style="red")
    if failures:
        raise typer.Exit(1)
