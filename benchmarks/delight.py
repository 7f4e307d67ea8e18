"""Measure `unshade delight`: features kept, agreement between views, light removed, and time.

    UNSHADE_DATA=... python benchmarks/delight.py [--model RUN] [--count 200] [features|overlap|light|time]...

Every figure comes from the files that the command's own job writes, at the default strength.

features  OpenCV's SIFT on each photograph before and after. A feature survives if one lies within a pixel
          of it afterwards, and has the nearest descriptor of all.
overlap   Four views are cut from each photograph, each with its own perspective and an exposure within half
          a stop. The figure is the RMS difference in stops between two views, over patches of 8 x 8 pixels
          that both show, averaged over the pairs. "Alone" de-lights each view in a run of its own.
light     The RMS error of log brightness against the true reflectance of rendered rooms, with a free scale.
time      The whole command on 24 MP JPEGs, against decoding and encoding them one after another.
"""

import argparse
import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from unshade import read_image, write_image
from unshade.cli.decomposer import Decomposer
from unshade.cli.delight_files import DelightJob
from unshade.files import read_mask

DATA = Path(os.environ["UNSHADE_DATA"])
PHOTOS = [*sorted(DATA.glob("files/jpeg/DSCN*.jpg")), *sorted(DATA.glob("photos/*"))]
STRENGTH = 0.8


def delight(photos, out, decomposer):
    results = list(DelightJob(photos, out, decomposer, STRENGTH))
    assert all(isinstance(result, Path) for result in results), results
    return results


def sift(path):
    points, descriptors = cv2.SIFT_create().detectAndCompute(
        cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), None
    )
    return cv2.KeyPoint_convert(points), descriptors


def features(work, decomposer):
    print("photograph      features before   after   survive")
    for photo, result in zip(PHOTOS, delight(PHOTOS, work, decomposer), strict=True):
        (before, old), (after, new) = sift(photo), sift(result)
        nearest = (old @ new.T - (new**2).sum(1) / 2).argmax(1)
        survive = np.mean(np.linalg.norm(before - after[nearest], axis=1) < 1)
        print(f"{photo.name:16} {len(before):14} {len(after):7} {survive:9.0%}")


def cut_views(photo, folder, rng):
    """Their paths, and the homography from each to the photograph."""
    image, paths, homographies = read_image(photo), [], []
    size = np.array(image.shape[1::-1])
    view_size = (0.62 * size).astype(int)
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])
    for number, place in enumerate(corners):
        seen = (0.05 + 0.28 * place + 0.62 * corners + rng.uniform(-0.05, 0.05, (4, 2))) * size
        homographies.append(cv2.getPerspectiveTransform(np.float32(corners * view_size), np.float32(seen)))
        view = cv2.warpPerspective(
            image, homographies[-1], view_size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        paths.append(folder / f"{number}.jpg")
        write_image(paths[-1], view * 2 ** rng.uniform(-0.5, 0))
    return paths, homographies, size


def disagreement(paths, homographies, size):
    patches = []
    for path, homography in zip(paths, homographies, strict=True):
        back = cv2.warpPerspective(read_image(path).mean(2), homography, size, borderValue=np.nan)
        patches.append(
            np.log2(cv2.resize(back, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA) + 0.002)
        )
    return np.mean([np.sqrt(np.nanmean((one - other) ** 2)) for one, other in combinations(patches, 2)])


def overlap(work, decomposer):
    print("photograph       stops apart: originals   alone   as a set")
    rng, rows = np.random.default_rng(0), []
    for photo in PHOTOS:
        folder = work / str(len(rows))
        views, *geometry = cut_views(photo, folder, rng)
        alone = [delight([view], folder / "alone", decomposer)[0] for view in views]
        together = delight(views, folder / "set", decomposer)
        rows.append([disagreement(paths, *geometry) for paths in (views, alone, together)])
        print("{:16} {:22.3f} {:7.3f} {:10.3f}".format(photo.name, *rows[-1]))
    print("{:16} {:22.3f} {:7.3f} {:10.3f}".format("mean", *np.mean(rows, 0)))


def light(work, decomposer):
    rows = []
    for room in sorted({view.name.rpartition("-")[0] for view in DATA.glob("rooms/*-[0-9]")}):
        photos = sorted(DATA.glob(f"rooms/{room}-[0-9]/1.exr"))
        for photo, result in zip(photos, delight(photos, work / room, decomposer), strict=True):
            image, truth = read_image(photo), read_image(photo.with_name("reflectance.exr")).mean(2)
            mask = read_mask(photo.with_name("mask.png"))
            estimates = image, read_image(result), decomposer.decompose(image, None).reflectance
            rows.append([log_error(estimate.mean(2)[mask], truth[mask]) for estimate in estimates])
    print(
        "log error of the photograph {:.3f}, de-lit {:.3f}, the reflectance layer {:.3f}".format(
            *np.mean(rows, 0)
        )
    )


def log_error(estimate, truth):
    return np.std(np.log((estimate * np.median(truth / (estimate + 1e-9)) + 0.01) / (truth + 0.01)))


def timed(work):
    """CPU seconds, those of child processes included, and seconds by the clock."""
    before = np.array(os.times())
    work()
    spent = np.array(os.times()) - before
    return np.array([spent[:4].sum(), spent[4]])


def speed(work, decomposer, count):
    """The photographs pan across one picture, with grain added so that they are a camera's size."""
    source, rng = cv2.imread(str(PHOTOS[0])), np.random.default_rng(0)
    grain = rng.integers(0, 12, (4000, 6000, 1), np.uint8).repeat(3, axis=2)
    photos = [work / f"{number:03}.jpg" for number in range(count)]
    for number, photo in enumerate(photos):
        left = number * 160 // count
        cv2.imwrite(str(photo), cv2.add(cv2.resize(source[80:400, left : left + 480], (6000, 4000)), grain))

    def with_opencv():
        for photo in photos:
            cv2.imwrite(str(work / "copy.jpg"), cv2.imread(str(photo)))

    def with_pillow():
        for photo in photos:
            Image.open(photo).save(work / "copy.jpg", quality=95)

    command = [Path(sys.executable).with_name("unshade"), "delight", *photos, "--out", work / "out"]
    command += ["--model", decomposer.model] if decomposer.model else []
    ours = timed(lambda: subprocess.run(command, check=True, capture_output=True)) / count
    print(f"{count} photographs of 24 MP and {photos[0].stat().st_size / 1e6:.0f} MB, seconds for each")
    print("delight                    CPU {:.3f}  wall {:.3f}".format(*ours))
    for name, baseline in (("OpenCV", with_opencv), ("Pillow", with_pillow)):
        theirs = timed(baseline) / count
        print(
            "decode and encode, {}  CPU {:.3f}  wall {:.3f}   ratios {:.2f}, {:.2f}".format(
                name, *theirs, *ours / theirs
            )
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["features", "overlap", "light", "time"])
    parser.add_argument("--model", type=Path)
    parser.add_argument("--count", type=int, default=200)
    options = parser.parse_args()
    parts = {
        "features": features,
        "overlap": overlap,
        "light": light,
        "time": lambda *given: speed(*given, options.count),
    }
    for part in options.parts:
        with TemporaryDirectory() as scratch:
            parts[part](Path(scratch), Decomposer(model=options.model, quick=True))
        print()
