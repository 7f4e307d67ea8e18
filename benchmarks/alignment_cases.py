"""Alignment cases with known answers, made from real multi-light photographs, and their scorer.

A case is two to six frames of one scene from a rig that stood still. Every frame is resampled, so blur
gives nothing away. The kinds are:

    still    nothing moves
    bumped   one frame is moved as by a knocked tripod
    slid     one detailed region of one frame slides
    turned   a disc near the centre turns, part-way through or in every frame as on a turntable
    swapped  part-way through, that disc shows another thing under the same light
    removed  part-way through, that disc shows plain ground
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np

KINDS = ("still", "bumped", "still", "bumped", "slid")
CHANGES = ("still", "turned", "turned", "turned", "still", "swapped", "removed")
# The disc's state in each frame. A turned disc is that many degrees round.
TURNS = ((0, 0, 30, 30), (0, 30), (0, 20, 40, 60))
STATES = ((0, 1), (0, 0, 1), (0, 0, 1, 1), (0, 1, 0, 0), (0, 0, 0, 1, 1, 1))
GEOMETRY_FLAGS = {"shifted", "moved-object", "unmeasurable"}


@dataclass(frozen=True)
class Truth:
    source: str
    kind: str
    odd: str
    """The file name of the frame that was tampered with, unless the case is still."""
    move: np.ndarray
    size: tuple[int, int]
    states: tuple[int, ...] = ()
    """For a disc that changes: frames with equal numbers show the same."""


def sources(data: Path) -> dict[str, tuple[Path, ...]]:
    """The frames of every scene that stood still."""
    rigs = {scene.name: tuple(sorted(scene.iterdir())) for scene in sorted((data / "rigid").iterdir())}
    objects = sorted((data / "mit").iterdir())
    return rigs | {f"mit-{scene.name}": tuple(sorted(scene.glob("light*.png"))) for scene in objects}


def make_cases(
    scenes: dict[str, tuple[Path, ...]], seed: int, per_scene: int = 5
) -> Iterator[tuple[str, Truth, list[np.ndarray]]]:
    """Each case's name, its answer and its frames, as 8-bit BGR."""
    rng = np.random.default_rng(seed)
    plan = [(source, KINDS[i % len(KINDS)]) for source in scenes for i in range(per_scene)]
    for number, (source, kind) in zip(rng.permutation(len(plan)), plan, strict=True):
        files = scenes[source]
        frames = displayed([files[i] for i in rng.permutation(len(files))[: rng.choice([3, 4, 4, 6])]])
        margin = round(0.05 * min(frames[0].shape[:2]))
        h, w = (side - 2 * margin for side in frames[0].shape[:2])
        crop = np.array([[1, 0, -margin - rng.random()], [0, 1, -margin - rng.random()], [0, 0, 1]])
        odd = int(rng.integers(len(frames)))
        move = _bump(rng, w, h) if kind == "bumped" else np.eye(3)
        if kind == "slid":
            frames[odd] = _slide(rng, frames[odd])
        images = [_warp(frame, move @ crop if i == odd else crop, (w, h)) for i, frame in enumerate(frames)]
        yield f"case{number:04}", Truth(source, kind, f"{odd}.png", move, (w, h)), images


def make_changes(
    scenes: dict[str, tuple[Path, ...]], seed: int
) -> Iterator[tuple[str, Truth, list[np.ndarray]]]:
    """Cases in which an object is turned, swapped or removed, and still ones of as many frames."""
    rng = np.random.default_rng([seed, 1])
    for number, (source, (place, kind)) in enumerate(product(scenes, enumerate(CHANGES))):
        states = TURNS[place - 1] if kind == "turned" else STATES[rng.integers(len(STATES))]
        files = scenes[source]
        frames = displayed([files[i] for i in rng.permutation(len(files))[: len(states)]])
        h, w = frames[0].shape[:2]
        # From a fifth of the short side in radius to a fifth of the picture in area.
        radius = rng.uniform(0.2 * min(h, w), (0.2 * h * w / np.pi) ** 0.5)
        centre = np.array([w, h]) * rng.uniform(0.47, 0.53, 2)
        disc = cv2.circle(np.zeros((h, w), np.float32), centre.astype(int).tolist(), int(radius), 1, -1)
        disc = cv2.GaussianBlur(disc, (0, 0), 2)[..., None]
        for index, state in enumerate(states):
            if state and kind != "still":
                changed = _changed(frames[index], kind, state, centre, radius, rng)
                frames[index] = disc * changed + (1 - disc) * frames[index]
        crop = np.array([[1, 0, -2 - rng.random()], [0, 1, -2 - rng.random()], [0, 0, 1]])
        size = (w - 6, h - 6)
        images = [_warp(frame, crop, size) for frame in frames]
        yield f"change{number:04}", Truth(source, kind, "", np.eye(3), size, states), images


def _changed(
    frame: np.ndarray, kind: str, state: int, centre: np.ndarray, radius: float, rng: np.random.Generator
) -> np.ndarray:
    size = frame.shape[1::-1]
    if kind == "turned":
        return _warp(frame, cv2.getRotationMatrix2D(centre.tolist(), state, 1), size)
    if kind == "swapped":
        # Mirrored, turned and enlarged, it has the scene's colours and light but matches nothing.
        mirror = np.array([[-1, 0, 2 * centre[0] + radius / 3], [0, 1, 0], [0, 0, 1]])
        return _warp(frame, cv2.getRotationMatrix2D(centre.tolist(), 70, 1.3) @ mirror, size)
    ground = cv2.resize(
        cv2.resize(frame, (4, 4), interpolation=cv2.INTER_AREA), size, None, 0, 0, cv2.INTER_CUBIC
    )
    return ground + rng.standard_normal(frame.shape, np.float32)


@lru_cache(maxsize=32)
def _read(file: Path) -> np.ndarray:
    return cv2.imread(str(file), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)


def displayed(files: list[Path]) -> list[np.ndarray]:
    """Display-encoded frames in 0..255; linear 16-bit sets share one exposure."""
    frames = [_read(file) for file in files]
    if frames[0].dtype == np.uint8:
        return [frame.astype(np.float32) for frame in frames]
    curve = 255 * np.clip(np.arange(2**16) / np.percentile(frames, 99.8), 0, 1) ** (1 / 2.2)
    return [curve.astype(np.float32)[frame] for frame in frames]


def _warp(frame: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    image = cv2.warpAffine(frame, matrix[:2], size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return image.clip(0, 255).round().astype(np.uint8)


def _bump(rng: np.random.Generator, w: int, h: int) -> np.ndarray:
    size = np.exp(rng.uniform(np.log(2), np.log(0.04 * min(w, h))))
    angle = rng.uniform(0, 2 * np.pi)
    move = cv2.getRotationMatrix2D((w / 2, h / 2), rng.uniform(-0.3, 0.3), 1 + rng.uniform(-0.002, 0.002))
    move[:, 2] += size * np.array([np.cos(angle), np.sin(angle)])
    return np.vstack([move, [0, 0, 1]])


def _slide(rng: np.random.Generator, frame: np.ndarray) -> np.ndarray:
    """Slide a disc that holds detail by 1.5 to 3 % of the short side."""
    h, w = frame.shape[:2]
    radius = min(h, w) // 9
    grey = cv2.GaussianBlur(frame.mean(2), (0, 0), 1.5)
    detail = cv2.blur(np.abs(cv2.Laplacian(grey, cv2.CV_32F)), (radius, radius))
    inner = detail[h // 4 : -h // 4, w // 4 : -w // 4]
    y, x = rng.choice(np.argwhere(inner >= np.percentile(inner, 85))) + np.array([h // 4, w // 4])
    angle, size = rng.uniform(0, 2 * np.pi), max(5, rng.uniform(0.015, 0.03) * min(h, w))
    moved = np.roll(frame, (round(size * np.sin(angle)), round(size * np.cos(angle))), (0, 1))
    disc = cv2.circle(np.zeros((h, w), np.float32), (int(x), int(y)), radius, 1, -1)
    disc = cv2.GaussianBlur(disc, (0, 0), 2)[..., None]
    return disc * moved + (1 - disc) * frame


def error_px(truth: Truth, frames: list[dict]) -> float:
    """Mean error over the picture's middle of the odd frame against the others (their median)."""
    w, h = truth.size
    points = np.array([[[x * w, y * h] for x in (0.25, 0.5, 0.75) for y in (0.25, 0.5, 0.75)]])
    poses = {frame["name"]: np.array(frame["to_reference"] or np.eye(3), float) for frame in frames}
    odd = cv2.perspectiveTransform(points, poses.pop(truth.odd) @ truth.move)
    others = [cv2.perspectiveTransform(points, pose) for pose in poses.values()]
    return float(np.median([np.linalg.norm(odd - other, axis=-1).mean() for other in others]))


def score(truths: dict[str, Truth], report: list[dict]) -> dict[str, float]:
    """Score what `curate check --json` printed. A catch counts only when the odd frame alone is flagged."""
    found = {scene["scene"]: scene["frames"] for scene in report}
    of = {kind: [name for name, truth in truths.items() if truth.kind == kind] for kind in KINDS + CHANGES}
    errors = np.array([error_px(truths[name], found[name]) for name in of["bumped"]])

    def flagged(name: str, flags: set[str]) -> list[str]:
        return [frame["name"] for frame in found[name] if flags & set(frame["flags"])]

    def separated(name: str) -> bool:
        """Whether the frames that were not called moved or unmeasurable all show the same."""
        held = flagged(name, GEOMETRY_FLAGS - {"shifted"})
        return len({state for at, state in enumerate(truths[name].states) if f"{at}.png" not in held}) < 2

    def percent(hits: list[bool]) -> float:
        return round(100 * float(np.mean(hits)), 1)

    return {
        "cases": len(truths),
        "still flagged %": percent([bool(flagged(name, GEOMETRY_FLAGS)) for name in of["still"]]),
        "bumps caught %": percent([flagged(n, {"shifted"}) == [truths[n].odd] for n in of["bumped"]]),
        "within 0.5 px %": percent(list(errors < 0.5)),
        "median error px": round(float(np.median(errors)), 3),
        "slid caught %": percent([flagged(n, {"moved-object"}) == [truths[n].odd] for n in of["slid"]]),
    } | {
        f"{kind} caught %": percent(list(map(separated, of[kind])))
        for kind in ("turned", "swapped", "removed")
    }
