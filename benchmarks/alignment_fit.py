"""Fit the small network by which the check tells a changed object from a change of light.

    UNSHADE_DATA=FOLDER python benchmarks/alignment_fit.py

It rewrites curate/checks/moved/changes.json, in about five minutes on one core. The sets are made from
`rigid/` and a few still scenes of `loose/`. The MIT objects and the rooms are kept for measuring.
"""

import json
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import torch
from alignment_cases import displayed

from curate.checks.features import Features, extract_features
from curate.checks.moved.agreement import Agreement
from curate.checks.moved.changes import WEIGHTS, Changes, splits
from curate.checks.moved.windows import WINDOWS

STILL = ("ps-gyoenge-moai", "ps-gyoenge-toothless", "ps-lichy-196canon", "rti-item2", "rti-item5")
SETS, ROUNDS, HIDDEN = 2400, 24, 24
# So many of a set's most suspicious windows are learnt from in each round.
MINED = 6


@dataclass
class Example:
    source: str
    statistics: np.ndarray
    """(pairs, windows, statistics)."""
    splits: np.ndarray
    """(splits, pairs): each pair's weight in each way of parting the frames."""
    changed: np.ndarray
    """(splits, windows): where the split is a true one and the window lies on the object."""
    still: np.ndarray
    """(splits, windows): where nothing changed in the window."""


def scenes(data: Path) -> dict[str, list[np.ndarray]]:
    found = {}
    for folder in [*sorted((data / "rigid").iterdir()), *(data / "loose" / name for name in STILL)]:
        frames = displayed(sorted(folder.iterdir()))
        scale = min(1, 1024 / max(frames[0].shape))
        frames = [cv2.resize(frame, None, None, scale, scale, cv2.INTER_AREA) for frame in frames]
        found[folder.name] = [(frame / 255) ** 2.2 for frame in frames]
    return found


def examples(pool: dict[str, list[np.ndarray]], count: int, rng: np.random.Generator) -> Iterator[Example]:
    for source in rng.choice(list(pool), count):
        lights = rng.permutation(len(pool[source]))[: rng.choice([2, 2, 3, 4, 4, 5])]
        if len(lights) > 2 and rng.random() < 0.1:
            lights[-1] = lights[0]
        kind = rng.choice(["still", "turned", "swapped", "removed"], p=[0.4, 0.3, 0.15, 0.15])
        states = rng.permutation([0, 1, *rng.integers(2, size=len(lights) - 2)]) * (kind != "still")
        if kind == "turned" and rng.random() < 0.3:
            states = np.arange(len(lights))
        stranger = pool[rng.choice(list(pool))]
        frames, region = _staged([pool[source][light] for light in lights], stranger, kind, states, rng)
        yield _example(source, _photographed(frames, rng), states, region)


def _staged(
    frames: list[np.ndarray],
    stranger: list[np.ndarray],
    kind: str,
    states: np.ndarray,
    rng: np.random.Generator,
) -> tuple[list[np.ndarray], np.ndarray]:
    """A random view of the frames, with an ellipse changed wherever the state is not 0."""
    full = np.array(frames[0].shape[1::-1])
    zoom = rng.choice([1, rng.uniform(0.6, 1.2)])
    size = np.clip(full * zoom * rng.uniform(0.8, 1, 2), 180, 800).astype(int)
    centre = size * rng.uniform(0.35, 0.65, 2)
    axes = min(size) * rng.uniform(0.13, 0.33) * rng.uniform(0.85, 1.15, 2)
    region = cv2.ellipse(np.zeros(size[::-1], np.float32), (centre, 2 * axes, 0), 1, -1)
    blend = cv2.GaussianBlur(region, (0, 0), 1.5)[..., None]
    step, elsewhere = rng.uniform(12, 60) * rng.choice([-1, 1]), rng.uniform(-0.3, 0.3, 2) * size
    foreign, jitter = rng.random() < 0.5, rng.choice([0.1, 0.2, 0.4])

    def view(frame: np.ndarray, degrees: float = 0, shift: np.ndarray | float = 0) -> np.ndarray:
        corner = (size - zoom * np.array(frame.shape[1::-1])) / 2 + rng.normal(0, jitter, 2) + shift
        placing = np.array([[zoom, 0, corner[0]], [0, zoom, corner[1]], [0, 0, 1]])
        matrix = cv2.getRotationMatrix2D(centre.tolist(), degrees, 1) @ placing
        return cv2.warpAffine(frame, matrix, size.tolist(), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)

    staged = []
    for number, (frame, state) in enumerate(zip(frames, states, strict=True)):
        changed = shown = view(frame)
        if state and kind == "turned":
            changed = view(frame, step * state)
        elif state and kind == "swapped":
            changed = view(stranger[number] if foreign else frame, 2 * step, elsewhere)
            changed *= (shown.mean() + 1e-4) / (changed.mean() + 1e-4)
        elif state:
            changed = cv2.resize(cv2.resize(shown, (3, 3), interpolation=cv2.INTER_AREA), size.tolist())
        staged.append(shown + blend * (changed - shown))
    return staged, region


def _photographed(frames: list[np.ndarray], rng: np.random.Generator) -> list[Features]:
    """With hard shadows, pools of light, noise, blur, clipping and JPEG's losses, each now and then."""
    size = frames[0].shape[1::-1]
    shadows, noise, lossy = rng.random() < 0.4, rng.choice([0, 0.5, 1, 2.5]), rng.random() < 0.3
    views = []
    for frame in frames:
        if shadows:
            frame = frame * _shadows(size, rng)[..., None]
        if rng.random() < 0.05:
            frame = cv2.GaussianBlur(frame, (0, 0), rng.uniform(0.6, 2))
        gains = np.exp(rng.normal(0, 0.5) * (rng.random() < 0.4) + rng.normal(0, 0.08, 3)).astype(np.float32)
        shown = 255 * np.maximum(frame * gains, 0) ** np.float32(1 / 2.2)
        shown += np.float32(noise) * rng.standard_normal(shown.shape[:2], np.float32)[..., None]
        shown = shown.clip(0, 255).round().astype(np.uint8)
        if lossy:
            shown = cv2.imdecode(cv2.imencode(".jpg", shown, [cv2.IMWRITE_JPEG_QUALITY, 88])[1], 1)
        clipped = np.maximum(np.maximum(shown[..., 0], shown[..., 1]), shown[..., 2]) > 253
        pixels = cv2.LUT(shown, np.linspace(0, 1, 256, dtype=np.float32) ** 2.2)
        views.append(extract_features(pixels, clipped, np.ones_like(clipped), {}))
    return views


def _shadows(size: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Patches of light or shade, some of them dappled as by leaves, blinds or the legs of chairs."""
    light = np.ones(size[::-1], np.float32)
    for _ in range(rng.integers(1, 4)):
        corners = rng.integers(0, size) + rng.normal(0, rng.uniform(20, 200), (rng.integers(3, 12), 2))
        patch = cv2.fillPoly(np.zeros_like(light), [corners.astype(np.int32)], 1)
        if rng.random() < 0.5:
            coarse = rng.standard_normal(size[::-1] // rng.integers(4, [16, 60])[:: rng.choice([1, -1])])
            patch *= cv2.resize(coarse.astype(np.float32), size, interpolation=cv2.INTER_CUBIC) > 0
        light[patch > 0] = np.exp(rng.uniform(-3, 1.5))
    return cv2.GaussianBlur(light, (0, 0), np.exp(rng.uniform(-0.5, 1.2)))


def _example(source: str, views: list[Features], states: np.ndarray, region: np.ndarray) -> Example:
    changes, numbers = Changes(Agreement(dict(enumerate(views)))), list(range(len(views)))
    pairs = list(combinations(numbers, 2))
    statistics = np.array([changes.statistics(*pair) for pair in pairs])
    blocks = cv2.resize(region * states.any(), statistics.shape[:2:-1], interpolation=cv2.INTER_AREA)
    # Every other window is enough, since neighbours overlap.
    kept = np.indices(statistics.shape[2:]).sum(0).ravel() % 2 == 0
    cover = np.ravel([cv2.blur(blocks, (side, side)) for side in WINDOWS])[kept]
    weights = splits(len(views))
    true = weights @ [states[i] == states[j] for i, j in pairs] == 0
    statistics = (
        statistics.reshape(*statistics.shape[:2], -1)[..., kept].transpose(0, 2, 1).astype(np.float16)
    )
    return Example(
        source, statistics, weights, np.outer(true, cover > 0.85), np.outer(true | True, cover < 0.01)
    )


def fit(sets: list[Example], rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """The layers' weights and biases. A set counts by its most suspicious window, as it does in the check."""
    torch.manual_seed(0)
    sample = np.concatenate([example.statistics[0, ::20] for example in sets]).astype(np.float32)
    mean, spread = sample.mean(0), sample.std(0)
    layers = [
        torch.nn.Linear(*shape) for shape in ((len(mean), HIDDEN), (HIDDEN, HIDDEN // 2), (HIDDEN // 2, 1))
    ]
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2])
    optimiser = torch.optim.AdamW(network.parameters(), 5e-3, weight_decay=0.1)

    def logits(statistics: np.ndarray) -> torch.Tensor:
        return network(torch.from_numpy((statistics.astype(np.float32) - mean) / spread))[..., 0]

    for done in range(ROUNDS):
        optimiser.param_groups[0]["lr"] = 5e-3 * (1 - done / ROUNDS)
        with torch.no_grad():
            bags = [bag for one in sets for bag in _bags(one, logits(one.statistics).numpy(), done, rng)]
        rows, weights, changed = map(np.array, zip(*bags, strict=True))
        for batch in (
            b for _ in range(4) for b in np.array_split(rng.permutation(len(bags)), len(bags) // 64)
        ):
            jittered = rows[batch] + 0.15 * spread * rng.standard_normal(rows[batch].shape, np.float32)
            scores = (logits(jittered) * torch.from_numpy(weights[batch])).sum(2)
            worst, positive = scores[:, :MINED].logsumexp(1), torch.from_numpy(changed[batch])
            softplus = torch.nn.functional.softplus
            # Randomly chosen windows on the object count too, so that a mask covers the whole of it.
            loss = torch.where(
                positive,
                softplus(-worst) + 0.1 * softplus(-scores[:, MINED:]).mean(1),
                2 * softplus(worst) + softplus(scores[:, MINED:]).mean(1),
            )
            optimiser.zero_grad()
            loss.mean().backward()
            optimiser.step()
    found = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in layers]
    return [(found[0][0] / spread, found[0][1] - found[0][0] @ (mean / spread)), *found[1:]]


def _bags(example: Example, logits: np.ndarray, done: int, rng: np.random.Generator) -> Iterator[tuple]:
    """For the changed windows and for the still: the most suspicious and some at random, with their pairs."""
    scores = (example.splits @ logits).ravel()
    for changed, allowed in ((True, example.changed), (False, example.still)):
        if len(places := np.flatnonzero(allowed)) > MINED:
            worst = (
                places[np.argpartition(-scores[places], MINED)[:MINED]] if done else rng.choice(places, MINED)
            )
            split, window = np.divmod([*worst, *rng.choice(places, 3)], allowed.shape[1])
            # No split of five frames has more than six pairs across it.
            weights = np.pad(example.splits[split], ((0, 0), (0, 6)))
            pairs = np.argsort(-weights)[:, :6]
            rows = example.statistics[pairs % len(logits), window[:, None]]
            yield rows, np.take_along_axis(weights, pairs, 1), changed


def save(layers: list[tuple[np.ndarray, np.ndarray]]) -> None:
    rounded = [[part.astype(float).round(4).tolist() for part in layer] for layer in layers]
    WEIGHTS.write_text(json.dumps(rounded, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    data = Path(os.environ.get("UNSHADE_DATA") or sys.exit("Set UNSHADE_DATA to the folder of photographs."))
    save(fit(list(examples(scenes(data), SETS, np.random.default_rng(0))), np.random.default_rng(1)))
