"""Tappen's method on MIT Intrinsic: what each cue gives, what real labels gain, and the time.

UNSHADE_DATA=DIR python benchmarks/tappen_ablation.py [ablation] [time] [real]
"""

import os
import sys
import time
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from train.data.datasets import layered_examples
from train.evaluate.consistency import scene_consistency
from train.tappen.fitting import draw, fit_trees
from train.tappen.images import from_frames
from train.tappen.learn import REAL_SHARE, split_renders, synthetic_samples
from unshade.files import read_image, read_photo
from unshade.image.resize import WORKING_SIDE, shrink
from unshade.layers import Layers
from unshade.metrics import lmse
from unshade.retinex import retinex_shading
from unshade.tappen import TappenOptions, tappen_shading
from unshade.tappen.model import load_tappen

DATA = Path(os.environ["UNSHADE_DATA"])
OBJECTS = [example.read() for example in layered_examples(DATA / "mit")]
CUES = {
    "colour": {"form": False, "propagation": False},
    "form": {"colour": False, "propagation": False},
    "both": {"propagation": False},
    "both, with propagation": {"propagation": True},
}


def split(method, image, mask):
    shading = np.exp(method(image, mask))[..., None]
    return Layers(image / shading, shading)


def mit_lmse(method):
    return np.mean(
        [lmse(split(method, o.image, o.valid), Layers(o.reflectance, o.shading), o.valid) for o in OBJECTS]
    )


def ablation():
    print(f"| LMSE on {len(OBJECTS)} objects | slides | refined |\n|---|---|---|")
    for name, cues in CUES.items():
        scores = [
            mit_lmse(partial(tappen_shading, options=TappenOptions(slides=s, **cues))) for s in (True, False)
        ]
        print(f"| {name} | {scores[0]:.4f} | {scores[1]:.4f} |")
    print(f"colour Retinex: {mit_lmse(retinex_shading):.4f}\n")


def timing():
    photos = [shrink(read_image(path), WORKING_SIDE) for path in sorted((DATA / "photos").glob("*.jpg"))]
    sets = {
        "MIT objects, masked": [(o.image, o.valid) for o in OBJECTS],
        "MIT objects, whole": [(o.image, np.ones_like(o.valid)) for o in OBJECTS],
        f"photographs at {WORKING_SIDE} px": [(photo, np.ones(photo.shape[:2], bool)) for photo in photos],
    }

    def seconds(method, inputs):
        method(*inputs[0])  # loads libraries and compiled code
        start = time.perf_counter()
        for image, mask in inputs:
            method(image, mask)
        return (time.perf_counter() - start) / len(inputs)

    print("| seconds an image | Retinex | Tappen | ratio |\n|---|---|---|---|")
    for name, inputs in sets.items():
        retinex, tappen = seconds(retinex_shading, inputs), seconds(tappen_shading, inputs)
        print(f"| {name} | {retinex:.3f} | {tappen:.3f} | {tappen / retinex:.1f} |")
    print()


def real_scenes():
    """Those whose lamp moves; in mimo-* mostly its colour changes."""
    for folder in sorted((DATA / "rigid").iterdir()):
        if not folder.name.startswith("mimo"):
            photos = [read_photo(path, "linear", long_side=512) for path in sorted(folder.iterdir())[:8]]
            yield [photo.pixels for photo in photos], [photo.valid & ~photo.clipped for photo in photos]


def real_labels(surfaces=150, rounds=60):
    """Two small models, alike but for the real labels; every third scene is held out."""
    rng, shipped, scenes = np.random.default_rng(0), load_tappen(), list(real_scenes())
    held_out, training = scenes[1::3], scenes[::3] + scenes[2::3]
    synthetic = synthetic_samples(split_renders(None, surfaces)[0], surfaces, seed=0)
    each = int(REAL_SHARE * sum(len(sample.paint) for sample in synthetic)) // (6 * len(training))
    real = [draw(way, each, rng) for scene in training for way in islice(from_frames(*scene), 6)]
    print(
        f"| labels | LMSE | inconsistency, {len(held_out)} held-out scenes | spread | contrast |"
        "\n|---|---|---|---|---|"
    )
    for name, samples in {
        "synthetic": synthetic,
        f"with {len(training)} real scenes": synthetic + real,
    }.items():
        form, both = (fit_trees(samples, rounds, rng, colour=colour, form=True) for colour in (False, True))
        model = shipped.model_copy(
            update={"refined": shipped.refined.model_copy(update={"form": form, "both": both})}
        )
        options = TappenOptions(model=model)
        method = partial(tappen_shading, options=options)
        scores = []
        for frames, valid in ((frames[:4], np.array(valid[:4])) for frames, valid in held_out):
            found = scene_consistency(frames, valid, method="tappen", tappen=options)
            scores.append((found.inconsistency, found.spread, found.contrast))
        print(
            f"| {name} | {mit_lmse(method):.4f} | "
            + " | ".join(f"{x:.3f}" for x in np.mean(scores, 0))
            + " |"
        )


if __name__ == "__main__":
    parts = {"ablation": ablation, "time": timing, "real": real_labels}
    for part in sys.argv[1:] or parts:
        parts[part]()
