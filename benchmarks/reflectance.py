"""A scene's reflectance from four frames: how right, how clean and sharp, and how quick.

    UNSHADE_DATA=FOLDER python benchmarks/reflectance.py accuracy [MODEL]
    UNSHADE_DATA=FOLDER python benchmarks/reflectance.py merge
    python benchmarks/reflectance.py speed [FRAMES...]

`accuracy` scores the rendered rooms and the MIT objects. `merge` scores the step to the full size alone: it
is given the rooms' true reflectance at a quarter of their size. `speed` times the whole command on 24 MP
DNGs, beside a process that only develops them with rawpy.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from import_speed import CAPTURE, PLAIN_LOOP, SIZE, lighting, measure

import unshade
from unshade.files import read_image, read_mask, write_dng
from unshade.image.rescale import shrunk_inside
from unshade.metrics import brightness_error, colour_error, detail_error, lmse
from unshade.sets.frames import SetFrame
from unshade.sets.merge import frame_weight, merged_reflectance

MIT_LIGHTS = (1, 3, 6, 9)


def data(name: str) -> list[Path]:
    folder = Path(
        os.environ.get("UNSHADE_DATA") or sys.exit("Set UNSHADE_DATA to the folder of photographs.")
    )
    return sorted(path for path in (folder / name).iterdir() if path.is_dir())


def rooms() -> Iterator[tuple[list[np.ndarray], np.ndarray, np.ndarray]]:
    for view in data("rooms"):
        frames = [read_image(view / f"{light}.exr") for light in range(4)]
        yield frames, read_image(view / "reflectance.exr"), read_mask(view / "mask.png")


def room_scores(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> list[float]:
    return [score(estimate, truth, mask) for score in (brightness_error, detail_error, colour_error)]


def accuracy(model: str | None = None) -> None:
    """MIT's shading is that of each object's standard photograph, divided by the estimate."""
    network = unshade.load_model(model)
    methods = {
        "the frames' mean": lambda frames, mask: np.mean(frames, 0),
        "Weiss": lambda frames, mask: unshade.decompose_set(frames, mask, method="weiss")[0].reflectance,
        "the network": lambda frames, mask: unshade.decompose_set(frames, mask, model=network)[0].reflectance,
    }
    print("| from four frames | rooms: brightness | detail | colour | MIT: LMSE |\n|---|---|---|---|---|")
    for name, method in methods.items():
        scores = np.mean([room_scores(method(frames, None), *rest) for frames, *rest in rooms()], 0)
        errors = []
        for folder in data("mit"):
            names = ["diffuse", "reflectance", "shading", *(f"light{light:02}" for light in MIT_LIGHTS)]
            image, paint, shading, *frames = (read_image(folder / f"{n}.png", "force-linear") for n in names)
            mask = read_mask(folder / "mask.png")
            found = np.maximum(method(frames, mask), 1e-6)
            layers = unshade.Layers(found, image.mean(2, keepdims=True) / found.mean(2, keepdims=True))
            errors.append(lmse(layers, unshade.Layers(paint, shading), mask))
        print("| {} | {:.3f} | {:.3f} | {:.1f} | {:.4f} |".format(name, *scores, np.mean(errors)), flush=True)


def merge() -> None:
    """The frames get photon noise of 3 % at white. Sharpness is the share of the true finest detail kept."""
    rows: dict[str, list[list[float]]] = {
        "plain enlargement": [],
        "the best single frame": [],
        "four frames": [],
    }
    for frames, truth, mask in rooms():
        white, noise = np.percentile(frames, 97), np.random.default_rng(0)
        frames = [
            noise.normal(f, 0.03 * np.sqrt(white * (f.clip(0) + 0.01 * white))).astype("f") for f in frames
        ]
        small = shrunk_inside(truth, mask, max(mask.shape) // 4)[0]
        singles = [merge_scores(carried(small, [frame], mask), truth, mask) for frame in frames]
        rows["plain enlargement"].append(merge_scores(cv2.resize(small, mask.shape[::-1]), truth, mask))
        rows["the best single frame"].append([*np.min(singles, 0)[:2], np.max(singles, 0)[2]])
        rows["four frames"].append(merge_scores(carried(small, frames, mask), truth, mask))
    print("| detail taken from | detail error | colour error | sharpness |\n|---|---|---|---|")
    for name, scores in rows.items():
        print("| {} | {:.3f} | {:.1f} | {:.2f} |".format(name, *np.mean(scores, 0)))


def carried(reflectance: np.ndarray, frames: list[np.ndarray], mask: np.ndarray) -> np.ndarray:
    small = [shrunk_inside(frame, mask, max(reflectance.shape)) for frame in frames]
    weights = [frame_weight(SetFrame(pixels, valid & False, valid), reflectance) for pixels, valid in small]
    return merged_reflectance(reflectance, [SetFrame(frame, mask & False, mask) for frame in frames], weights)


def merge_scores(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> list[float]:
    inner = cv2.erode(mask.astype(np.uint8), np.ones((3, 3))) > 0
    fine, true = (cv2.Laplacian(np.log(image.mean(2) + 0.01), -1)[inner] for image in (estimate, truth))
    return [*room_scores(estimate, truth, mask)[1:], fine @ true / (true @ true)]


def timed(*command: object) -> tuple[float, float, float]:
    """Seconds by the clock, CPU seconds and peak megabytes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, peak = measure(*command)
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2]), peak


def speed(*counts: str) -> None:
    """One frame in four lies 2 px off, which the check passes and the merge has to register."""
    grain = np.random.default_rng(0).standard_normal((*SIZE[::-1], 1), np.float32) * 0.002
    paint = cv2.GaussianBlur(np.random.default_rng(1).normal(1, 0.1, SIZE[::-1]).astype("f"), (0, 0), 1)
    print("| 24 MP frames | rawpy | curate reflectance | ratio | ratio of CPU time | peak memory |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "room")
        folder.mkdir()
        for count in map(int, counts or (4, 24)):
            for number in range(len(list(folder.glob("*.dng"))), count):
                frame = cv2.resize(lighting(number % 25), SIZE) * paint[..., None]
                frame = np.roll(frame, 2 * (number % 4 == 3), axis=1) + np.roll(grain, 37 * number, axis=0)
                write_dng(folder / f"{number}.dng", frame, balance=(2, 1, 1.5))
            db, curate = ("--db", Path(scratch, f"{count}.db")), CAPTURE.with_name("curate")
            for command in ((CAPTURE, "import", folder), (curate, "accept", "room")):
                subprocess.run([*command, *db], check=True, capture_output=True)
            theirs = timed(sys.executable, "-c", PLAIN_LOOP, folder)
            ours = timed(curate, "reflectance", "room", "--out", Path(scratch, "out"), "--overwrite", *db)
            print(
                f"| {count} | {theirs[0]:.1f} s | {ours[0]:.1f} s | {ours[0] / theirs[0]:.1f} "
                f"| {ours[1] / theirs[1]:.1f} ({ours[1]:.1f} s over {theirs[1]:.1f} s) | {ours[2]:.0f} MB |"
            )


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "merge": merge, "speed": speed}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])
