"""Setting a run up: its folder, its record, its snapshot and the model that it starts from.

Everything that can be refused is checked before the folder is made, and every step can be repeated
after a kill.
"""

import shutil
from collections.abc import Callable, Collection
from dataclasses import fields, replace
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, cast

import torch

from train.config.options import Data, Options, RecipeName
from train.config.schedule import Schedule, make_schedule
from train.data import sources
from train.data.allowance import Allowance
from train.data.packs import pack, read_manifest, unpack
from train.data.snapshot import RealScene, Snapshot, SyntheticScene
from train.engine.distributed import Cluster
from train.models import DEFAULT_ARCHITECTURE, Trainable, load_trainable, trainable_class
from train.runs.folder import Record, RunFolder
from unshade.errors import UnshadeError
from unshade.image.resize import WORKING_SIDE
from unshade.models.card import ModelCard
from unshade.models.model import Model
from unshade.models.network import Network

_PREPARING_SHARE = 0.4
"""Of `--minutes`, for rendering and copying at most."""


class Source(NamedTuple):
    scenes: int
    """Real ones to train on."""
    freeze: Callable[[Path, Allowance], Snapshot]
    """Writes a snapshot's files into a folder."""


def open_run(
    options: Options, path: Path | None, resume: bool, cluster: Cluster, given: Collection[str] = ()
) -> tuple[RunFolder, Record, Source | None]:
    """A run that has begun comes without a source, which may be gone once it is frozen.

    `given` names the options that the user typed, for those that were typed at their default value.
    """
    folder = RunFolder(path) if path else None
    if resume and folder is None:
        raise UnshadeError("--resume needs the run's folder: add --out RUN")
    if resume and folder and folder.record.exists():
        record = folder.read_record()
        _require_same(options, record.options, given)
        if folder.has_begun():
            folder.require_resumable()
            if record.processes != cluster.size:
                raise UnshadeError(
                    f"{path} was started on {record.processes} process(es): resume it on as many"
                )
            return folder, record, None
        options = record.options
    # With its options repeated, a run that was killed before it wrote its record can simply begin.
    elif resume and options == Options():
        raise UnshadeError(f"{path} holds no run to resume: check the name")
    elif folder and folder.is_used():
        cure = "add --resume to go on with it, or " if folder.record.exists() else ""
        raise UnshadeError(f"{path} already holds files: {cure}choose another --out")
    network = cast(Trainable, _starting_model(options).network)
    source = find_source(options)
    recipe = (network.fine_tuning_recipe if options.pretrained else None) or network.default_recipe
    schedule = make_schedule(options, recipe, source.scenes)
    if not (options.synthetic or options.snapshot):
        sources.require_own_renders(schedule.renders)
    folder, record = folder or RunFolder.numbered(), Record(options.resolved(), schedule, cluster.size)
    folder.write_record(record)
    return folder, record, source


def fill_run(folder: RunFolder, record: Record, source: Source | None, began: float) -> Snapshot:
    """Write the snapshot and the starting model, unless the run has begun."""
    options, schedule = record.options, record.schedule
    if source:
        shutil.rmtree(folder.snapshot, ignore_errors=True)  # left by a kill
        deadline = began + _PREPARING_SHARE * (schedule.seconds or inf)
        try:
            allowance = Allowance(schedule.renders, schedule.length, deadline)
            source.freeze(folder.snapshot, allowance).save(folder.snapshot)
        except BaseException:
            shutil.rmtree(folder.snapshot, ignore_errors=True)  # half a snapshot may be what filled the disk
            raise
        start = _starting_model(options)
        card = _card(start, Snapshot.load(folder.snapshot), options, schedule)
        replace(start, card=card).save(folder.start_model)
    return Snapshot.load(folder.snapshot)


def write_pack(options: Options, renders: int, path: Path) -> None:
    if path.exists():
        raise UnshadeError(f"{path} exists: remove it, or choose another name")
    source = find_source(options)
    if not options.synthetic:
        sources.require_own_renders(renders)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".packing-") as scratch:
        pack(source.freeze(Path(scratch), Allowance(renders)), path)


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

    def freeze_synthetic(folder: Path, allowance: Allowance) -> tuple[SyntheticScene, ...]:
        examples: list = found or sources.own_renders(allowance)
        if isinstance(examples[0], Path):
            return sources.freeze_renders(examples, folder, allowance)
        return sources.freeze_examples(examples, folder, options.size, allowance)

    def freeze(folder: Path, allowance: Allowance) -> Snapshot:
        real = freeze_real(folder, allowance.share_of_time(0.7))  # first, as they are what the run is for
        return Snapshot(options.size, real, freeze_synthetic(folder, allowance))

    return Source(count, freeze)


def _real_source(options: Options) -> tuple[int, Callable[[Path, Allowance], tuple[RealScene, ...]]]:
    if options.data == Data.synthetic and not options.db.exists():
        return 0, lambda *_: ()
    from db import Store

    with Store.open(options.db, working_side=options.size) as store:
        scenes = store.accepted_scenes() if options.data == Data.synthetic else sources.require_scenes(store)

    def freeze(folder: Path, allowance: Allowance) -> tuple[RealScene, ...]:
        with Store.open(options.db, working_side=options.size) as store:
            return sources.freeze_real(store, scenes, folder, allowance)

    return sum(scene.split != "validation" for scene in sources.real_if_any(scenes)), freeze


def _starting_model(options: Options) -> Model:
    paper = options.recipe == RecipeName.paper
    settings = (options.config or {}).get("network", {})
    if not isinstance(settings, dict):
        raise UnshadeError(
            "`network` in the --config file must be a table of settings: to choose the network, use --network"
        )
    if options.start and (paper or options.from_scratch):
        raise UnshadeError("--from-scratch and --recipe paper start from random weights: leave --start out")
    if paper and options.network:
        raise UnshadeError("--recipe paper trains the paper's network: leave it out, or leave --network out")
    if not options.pretrained:
        architecture = options.network or ("paper" if paper else DEFAULT_ARCHITECTURE)
        kind = trainable_class(architecture)
        return _untrained(ModelCard(kind.default_recipe.name, architecture, settings), kind, options.seed)
    model = load_trainable(options.start, torch.device("cpu"), options.network)
    if model.recipe != options.recipe:
        raise UnshadeError(
            f"--start {options.start} was trained with the {model.recipe} recipe, which starts from scratch: "
            "name a run of the default recipe"
        )
    if model.card.solver and options.solver is None:
        raise UnshadeError(
            f"--start {options.start} was trained with the bilateral solver: "
            "say whether this run uses it, with --solver-settings, --solver or --no-solver"
        )
    return _resized(model, settings, options.seed) if settings else model


def _resized(model: Model, settings: dict[str, Any], seed: int) -> Model:
    """The trained model with other settings, as long as they leave a place for each of its weights."""
    card = replace(model.card, settings=model.card.settings | settings)
    resized = _untrained(card, type(model.network), seed)
    weights, places = model.network.state_dict(), resized.network.state_dict()
    if any(name not in places or places[name].shape != value.shape for name, value in weights.items()):
        raise UnshadeError(
            "the trained model's weights do not fit the [network] table of --config: "
            "add --from-scratch, or take the table out"
        )
    resized.network.load_state_dict(places | weights)
    return resized


def _untrained(card: ModelCard, kind: type[Network], seed: int) -> Model:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return Model.untrained(card, torch.device("cpu"), kind)


def _card(start: Model, snapshot: Snapshot, options: Options, schedule: Schedule) -> ModelCard:
    real = [] if options.data == Data.synthetic else snapshot.real_scenes(held_out=False)
    seen = {sha256 for scene in real for sha256 in scene.frames}
    seen |= {scene.identifier for scene in snapshot.synthetic if scene.identifier and not scene.held_out}
    return replace(
        start.card,
        working_side=snapshot.working_side,
        solver=schedule.recipe.solver,
        trained_on=tuple(sorted(seen.union(start.trained_on))),
        virtual=any(scene.virtual for scene in real),
    )


def _require_same(asked: Options, recorded: Options, given: Collection[str]) -> None:
    if recorded.network and ":" in recorded.network and not asked.network:
        raise UnshadeError(
            f"the run trains the network {recorded.network!r}, which is not part of unshade: "
            "if you trust that code, name it with --network"
        )
    for field in fields(Options):
        typed = field.name in given or getattr(asked, field.name) != field.default
        if typed and getattr(asked.resolved(), field.name) != getattr(recorded, field.name):
            option = "--" + field.name.replace("_", "-")
            raise UnshadeError(f"the run was started with another {option}: leave it out, or start a new run")
