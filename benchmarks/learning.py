"""What a few minutes on a user's own scenes teach, and what they cost elsewhere.

    UNSHADE_DATA=FOLDER python benchmarks/learning.py [MINUTES]

The shipped model trains on the photographs of five MIT objects, without their true layers, and is scored on
the other five and on the rendered rooms. A second run has the two halves the other way round. The two train
side by side on one core each, and never ship.
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from reflectance import data, room_scores, rooms

import unshade
from train.evaluate.rooms import as_jpeg
from unshade.files import read_image, read_mask
from unshade.metrics import lmse


def command(name: str, *arguments: object, cwd: Path) -> None:
    line = [Path(sys.executable).with_name(name), *map(str, arguments)]
    subprocess.run(line, cwd=cwd, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})


def trained(objects: list[Path], minutes: str, work: Path) -> Path:
    for folder in objects:
        (work / "photos" / folder.name).mkdir(parents=True)
        for file in [*folder.glob("light*.png"), folder / "mask.png"]:
            shutil.copyfile(file, work / "photos" / folder.name / file.name)
    command("capture", "import", "photos", "--encoding", "linear", cwd=work)
    command("curate", "accept", *(folder.name for folder in objects), cwd=work)
    command("train", "hybrid", "--minutes", minutes, "--out", "run", cwd=work)
    return work / "run"


def scores(run: Path | None, objects: list[Path]) -> np.ndarray:
    """LMSE on the objects, then brightness, detail and colour on the rooms."""
    model, errors, in_rooms = unshade.load_model(run), [], []
    for folder in objects:
        image, *truth = (
            read_image(folder / f"{n}.png", "linear") for n in ("diffuse", "reflectance", "shading")
        )
        mask = read_mask(folder / "mask.png")
        errors.append(lmse(unshade.decompose(image, model=model, mask=mask), unshade.Layers(*truth), mask))
    for frames, truth, mask in rooms():
        for frame in as_jpeg(frames[0], mask), *frames[1:]:
            in_rooms.append(room_scores(unshade.decompose(frame, model=model).reflectance, truth, mask))
    return np.array([np.mean(errors), *np.mean(in_rooms, 0)])


def main(minutes: str = "8") -> None:
    objects = data("mit")
    halves = objects[::2], objects[1::2]
    with TemporaryDirectory() as work, ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(trained, halves, [minutes] * 2, [Path(work, name) for name in "ab"]))
        after = [scores(run, scored) for run, scored in zip(runs, halves[::-1], strict=True)]
    print("LMSE after each run: {:.4f} and {:.4f}".format(*(each[0] for each in after)))
    before, after = scores(None, objects), np.mean(after, 0)
    print("| | MIT: LMSE | rooms: brightness | detail | colour |\n|---|---|---|---|---|")
    print("| before | {:.4f} | {:.3f} | {:.3f} | {:.2f} |".format(*before))
    print("| after | {:.4f} | {:.3f} | {:.3f} | {:.2f} |".format(*after))
    print("| change | {:+.0%} | {:+.1%} | {:+.1%} | {:+.1%} |".format(*(after / before - 1)))


if __name__ == "__main__":
    main(*sys.argv[1:])
