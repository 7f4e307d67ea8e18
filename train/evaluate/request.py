"""From what a user asks for to a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from train.evaluate.choosing import folder_protocol, thinned
from train.evaluate.contenders import Contender, method_contender, model_contender
from train.evaluate.protocol import Protocol
from train.evaluate.results import results_contender
from train.evaluate.scoring import Report, evaluate
from unshade.cli.options import is_tappen_run
from unshade.cli.terminal import DEFAULT_DB
from unshade.errors import UnshadeError
from unshade.models.model import MODEL_FILE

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

    def run(self, *, pictures: bool = False) -> Report:
        protocol = thinned(self._protocol(), self.limit)
        return evaluate(protocol, self._contenders(protocol), pictures=pictures)

    def _protocol(self) -> Protocol:
        if self.data:
            if (self.data / MODEL_FILE).exists() or is_tappen_run(self.data):
                raise UnshadeError(f"{self.data} is a run, not a data set: give it as --model {self.data}")
            if self.db != DEFAULT_DB:
                raise UnshadeError("one table scores one set: give either a data set's folder or --db")
            return folder_protocol(
                self.data, split=self.split, ids=self.ids, encoded=self.encoded, encoding=self.encoding
            )
        if self.ids or self.encoded:
            raise UnshadeError("--ids and --encoded are for a data set: name its folder, or leave them out")
        from db import Store
        from train.evaluate.scenes import store_protocol

        return store_protocol(Store.open(self.db, read_only=True), self.split or "test")

    def _contenders(self, protocol: Protocol) -> list[Contender]:
        methods = self.methods if self.methods or self.models or self.results else DEFAULT_METHODS
        contenders = [
            *(method_contender(str(method), protocol, self.solver) for method in dict.fromkeys(methods)),
            *(model_contender(model, self.solver, self.networks) for model in dict.fromkeys(self.models)),
            *(results_contender(folder, protocol, self.encoding) for folder in dict.fromkeys(self.results)),
        ]
        if self.solver is not None and not any(contender.is_network for contender in contenders):
            raise UnshadeError("--solver and --no-solver are for a network, and none is scored: leave it out")
        return contenders
