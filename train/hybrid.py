"""`train hybrid`, from its options to the model, the report and a verdict."""

import time
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from train.config.options import Options
from train.data.snapshot import Snapshot
from train.engine.allocator import keep_freed_memory
from train.engine.distributed import Cluster, join_cluster
from train.engine.loop import Training
from train.runs.folder import Record, RunFolder
from train.runs.prepare import fill_run, open_run
from train.runs.report import report_seconds, verdict, write_report
from unshade.cli.terminal import err, out
from unshade.errors import UnshadeError
from unshade.models.model import read_card


def train_hybrid(
    options: Options,
    path: Path | None = None,
    *,
    resume: bool = False,
    device: str | None = None,
    given: Collection[str] = (),
    began: float | None = None,
) -> Training:
    """Train into the folder `path`, by default the next free one in runs/.

    `given` names the options that the user typed, which a resumed run must have been started with.
    A time budget counts from `began`, by `time.monotonic`, or else from now.
    """
    start = began or time.monotonic()
    with join_cluster(device) as cluster, ExitStack() as held:
        folder, record = cluster.from_leader(
            lambda: _set_up(options, path, resume, given, start, cluster, held)
        )
        keep_freed_memory()
        training = Training(folder, record, cluster)
        training.run(start, lambda: report_seconds(training.snapshot, training.load(folder.start_model)))
        if cluster.leads:
            write_report(folder, record, training.snapshot, training.state, training.load)
            said = verdict(record, training.state)
            out.print(f"{said}\nModel: {folder.path}\nReport: {folder.report}")
            _note_in_store(folder, record, {"verdict": said})
    return training


def _set_up(
    options: Options,
    path: Path | None,
    resume: bool,
    given: Collection[str],
    began: float,
    cluster: Cluster,
    held: ExitStack,
) -> tuple[RunFolder, Record]:
    folder, record, source = open_run(options, path, resume, cluster, given)
    try:
        # The loader's workers outlive a killed run by a few seconds, and share its lock.
        held.enter_context(FileLock(folder.path / ".lock", timeout=10))
    except Timeout as error:
        raise UnshadeError(f"another process is training {folder.path}: stop it first") from error
    start = record.options.start or ("the shipped model" if record.schedule.pretrained else "scratch")
    where = f"{cluster.size} x {cluster.device.type}" if cluster.size > 1 else cluster.device
    out.print(f"Training {folder.path} on {where} from {start}: {record.schedule.describe()}.")
    snapshot = fill_run(folder, record, source, began)
    out.print(_contents(snapshot))
    known = set(read_card(folder.start_model, own_network=True).trained_on)
    if seen := [scene.name for scene in snapshot.real_scenes(held_out=True) if known & set(scene.frames)]:
        err.print(
            f"warning: the starting model was already trained on {', '.join(seen)}, so "
            "the held-out scores will look better than they should"
        )
    _note_in_store(folder, record, {"recipe": record.schedule.recipe.name})
    return folder, record


def _contents(snapshot: Snapshot) -> str:
    kind = "virtual (simulated)" if any(scene.virtual for scene in snapshot.real) else "real"
    trained, held_out = (len(snapshot.real_scenes(held_out=side)) for side in (False, True))
    renders, checks = (len(snapshot.synthetic_files(held_out=side)) for side in (False, True))
    said = (
        f"It trains on {trained} {kind} and {renders} synthetic scene(s), "
        f"and holds out {held_out} {kind} and {checks} synthetic to score the model."
    )
    return said if held_out else f"{said} No {kind} scene is held out, so inconsistency cannot be measured."


def _note_in_store(folder: RunFolder, record: Record, details: dict[str, str]) -> None:
    if record.options.snapshot is None and record.options.db.exists():
        from db import Store

        with Store.open(record.options.db) as store:
            store.record_run(folder.path, details)
