"""Commands by which a person decides."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from curate import decisions, report, selection
from curate.cli.options import OptionalScenes, Scenes, open_store
from unshade.cli.terminal import DEFAULT_DB, DbOption
from unshade.errors import UnshadeError

if TYPE_CHECKING:
    from db import Decision, Outline, Scene, Store

FramesOption = Annotated[
    list[str] | None,
    typer.Option("--frame", metavar="NAME", help="Only the frame with this file name. Repeatable."),
]


class Side(StrEnum):
    train = "train"
    validation = "validation"


def accept(scenes: Scenes, frames: FramesOption = None, db: DbOption = DEFAULT_DB) -> None:
    """Accept scenes or single frames, whatever the checks say.

    An unchecked scene is checked first, so that its shifts are registered and moved objects masked.

    Example: curate accept desk shelf
    """
    store = open_store(db)
    _decide(store, scenes, frames, "accepted")


def reject(
    scenes: OptionalScenes = None,
    frames: FramesOption = None,
    misaligned: Annotated[
        bool,
        typer.Option(
            "--misaligned",
            help="Reject every scene in review that is flagged shifted, moved-object or unmeasurable.",
        ),
    ] = False,
    misaligned_frames: Annotated[
        bool, typer.Option("--misaligned-frames", help="Reject only the frames that have those flags.")
    ] = False,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Reject scenes or single frames. Nothing is deleted.

    Example: curate reject desk --frame IMG_0042.CR3
    """
    if bool(scenes) + misaligned + misaligned_frames != 1 or (frames and not scenes):
        raise UnshadeError(
            "name the scenes to reject, or else give one of --misaligned and --misaligned-frames, "
            "with no scene and no --frame"
        )
    store = open_store(db)
    if scenes:
        _decide(store, scenes, frames, "rejected")
    else:
        _print_decided(decisions.reject_misaligned(store, only_frames=misaligned_frames))


def undo(db: DbOption = DEFAULT_DB) -> None:
    """Take back your last decision, fix, mask, tag, note or change of split.

    Repeat it to go further back. It never takes back another person's work.

    Example: curate undo
    """
    undone = open_store(db).undo()
    report.say(f"Undid: {undone.label}" if undone else "Nothing to undo.")


def redo(db: DbOption = DEFAULT_DB) -> None:
    """Do again what `curate undo` last took back.

    Example: curate redo
    """
    redone = open_store(db).redo()
    report.say(f"Redid: {redone.label}" if redone else "Nothing to redo.")


def tag(
    scenes: Scenes,
    add: Annotated[list[str] | None, typer.Option(metavar="TAG", help="A tag to add. Repeatable.")] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="TAG", help="A tag to remove. Repeatable.")
    ] = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Add tags to scenes, or remove them.

    Example: curate tag desk shelf --add wood
    """
    if not add and not remove:
        raise UnshadeError("no tag was given: use --add TAG or --remove TAG")
    store = open_store(db)
    chosen = selection.named_scenes(store, scenes)
    store.tag(chosen, add or (), remove or ())
    report.print_table(
        (scene.name, ", ".join(scene.tags) or "no tags") for scene in map(store.reload, chosen)
    )


def note(
    scene: Annotated[str, typer.Argument(help="The name of the scene.")],
    text: Annotated[str, typer.Argument(help="The note.")],
    db: DbOption = DEFAULT_DB,
) -> None:
    """Set a scene's note; an empty one clears it.

    Example: curate note desk "window light crept in"
    """
    store = open_store(db)
    store.set_note(store.scene(scene), text)
    report.print_table([(scene, text or "no note")])


def split(
    scenes: OptionalScenes = None,
    to: Annotated[
        Side | None, typer.Option(help="Move the scenes, and their near-duplicates, to this side.")
    ] = None,
    db: DbOption = DEFAULT_DB,
) -> None:
    """Show which scenes are for training and which for validation, or move some.

    A scene gets its side when it is first accepted, and keeps it.

    Example: curate split desk --to validation
    """
    if to and not scenes:
        raise UnshadeError("--to needs the scenes to move: name them")
    store = open_store(db, read_only=not to)
    chosen = selection.named_scenes(store, scenes or [])
    if to:
        chosen = store.set_split(chosen, to.value)
    _print_split(chosen or store.matching(status="accepted"))


def _decide(store: "Store", names: list[str], frames: list[str] | None, decision: "Decision") -> None:
    scenes = selection.named_scenes(store, names)
    if frames:
        decisions.decide_frames(store, [scene.frame(name) for scene in scenes for name in frames], decision)
    else:
        decisions.decide_scenes(store, scenes, decision)
    _print_decided(store.scenes(scene.id for scene in scenes))


def _print_decided(scenes: "Sequence[Scene]") -> None:
    report.print_table((scene.name, scene.status, _frames_in_use(scene)) for scene in scenes)
    if not scenes:
        report.say("Nothing in review is misaligned.")


def _frames_in_use(scene: "Scene") -> str:
    accepted = sum(frame.status == "accepted" for frame in scene.frames)
    remarks = {
        f"{accepted} of {report.counted(len(scene.frames), 'frame')} accepted": True,
        "too few to train on": scene.too_few_frames,
        "virtual": scene.virtual,
    }
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def _print_split(scenes: "Sequence[Scene] | Sequence[Outline]") -> None:
    report.print_table(
        (scene.name, scene.split or "none until accepted", "virtual" * scene.virtual) for scene in scenes
    )
    sides = [scene.split for scene in scenes]
    report.say(
        f"{report.counted_scenes(scenes)}: "
        f"{sides.count('train'):,} train, {sides.count('validation'):,} validation"
    )
