"""What a finished run says of itself: a verdict in words, and a page that needs no other file."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import jinja2
import numpy as np

from train.data.snapshot import Snapshot
from train.engine.validation import held_out_scenes
from train.runs.folder import Record, RunFolder, State
from unshade.decomposition import decompose
from unshade.image.colour import to_display
from unshade.image.sheet import sheet
from unshade.models.model import Model

_SCENES_SHOWN = 4
_CHART_WIDTH, _CHART_HEIGHT = 300, 120


@dataclass(frozen=True)
class Curve:
    title: str
    points: str
    """For an SVG polyline."""
    top: float


def verdict(record: Record, state: State) -> str:
    assert state.best, "a finished run has validated a trained model"
    start, best = state.validations[0].scores, state.best
    kept = f"Kept step {best.step:,}: {best.scores}."
    if best.stage < state.validations[-1].stage:
        kept += "\nThat is the model of stage 1: on real pairs, every later one collapsed."
    if not record.schedule.pretrained:
        beaten = best.scores.error < best.scores.flat_error
        return kept if beaten else f"{kept}\nIt does not yet beat a flat reflectance: train for longer."
    if best.scores.beats(start) and not state.collapsed(best):
        return f"{kept}\nIt beats the model it started from: {start}."
    return (
        f"{kept}\nIt did not beat the model it started from: {start}. "
        "Keep using that one, or add scenes and train for longer."
    )


def write_report(
    folder: RunFolder, record: Record, snapshot: Snapshot, state: State, load: Callable[[Path], Model]
) -> None:
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        name=folder.path.resolve().name,
        record=record,
        state=state,
        verdict=verdict(record, state).splitlines(),
        snapshot=snapshot,
        curves=_curves(state),
        boundary=_CHART_WIDTH * state.before_real().step / state.step,
        scenes=_before_and_after(folder, snapshot, load),
    )
    folder.report.write_text(page, encoding="utf-8")


def _curves(state: State) -> list[Curve]:
    series = {
        f"Training loss, {term}": [(step, means[term]) for step, means in state.losses if term in means]
        for term in dict.fromkeys(term for _, means in state.losses for term in means)
    }
    titles = {"error": "LMSE, held-out renders", "inconsistency": "Inconsistency", "contrast": "Contrast"}
    for name, title in titles.items():
        series[title] = [(v.step, y) for v in state.validations if (y := getattr(v.scores, name)) is not None]
    curves = []
    for title, points in series.items():
        if top := max((y for _, y in points), default=0):
            placed = (
                f"{_CHART_WIDTH * x / state.step:.1f},{_CHART_HEIGHT * (1 - y / top):.1f}" for x, y in points
            )
            curves.append(Curve(title, " ".join(placed), top))
    return curves


def _before_and_after(
    folder: RunFolder, snapshot: Snapshot, load: Callable[[Path], Model]
) -> list[tuple[str, list[str]]]:
    """For a few held-out scenes, two lightings through the model before stage 2, and after it."""
    models = [load(path) for path in (folder.first_stage_model, folder.model)]
    scenes = []
    for scene, frames, _ in islice(held_out_scenes(snapshot), _SCENES_SHOWN):
        pictures = [np.vstack([sheet(f, decompose(f, model=model)) for f in frames[:2]]) for model in models]
        jpegs = [cv2.imencode(".jpg", to_display(picture)[..., ::-1])[1].tobytes() for picture in pictures]
        label = f"{scene.name} (virtual)" if scene.virtual else scene.name
        scenes.append((label, [base64.b64encode(jpeg).decode() for jpeg in jpegs]))
    return scenes
