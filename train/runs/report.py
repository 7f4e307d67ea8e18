"""What a finished run says of itself: a verdict in words, and a page that needs no other file."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from train.data.snapshot import Snapshot
from train.engine.validation import LEAST_GAIN, held_out_scenes
from train.evaluate.scores import score_of
from train.pages import Picture, write_page
from train.runs.folder import Record, RunFolder, State
from unshade.decomposition import decompose
from unshade.models.model import Model
from unshade.sets.decomposition import decompose_set

_SCENES_SHOWN, _FRAMES_SHOWN = 4, 2
_MOST_LIGHTS = 16
_CHART_WIDTH, _CHART_HEIGHT = 300, 120
_FEWEST_POINTS = 3
_FEWEST_USEFUL_STEPS = 100


@dataclass(frozen=True)
class Curve:
    title: str
    points: str
    """For an SVG polyline."""
    bottom: float
    top: float


def verdict(record: Record, state: State) -> str:
    assert state.best, "a finished run has validated a trained model"
    start, best = state.validations[0].scores, state.best
    lines = [f"Saved the model of step {best.step:,}: {best.scores}."]
    if best.stage < state.validations[-1].stage:
        lines.append(
            "That is the model of stage 1, because every later one flattened the reflectance of real scenes."
        )
    if not record.schedule.pretrained:
        if best.scores.error >= best.scores.flat_error:
            lines.append("It does not yet beat a flat reflectance: train for longer.")
    elif _beats_start(state):
        lines.append(f"It beats the model it started from: {start}.")
    else:
        lines.append(
            f"It did not beat the model it started from: {start}. "
            "Keep using that one, or add scenes and train for longer."
        )
    if state.step < _FEWEST_USEFUL_STEPS:
        lines.append(
            f"This run barely trained: {state.step} steps show that training works, but it takes "
            "hundreds to change a model. Raise --steps or --minutes."
        )
    return "\n".join(lines)


def write_report(
    folder: RunFolder, record: Record, snapshot: Snapshot, state: State, load: Callable[[Path], Model]
) -> None:
    pretrained, has_scenes = record.schedule.pretrained, state.validations[0].scores.inconsistency is not None
    # What an untrained network makes of a scene is not worth looking at.
    before, moment = (folder.start_model, "training") if pretrained else (folder.first_stage_model, "stage 2")
    models = {f"before {moment}": load(before), f"after {moment}": load(folder.model)}
    scores = ["LMSE", "inconsistency", "contrast"] if has_scenes else ["LMSE"]
    needed = "the falls in LMSE and inconsistency must add up to" if has_scenes else "LMSE must fall by"
    margin = f"To beat the starting model, {needed} at least {100 * LEAST_GAIN:g} %."
    first_stage = state.before_real().step
    write_page(
        folder.report,
        "run.html",
        heading=f"Run {folder.path.resolve().name}",
        record=record,
        state=state,
        verdict=verdict(record, state).splitlines(),
        virtual=any(scene.virtual for scene in snapshot.real),
        best=state.best if _beats_start(state) or not pretrained else state.validations[0],
        scores={name: score_of(name).meaning for name in scores},
        score_of=score_of,
        margin=margin if pretrained else "",
        curves=_curves(state),
        boundary=_CHART_WIDTH * first_stage / state.step if first_stage < state.step else 0,
        scenes=[
            (f"{scene.name} (virtual)" if scene.virtual else scene.name, _pictures(frames, valid, models))
            for scene, frames, valid in islice(held_out_scenes(snapshot, _MOST_LIGHTS), _SCENES_SHOWN)
        ],
    )


def report_seconds(snapshot: Snapshot, model: Model) -> float:
    """About how long `write_report` will take, from a trial on one scene."""
    began = time.monotonic()
    for _, frames, valid in islice(held_out_scenes(snapshot, _MOST_LIGHTS), 1):
        _pictures(frames, valid, {"before": model, "after": model})
    return (time.monotonic() - began) * min(len(snapshot.real_scenes(held_out=True)), _SCENES_SHOWN)


def _beats_start(state: State) -> bool:
    assert state.best
    return state.best.scores.beats(state.validations[0].scores) and not state.collapsed(state.best)


def _pictures(frames: list[np.ndarray], valid: np.ndarray, models: dict[str, Model]) -> list[list[Picture]]:
    """A row for each of two lightings: the photograph, each model's reflectance of it, and the scene's."""
    rows, own = [], decompose_set(frames, valid, model=[*models.values()][-1])[0].reflectance
    for frame, mask in zip(frames[:_FRAMES_SHOWN], valid, strict=False):
        shown = {"photograph": frame}
        for moment, model in models.items():
            shown[f"reflectance {moment}"] = decompose(frame, model=model, mask=mask).reflectance
        row = [Picture.of(caption, layer, mask) for caption, layer in shown.items()]
        rows.append(
            [
                *row,
                Picture.of(f"reflectance from all {len(frames)} lights", own, np.logical_or.reduce(valid)),
            ]
        )
    return rows


def _curves(state: State) -> list[Curve]:
    series: dict[str, list[tuple[int, float]]] = {}
    for name, title in {"error": "LMSE", "inconsistency": "inconsistency", "contrast": "contrast"}.items():
        series[f"Held-out {title} ({score_of(title).direction})"] = [
            (each.step, y) for each in state.validations if (y := getattr(each.scores, name)) is not None
        ]
    for step, means in state.losses:
        for term, mean in means.items():
            series.setdefault(f"Training loss: {term} (lower is better)", []).append((step, mean))
    curves = []
    for title, points in series.items():
        values = [0, *(y for _, y in points)]
        bottom, top = min(values), max(values)
        if len(points) >= _FEWEST_POINTS and top > bottom:
            placed = (
                f"{_CHART_WIDTH * x / state.step:.1f},{_CHART_HEIGHT * (top - y) / (top - bottom):.1f}"
                for x, y in points
            )
            curves.append(Curve(title, " ".join(placed), bottom, top))
    return curves
