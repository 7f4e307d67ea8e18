"""The protocol for a store's scenes, where only agreement between the lights can be measured."""

from functools import partial

import numpy as np

from db import Scene, Store, exported_names
from train.data.sources import real_if_any
from train.evaluate.protocol import Case, Protocol, Trial, Unscorable
from unshade.errors import UnshadeError
from unshade.image.resize import shrink, shrink_mask
from unshade.layers import Layers
from unshade.metrics import LIT_FRACTION, consistency, lit_everywhere, mpre

LONG_SIDE = 640
_SPLITS = {"test": "held-out", "train": "training", "all": "accepted"}
_WHY_MISSING = (
    "An export lacks that name if the frame was accepted or changed its split afterwards, or if an earlier "
    "release numbered it. In that case, run `curate export` again, and run the tool on the new export."
)


def store_protocol(store: Store, split: str) -> Protocol:
    accepted = store.accepted_scenes()
    scenes = [s for s in accepted if split in ("all", "train" if s.split == "train" else "test")]
    if not scenes:
        raise UnshadeError(
            f"{store.path.name} has no {_SPLITS[split]} scene to score: accept more in `curate review`, "
            "or try --split all"
        )
    notes = []
    scored = real_if_any(scenes)
    if virtual := len(scenes) - len(scored):
        notes.append(f"{virtual} virtual scene(s) are left out, since there are real ones to score.")
    elif scored[0].virtual:
        notes.append("Every scene is virtual: these figures say nothing of real photographs.")
    rules = [
        "Input: each accepted frame, registered and masked, linear, "
        f"at a long side of at most {LONG_SIDE} px.",
        "MPRE: frame i is rebuilt from its own shading and the reflectance of frame j. "
        "The si-MSE of that is averaged over all i and j.",
        "Spread is each pixel's standard deviation across the frames, averaged over the picture. Contrast is "
        "the standard deviation of the frames' mean. Inconsistency is spread divided by contrast.",
        "Those three are taken on log grey reflectance, after subtracting each frame's mean, where every "
        f"frame reaches {LIT_FRACTION:.0%} of its 99th percentile. Each score is averaged over the scenes.",
        "A flat reflectance is perfect on MPRE and spread: read them with contrast, "
        "and with a score on true layers.",
    ]
    names = exported_names(store.scenes())
    cases = [_case(store, scene, [names[frame.id] for frame in scene.frames]) for scene in scored]
    title = f"The {_SPLITS[split]} scenes of {store.path.name}"
    return Protocol(
        title, rules, "inconsistency", cases, has_lights=True, notes=notes, why_missing=_WHY_MISSING
    )


def read_scene(
    store: Store, scene: Scene, long_side: int | None = None
) -> tuple[list[np.ndarray], np.ndarray]:
    """The scene's prepared frames, and their (N, H, W) masks."""
    prepared = [store.prepared(frame) for frame in scene.frames]
    masks = [~shrink_mask(~valid, long_side) for _, valid in prepared]
    return [shrink(pixels, long_side) for pixels, _ in prepared], np.array(masks)


def _case(store: Store, scene: Scene, image_names: list[str]) -> Case:
    return Case(
        name=f"{scene.name} (virtual)" if scene.virtual else scene.name,
        image_names=image_names,
        identifiers=lambda: {frame.sha256 for frame in scene.frames},
        read=partial(_read, store, scene),
    )


def _read(store: Store, scene: Scene) -> Trial:
    frames, valid = read_scene(store, scene, LONG_SIDE)
    if not lit_everywhere(frames, valid).any():
        raise Unscorable("no pixel is lit in every frame")
    return Trial(
        frames,
        list(valid),
        partial(_scores, frames, valid),
        scored=np.logical_and.reduce(valid),
        lights=lambda: (frames, valid),
    )


def _scores(frames: list[np.ndarray], valid: np.ndarray, answers: list[Layers]) -> dict[str, float]:
    found = consistency([answer.reflectance for answer in answers], frames, valid)
    scores = {"inconsistency": found.inconsistency, "spread": found.spread, "contrast": found.contrast}
    return {"MPRE": mpre(answers, frames, np.logical_and.reduce(valid)), **scores}
