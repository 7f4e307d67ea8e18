"""Score the shadows and the advice on the next lamp that the review page gives during a shoot.

    python benchmarks/light_coverage.py

Each rendered scene is lit by pairs of lamps. A pixel is truly in shadow if its shading is under a
quarter of the well-lit parts' in both frames. The baseline marks whatever is dark, at the threshold
that suits these scenes best. The advice is scored where a pair of lamps stands clearly to one side.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from curate.review.coverage import light_coverage
from unshade.render import KINDS, Assets
from unshade.render.light.trace import trace
from unshade.render.paints.finishes import paint

SCENES, PAIRS, SIZE = 12, 3, (288, 192)
FIRST_SEED = 7_000_000
STRAY_LIGHT, NOISE = 0.02, 0.002
THRESHOLDS = (0.03, 0.05, 0.08, 0.12, 0.18)
CLEARLY_ASIDE = 0.25


def traced(kind, seed):
    """The trace, and the sine of each lamp's angle to the right of the camera."""
    rng, assets, sides = np.random.default_rng(seed), Assets(), {}
    stage = KINDS[kind](rng, assets)

    def noted_lamp(rng, camera, number):
        lamp = stage.lamp(rng, camera, number)
        towards = lamp.emitters[0].centre - camera.target
        right = np.cross(camera.target - camera.eye, (0, 1, 0))
        sides[number] = towards @ right / np.linalg.norm(towards) / np.linalg.norm(right)
        return lamp

    painter = partial(paint, assets=assets, rng=rng, plain=0.3)
    return trace(replace(stage, lamp=noted_lamp), SIZE, 2 * PAIRS, [painter], seed), list(sides.values())


def score(kind):
    rng, truth, ours, brightness, advice = np.random.default_rng(0), [], [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + SCENES):
        scene, sides = traced(kind, seed)
        for pair in np.arange(2 * PAIRS).reshape(-1, 2):
            shading = scene.shading[pair] + STRAY_LIGHT * scene.cover[..., None]
            frames = scene.reflectance[0] * shading + rng.normal(0, NOISE, shading.shape)
            found = light_coverage(frames.astype(np.float32))
            truth.append(shading.mean(3).max(0)[scene.valid] < 0.25)
            ours.append(found.shadow[scene.valid])
            brightness.append(found.brightest.mean(2)[scene.valid])
            if abs(side := np.take(sides, pair).mean()) > CLEARLY_ASIDE:
                opposite = "left" if side > 0 else "right"
                advice.append("front" if found.next_lamp == "front" else found.next_lamp == opposite)
    truth, ours, brightness = map(np.concatenate, (truth, ours, brightness))

    def overlap(marked):
        return (marked & truth).sum() / (marked | truth).sum()

    print(
        f"{kind:9} in shadow {truth.mean():4.0%}   intersection over union {overlap(ours):.2f}, "
        f"darkness alone {max(overlap(brightness < limit) for limit in THRESHOLDS):.2f}   "
        f"advice: opposite side {advice.count(True)}, front {advice.count('front')}, "
        f"same side {advice.count(False)}"
    )


if __name__ == "__main__":
    for kind in ("tabletop", "object", "close-up", "room"):
        score(kind)
