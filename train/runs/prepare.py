"""Setting a run up: its folder, its record, its snapshot and the model that it starts from.

Everything that can be refused is checked before the folder is made, and every step can be repeated
after a kill.
"""

from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch

from train.config.options import Data, Options
from train.config.schedule import Plan, make_plan
from train.data import sources
from train.data.packs import pack, read_manifest, unpack
from train.data.snapshot import MANIFEST, RealScene, Snapshot, SyntheticScene
from train.engine.distributed import Cluster
from train.runs.folder import Record, RunFolder
from unshade.errors import UnshadeError
from unshade.image.resize import WORKING_SIDE
from unshade.models.card import ModelCard
from unshade.models.model import Model, load_model


class Source(NamedTuple):
    scenes: int
    """Real ones to train on."""
    freeze: Callable[[Path, int], Snapshot]
    """Writes a snapshot's files into a folder, with so many renders if it has to make its own."""


def open_run(
    options: Options, path: Path | None, resume: bool, cluster: Cluster
) -> tuple[RunFolder, Record, Source | None]:
    """A resumed run comes without a source, which may be gone once it is frozen."""
    folder = RunFolder(path) if path else None
    if resume and folder is None:
        raise UnshadeError("--resume needs the run's folder: add --out RUN")
    if resume and folder and folder.record.exists():
        record = folder.read_record()
        _require_same(options, record.options)
        if record.processes != cluster.size:
            raise UnshadeError(f"{path} was started on {record.processes} process(es): resume it on as many")
        return folder, record, None
    # With its options repeated, a run that was killed before it began can simply begin.
    if resume and options == Options():
        raise UnshadeError(f"{path} holds no run to resume: check the name")
    if folder and folder.is_used():
        cure = "add --resume to go on with it, or " if folder.record.exists() else ""
        raise UnshadeError(f"{path} is in use: {cure}choose another --out")
    source = find_source(options)
    plan = make_plan(options, source.scenes, cluster.device)
    _starting_network(options, plan)
    if not (options.synthetic or options.snapshot):
        sources.require_own_renders(plan.renders)
    folder, record = folder or RunFolder.numbered(), Record(options.resolved(), plan, cluster.size)
    folder.write_record(record)
    return folder, record, source


def fill_run(folder: RunFolder, record: Record, source: Source | None) -> Snapshot:
    options, plan = record.options, record.plan
    if not (folder.snapshot / MANIFEST).exists():
        (source or find_source(options)).freeze(folder.snapshot, plan.renders).save(folder.snapshot)
    snapshot = Snapshot.load(folder.snapshot)
    if not folder.start_model.exists():
        start = _starting_network(options, plan)
        replace(start, card=_card(start, snapshot, options, plan)).save(folder.start_model)
    return snapshot


def write_pack(options: Options, renders: int, path: Path) -> None:
    if path.exists():
        raise UnshadeError(f"{path} exists: remove it, or choose another name")
    source = find_source(options)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".packing-") as scratch:
        pack(source.freeze(Path(scratch), renders), path)


def find_source(options: Options) -> Source:
    if given := options.snapshot:
        if options.synthetic or options.size != WORKING_SIDE:
            raise UnshadeError(
                "a snapshot has its own synthetic set and size: leave --synthetic and --size out"
            )
        scenes = len(read_manifest(given).real_scenes(held_out=False))
        if not scenes and options.data != Data.synthetic:
            raise UnshadeError(f"{given} holds no real scene: add --data synthetic")
        return Source(scenes, lambda folder, _: unpack(given, folder))
    found = sources.given_synthetic(options.synthetic, options.encoding) if options.synthetic else None
    count, freeze_real = _real_source(options)

    def freeze_synthetic(folder: Path, renders: int) -> tuple[SyntheticScene, ...]:
        examples: list = found or sources.own_renders(renders)
        if isinstance(examples[0], Path):
            return sources.freeze_renders(examples, folder)
        return sources.freeze_examples(examples, folder, options.size)

    def freeze(folder: Path, renders: int) -> Snapshot:
        synthetic = freeze_synthetic(folder, renders)  # first, as it fails at once without a renderer
        return Snapshot(options.size, freeze_real(folder), synthetic)

    return Source(count, freeze)


def _real_source(options: Options) -> tuple[int, Callable[[Path], tuple[RealScene, ...]]]:
    if options.data == Data.synthetic and not options.db.exists():
        return 0, lambda _: ()
    from db import Store

    with Store.open(options.db, working_side=options.size) as store:
        scenes = store.accepted_scenes() if options.data == Data.synthetic else sources.require_scenes(store)

    def freeze(folder: Path) -> tuple[RealScene, ...]:
        with Store.open(options.db, working_side=options.size) as store:
            return sources.freeze_real(store, scenes, folder)

    return sum(scene.split != "validation" for scene in sources.real_if_any(scenes)), freeze


def _starting_network(options: Options, plan: Plan) -> Model:
    if not plan.pretrained:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(options.seed)
            return Model.untrained(ModelCard(plan.recipe.name), torch.device("cpu"))
    model = load_model(options.start, "cpu")
    if model.recipe != options.recipe:
        raise UnshadeError(f"--start {options.start} is of the {model.recipe} recipe: name a default one")
    if model.card.solver and options.solver is None:
        raise UnshadeError(
            f"--start {options.start} uses the solver: add --solver-settings, --solver or --no-solver"
        )
    return model


def _card(start: Model, snapshot: Snapshot, options: Options, plan: Plan) -> ModelCard:
    real = [] if options.data == Data.synthetic else snapshot.real_scenes(held_out=False)
    seen = {sha256 for scene in real for sha256 in scene.frames}
    seen |= {scene.identifier for scene in snapshot.synthetic if scene.identifier and not scene.held_out}
    return replace(
        start.card,
        working_side=snapshot.working_side,
        solver=plan.recipe.solver,
        trained_on=tuple(sorted(seen.union(start.trained_on))),
        virtual=any(scene.virtual for scene in real),
    )


def _require_same(asked: Options, recorded: Options) -> None:
    for field in fields(Options):
        given = getattr(asked, field.name) != field.default
        if given and getattr(asked.resolved(), field.name) != getattr(recorded, field.name):
            option = "--" + field.name.replace("_", "-")
            raise UnshadeError(f"the run was started with another {option}: leave it out, or start a new run")
