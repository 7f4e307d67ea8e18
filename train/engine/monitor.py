"""Watching a run: the progress bar, TensorBoard, validation, and keeping the best model."""

from contextlib import ExitStack
from typing import Self

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from torch.utils.tensorboard import SummaryWriter

from train.config.schedule import Schedule
from train.data.snapshot import Snapshot
from train.engine.validation import validate
from train.runs.folder import RunFolder, State, Validation
from unshade.cli.terminal import err, out
from unshade.models.model import Model

_VALIDATIONS = 8
_FEWEST_STEPS_BETWEEN, _MOST_STEPS_BETWEEN = 200, 10_000
_CURVE_POINTS = 400
_LINE_SECONDS = 60
_NOISE = 0.04
"""In the units of `Scores.cost`."""


class Monitor:
    """Each process has one, and only the one that is `shown` prints and writes."""

    def __init__(
        self, folder: RunFolder, schedule: Schedule, snapshot: Snapshot, state: State, *, shown: bool
    ) -> None:
        self.folder, self.schedule, self.snapshot, self.state, self.shown = (
            folder,
            schedule,
            snapshot,
            state,
            shown,
        )
        self._last_line = state.seconds - _LINE_SECONDS

    def __enter__(self) -> Self:
        self._opened = ExitStack()
        if self.shown:
            columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}")
            bar = Progress(*columns, console=out, transient=True, disable=not out.is_terminal)
            self._bar = self._opened.enter_context(bar)
            self._task = bar.add_task("starting", total=1)
            board = SummaryWriter(self.folder.tensorboard, purge_step=self.state.step + 1)
            self._board = self._opened.enter_context(board)
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def losses(self, means: dict[str, float], progress: float) -> None:
        if not self.shown:
            return
        state = self.state
        if not state.losses or state.step - state.losses[-1][0] >= state.step / _CURVE_POINTS:
            state.losses.append((state.step, means))
        for name, value in means.items():
            self._board.add_scalar(f"loss/{name}", value, state.step)
        losses = ", ".join(f"{name} loss {value:.4f}" for name, value in means.items())
        left = _duration(state.seconds * (1 - progress) / progress)
        line = f"stage {state.stage}, step {state.step:,}: {losses}; {left} left"
        self._bar.update(self._task, completed=progress, description=line)
        if self._bar.disable and state.seconds - self._last_line >= _LINE_SECONDS:
            self._last_line = state.seconds
            out.print(line)

    def validation_due(self, progress: float) -> bool:
        last = self.state.validations[-1]
        steps = self.state.step - last.step
        spaced = progress - last.progress >= 1 / _VALIDATIONS and progress < 0.95
        return steps >= _MOST_STEPS_BETWEEN or (steps >= _FEWEST_STEPS_BETWEEN and spaced)

    def validate(self, model: Model, progress: float) -> None:
        state = self.state
        if state.validations and state.validations[-1].step == state.step:
            return
        now = Validation(state.step, state.stage, progress, validate(model, self.snapshot))
        state.validations.append(now)
        out.print(f"step {state.step:,}, held out: {now.scores}")
        for name, value in vars(now.scores).items():
            if value is not None:
                self._board.add_scalar(f"held_out/{name}", value, state.step)
        if state.collapsed(now):
            err.print("warning: the reflectance of real scenes has lost over half its contrast")
        if now.stage and self._is_best(now):
            model.save(self.folder.model)
            state.best = now

    def _is_best(self, latest: Validation) -> bool:
        """The scores of a few scenes are noisy, so the latest model wins unless it is clearly worse."""
        collapsed, stage, cost = self._rank(latest)
        return (collapsed, stage, cost - _NOISE) <= min(
            self._rank(v) for v in self.state.validations if v.stage
        )

    def _rank(self, validation: Validation) -> tuple[bool, int, float]:
        """Lowest is best: not collapsed, then of the later stage, then by both scores."""
        state = self.state
        # Scores are weighed relative to a trained model's, since an untrained one's are arbitrary.
        yardstick = state.validations[0] if self.schedule.pretrained else state.before_real()
        return state.collapsed(validation), -validation.stage, validation.scores.cost(yardstick.scores)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
