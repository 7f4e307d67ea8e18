"""Run every contender on every case of a protocol."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from train.evaluate.contenders import FLAT, Contender
from train.evaluate.pictures import pictures_of
from train.evaluate.protocol import Protocol, Unscorable
from train.evaluate.scores import score_of
from train.pages import Picture
from unshade.cli.terminal import progress_bar
from unshade.errors import UnshadeError

WORST_SHOWN = 4


@dataclass
class Row:
    name: str
    sees_all_lights: bool = False
    cases: dict[str, dict[str, float]] = field(default_factory=dict)
    trained_on: list[str] = field(default_factory=list)
    """The scored cases that the model was trained on."""
    worst: list[tuple[float, str, list[Picture]]] = field(default_factory=list)

    def summary(self, with_medians: bool) -> dict[str, float]:
        """A score that is undefined for one case is undefined for all."""
        scores = list(self.cases.values())
        summary = {}
        for column in scores[0]:
            values = [score[column] for score in scores]
            summary[column] = float(np.mean(values))
            if with_medians:
                summary[f"{column}, median"] = float(np.median(values))
        return summary


@dataclass(frozen=True)
class Report:
    protocol: Protocol
    rows: list[Row]
    notes: list[str]

    def ranking(self) -> list[Row]:
        """The rows that work from one photograph, best first."""
        rows = [row for row in self.rows if not row.sees_all_lights]
        return sorted(rows, key=lambda row: np.nan_to_num(self._ranked_scores(row).mean(), nan=math.inf))

    def verdict(self) -> str:
        """Which row is best, and whether its lead is more than the choice of cases could give it."""
        best, second = self.ranking()[:2]
        column, leads = self.protocol.ranked_by, self._ranked_scores(second) - self._ranked_scores(best)
        said = f"Of the methods that see one photograph, {best.name} scores best on {column}."
        if len(leads) < 2 or not np.isfinite(leads).all():
            return said
        margin, figure = 2 * leads.std(ddof=1) / math.sqrt(len(leads)), score_of(column).figure
        return (
            f"{said} It leads {second.name} by {figure(leads.mean())}. "
            f"On these {len(leads)} cases a lead needs {figure(margin)} (two standard errors) "
            f"to count, so this one {'is clear' if leads.mean() > margin else 'may be chance'}."
        )

    def _ranked_scores(self, row: Row) -> np.ndarray:
        return np.array([scores[self.protocol.ranked_by] for scores in row.cases.values()])


def evaluate(protocol: Protocol, contenders: Sequence[Contender], *, pictures: bool = False) -> Report:
    """The flat baselines come first. With `pictures`, each other row keeps those of its worst cases."""
    contenders = [*FLAT, *contenders]
    rows, notes = (
        [Row(contender.name, contender.sees_all_lights) for contender in contenders],
        list(protocol.notes),
    )
    with progress_bar() as bar:
        for case in bar.track(protocol.cases, description="scoring"):
            try:
                trial, identifiers = case.read(), case.identifiers()
            except Unscorable as reason:
                notes.append(f"{case.name} is left out: {reason}.")
                continue
            for contender, row in zip(contenders, rows, strict=True):
                try:
                    answers = contender.answer(case, trial)
                    row.cases[case.name] = trial.score(answers)
                except UnshadeError as error:
                    raise UnshadeError(f"{case.name}: {error}") from None
                if identifiers & contender.trained_on:
                    row.trained_on.append(case.name)
                badness = np.nan_to_num(row.cases[case.name][protocol.ranked_by], nan=math.inf)
                if pictures and not contender.baseline and _among_worst(row, badness):
                    row.worst.append((badness, case.name, pictures_of(trial, answers)))
                    row.worst = sorted(row.worst, key=lambda entry: -entry[0])[:WORST_SHOWN]
    if not rows[0].cases:
        raise UnshadeError(f"nothing can be scored, since {notes[-1]} Choose other data.")
    return Report(protocol, rows, notes + [note for contender in contenders for note in contender.notes()])


def _among_worst(row: Row, badness: float) -> bool:
    return len(row.worst) < WORST_SHOWN or badness > row.worst[-1][0]
