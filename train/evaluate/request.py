"""From what a user asks for to a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from train.evaluate.choosing import folder_protocol, thinned
from train.evaluate.contenders import Contender, NetworkOptions, method_contender, model_contender
from train.evaluate.protocol import Protocol
from train.evaluate.results import results_contender
from train.evaluate.scoring import Report, evaluate
from train.runs.folder import RunFolder
from unshade.cli.options import is_tappen_run
from unshade.cli.terminal import DEFAULT_DB
from unshade.errors import UnshadeError
from unshade.models.model import MODEL_FILE, model_file, read_card

DEFAULT_METHODS = ("net", "tappen", "retinex")


@dataclass(frozen=True)
class Request:
    """The options of `train evaluate`."""

    data: Path | None = None
    db: Path = DEFAULT_DB
    methods: Sequence[str] = ()
    models: Sequence[Path] = ()
    networks: Sequence[str] = ()
    results: Sequence[Path] = ()
    split: str | None = None
    ids: Path | None = None
    limit: int | None = None
    encoded: bool = False
    solver: bool | None = None
    encoding: str | None = None
    device: str | None = None

    def run(self, *, pictures: bool = False) -> Report:
        protocol = thinned(self._protocol(), self.limit)
        return evaluate(protocol, self._contenders(protocol), pictures=pictures)

    def _protocol(self) -> Protocol:
        if self.data:
            if (self.data / MODEL_FILE).exists() or is_tappen_run(self.data):
                raise UnshadeError(f"{self.data} is a run, not a data set: give it as --model {self.data}")
            if self.db != DEFAULT_DB:
                raise UnshadeError(
                    "a data set and a store cannot be scored together: give either a folder or --db"
                )
            return folder_protocol(
                self.data, split=self.split, ids=self.ids, encoded=self.encoded, encoding=self.encoding
            )
        if self.ids or self.encoded:
            raise UnshadeError("--ids and --encoded are for a data set: name its folder, or leave them out")
        from db import Store
        from train.evaluate.scenes import store_protocol

        return store_protocol(Store.open(self.db, read_only=True), self.split or "test")

    def _contenders(self, protocol: Protocol) -> list[Contender]:
        options = NetworkOptions(self.solver, self.device, self.networks)
        methods = self.methods if self.methods or self.models or self.results else DEFAULT_METHODS
        contenders = [
            *(method_contender(str(method), protocol, options) for method in dict.fromkeys(methods)),
            *(model_contender(model, options) for model in dict.fromkeys(self.models)),
            *(results_contender(folder, protocol, self.encoding) for folder in dict.fromkeys(self.results)),
        ]
        if not any(contender.is_network for contender in contenders):
            given = {
                "--solver or --no-solver": self.solver is not None,
                "--device": self.device,
                "--network": self.networks,
            }
            for option in filter(given.get, given):
                raise UnshadeError(f"{option} is for a network, and none is scored: leave it out")
        # A run's scores mean little without those of the model that it had to beat.
        named = {model_file(path).resolve() for path in self.models if not is_tappen_run(path)}
        for start in dict.fromkeys(map(_starting_model, sorted(named))):
            if start is None and "net" not in methods:
                contenders.append(method_contender("net", protocol, options))
            elif start and model_file(start).resolve() not in named:
                contenders.append(model_contender(start, options))
        return contenders


def _starting_model(model: Path) -> Path | None:
    """The `--start` of the model's run, or else the run's copy of it. None stands for the shipped model."""
    run = RunFolder(model.parent)
    if not run.record.exists():
        return None
    record = run.read_record()
    start = record.options.start
    if start and (start.is_file() or (start / MODEL_FILE).exists()):
        return start
    if record.schedule.pretrained and run.start_model.exists():
        own, shipped = (read_card(path, own_network=True).architecture for path in (run.start_model, None))
        # An earlier release shipped another model.
        return run.start_model if start or own != shipped else None
    return None
