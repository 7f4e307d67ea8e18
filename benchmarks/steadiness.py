"""How far a few pixels move the level of the reflectance, on ordinary photographs.

    UNSHADE_DATA=FOLDER python benchmarks/steadiness.py [MODEL]

The level is the median reflectance of the pixels that the change leaves alone.
"""

import os
import sys
from pathlib import Path

import numpy as np

import unshade
from unshade.image.resize import shrink


def changes(image: np.ndarray, model: object) -> dict[str, float]:
    def reflectance(picture: np.ndarray) -> np.ndarray:
        return unshade.decompose(picture, model=model).reflectance.mean(2)

    (height, width), plain = image.shape[:2], reflectance(image)
    y, x = np.indices((height, width))
    lamp = np.hypot(y - 0.2 * height, x - 0.6 * width) < np.sqrt(0.015 * height * width / np.pi)
    pairs = {
        f"a lamp over 1.5 % of it, {times} times white": (
            reflectance(np.where(lamp[..., None], np.float32(times), image))[~lamp],
            plain[~lamp],
        )
        for times in (1, 10, 1000)
    }
    border = round(0.04 * width)
    framed = np.pad(image, ((border, border), (border, border), (0, 0)), constant_values=1)
    pairs["a white border"] = reflectance(framed)[border:-border, border:-border], plain
    pairs["a pan of one pixel"] = reflectance(image[:, 1:])[:, :-1], reflectance(image[:, :-1])[:, 1:]
    return {name: np.median(after) / np.median(before) - 1 for name, (after, before) in pairs.items()}


if __name__ == "__main__":
    model = unshade.load_model(*sys.argv[1:])
    photos = sorted((Path(os.environ["UNSHADE_DATA"]) / "photos").iterdir())
    found = [changes(shrink(unshade.read_image(photo), 640), model) for photo in photos]
    print("| added to the photograph | mean change | worst |\n|---|---|---|")
    for name in found[0]:
        sizes = np.array([each[name] for each in found])
        print(f"| {name} | {np.abs(sizes).mean():.1%} | {sizes[np.abs(sizes).argmax()]:+.1%} |")
