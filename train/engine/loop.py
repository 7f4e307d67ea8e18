"""The one training loop: both stages, both recipes, any device, any number of processes."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from train.data.batches import Batches, Stage
from train.data.snapshot import Snapshot
from train.engine.distributed import Cluster
from train.engine.learner import Learner
from train.engine.monitor import Monitor
from train.engine.validation import SCORING, validate
from train.models import Terms, load_trainable
from train.runs.folder import Record, RunFolder, State
from unshade.errors import UnshadeError
from unshade.models.model import Model

CHECKPOINT_SECONDS = 20
_ROUND = 10
"""Steps between looks at the loss, each of which waits for the device."""


class Training:
    def __init__(self, folder: RunFolder, record: Record, cluster: Cluster) -> None:
        """Ready to go on from the folder's checkpoint, or else from its starting model."""
        self.folder, self.schedule, self.cluster = folder, record.schedule, cluster
        self.options = record.options
        self.snapshot = Snapshot.load(folder.snapshot)
        self.learner = Learner(self.load(folder.start_model), self.schedule.recipe, cluster)
        self.state = State(scoring=SCORING)
        if folder.checkpoint.exists():
            self.state, tensors = folder.read_checkpoint()
            self.learner.restore(tensors)
            if cluster.leads:
                folder.restore_best(tensors)
                if self.state.scoring != SCORING:
                    self._score_again()
        self._unread: list[Terms] = []

    def load(self, path: Path) -> Model:
        """One of this run's models."""
        return load_trainable(path, self.cluster.device, self.options.network)

    def _score_again(self) -> None:
        """Scores on other pictures would not compare with those to come. Only saved models keep theirs."""
        state, folder = self.state, self.folder
        files = {state.validations[0]: folder.start_model}
        if state.stage > 1:
            files[state.before_real()] = folder.first_stage_model
        if state.best:
            files[state.best] = folder.model
        again = {
            old: replace(old, scores=validate(self.load(file), self.snapshot)) for old, file in files.items()
        }
        state.validations = sorted(again.values(), key=lambda validation: validation.step)
        state.best, state.scoring = state.best and again[state.best], SCORING

    def run(self, began: float, report_seconds: Callable[[], float]) -> None:
        """Train to the end. A time budget counts from `began`, and leaves `report_seconds()` over."""
        state, first_share = self.state, self.schedule.recipe.first_share
        self._began, self._saved = time.monotonic() - state.seconds, state.seconds
        with Monitor(
            self.folder, self.schedule, self.snapshot, state, shown=self.cluster.leads
        ) as self.monitor:
            if state.stage == 0:
                self._begin(began, report_seconds)
            for stage, end in ((1, first_share), (2, 1.0)):
                if state.stage == stage:
                    self._run_stage(end)
                    self._end_stage()

    def _begin(self, began: float, report_seconds: Callable[[], float]) -> None:
        """Score the starting model, which also shows how long the last validation will take."""
        state, asked = self.state, time.monotonic()
        self._validate()
        validating = time.monotonic() - asked
        if self.schedule.seconds:
            state.closing = self.cluster.from_leader(lambda: validating + report_seconds())
        state.preparing = self.cluster.from_leader(lambda: time.monotonic() - began)
        self._began = time.monotonic()
        self._end_stage()

    def _run_stage(self, end: float) -> None:
        state, recipe = self.state, self.schedule.recipe
        if recipe.first_share == (0 if state.stage == 1 else 1):
            return
        start = self.folder.start_model if state.stage == 1 else self.folder.first_stage_model
        stage = Stage(state.stage, self.snapshot, recipe, self.folder.prepared, partial(self.load, start))
        self.cluster.from_leader(lambda: self.learner.network.prepare_stage(stage))
        batches = Batches(self.learner.network.batches(stage), self.options.seed, self.cluster.rank)
        workers = self.cluster.loader_workers(batches.size_of(state.step))
        stream = batches.stream(state.step, workers, self.cluster.device.type == "cuda")
        while True:
            self._step(stream)
            last_for_stage_2 = end < 1 and state.step + 1 == self.schedule.steps
            if self._progress() >= end or last_for_stage_2:
                return
            if state.step % _ROUND == 0:
                self._read_losses()
                if self.cluster.from_leader(lambda: self.monitor.validation_due(self._progress())):
                    self._validate()
                if state.seconds - self._saved > CHECKPOINT_SECONDS:
                    self._checkpoint()

    def _step(self, stream: Iterator[Any]) -> None:
        state, asked = self.state, time.monotonic()
        batch = next(stream)
        state.waiting += time.monotonic() - asked
        seed = np.random.SeedSequence([self.options.seed, self.cluster.rank, state.step]).generate_state(1)
        torch.manual_seed(seed.item())  # so that a network's dropout is the same after a resume
        self._unread.append(self.learner.step(batch, self.schedule.learning_rate(self._progress())))
        state.step += 1
        self.learner.update_average(state.step)
        state.seconds = time.monotonic() - self._began
        if self.schedule.seconds:  # one clock for all, so that every process stops at the same step
            state.seconds = self.cluster.from_leader(lambda: state.seconds)

    def _progress(self) -> float:
        return self.schedule.progress(
            self.state.step, self.state.seconds, self.state.preparing + self.state.closing
        )

    def _read_losses(self) -> None:
        if not self._unread:
            return
        means = {
            name: torch.stack([terms[name] for terms in self._unread if name in terms]).mean()
            for name in dict.fromkeys(name for terms in self._unread for name in terms)
        }
        total = self.cluster.mean(torch.stack(list(means.values())).sum())
        if not (total.isfinite() and self.learner.is_finite()):
            raise UnshadeError(
                f"the loss stopped being finite by step {self.state.step}: the last good checkpoint is kept "
                f"in {self.folder.path}; check the data, or start a run with another --seed"
            )
        self.monitor.losses({name: mean.item() for name, mean in means.items()}, self._progress())
        self._unread.clear()

    def _validate(self) -> None:
        self._read_losses()
        self.cluster.follow_leader(self.learner.model.network.buffers())
        self.cluster.from_leader(lambda: self.monitor.validate(self.learner.result(), self._progress()))

    def _end_stage(self) -> None:
        self._validate()
        if self.cluster.leads and self.state.stage == 1:
            self.learner.result().save(self.folder.first_stage_model)
        self.state.stage += 1
        self._checkpoint()

    def _checkpoint(self) -> None:
        self._saved = self.state.seconds
        if self.cluster.leads:
            self.folder.write_checkpoint(self.state, self.learner.tensors())
