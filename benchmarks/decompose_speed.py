"""Time `unshade decompose`, start to finish, against a default `rawpy.postprocess` of the same RAW.

    python benchmarks/decompose_speed.py [MEGAPIXELS...]

The DNGs show a real room if UNSHADE_DATA names the folder that holds it, and a made-up scene if not.
"""

import shutil
import subprocess
import sys
import time
import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import rawpy
import torch
from import_speed import lighting, measure

import unshade
from unshade.files import write_dng

UNSHADE = Path(sys.executable).with_name("unshade")


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def postprocess(path):
    with rawpy.imread(str(path)) as raw:
        raw.postprocess()


def make_raw(path, megapixels):
    unit = 2 * round((megapixels * 1e6 / 24) ** 0.5)
    frame = cv2.resize(lighting(0), (3 * unit, 2 * unit))
    frame += 0.002 * np.random.default_rng(0).standard_normal((2 * unit, 3 * unit, 1), np.float32)
    write_dng(path, frame, balance=(2, 1, 1.5))


def whole_command(work, sizes):
    raw, out = work / "photo.dng", work / "out"
    # The first run after installing compiles Python's byte code.
    make_raw(raw, 0.1)
    subprocess.run([UNSHADE, "decompose", raw, "--out", out], check=True, capture_output=True)
    print("| RAW | rawpy.postprocess | unshade decompose | ratio | peak memory |\n|---|---|---|---|---|")
    for megapixels in sizes:
        shutil.rmtree(out)
        make_raw(raw, megapixels)
        theirs = seconds(lambda: postprocess(raw))
        ours, peak = measure(UNSHADE, "decompose", raw, "--out", out)
        print(f"| {megapixels:g} MP | {theirs:.2f} s | {ours:.2f} s | {ours / theirs:.1f} | {peak:.0f} MB |")


def reading(work):
    """In CPU time, which LibRaw's threads cannot hide."""
    raw = work / "photo.dng"
    make_raw(raw, 24)
    for name, read in (("rawpy.postprocess", postprocess), ("unshade.read_image", unshade.read_image)):
        best = min(timeit.repeat(partial(read, raw), timer=time.process_time, number=1, repeat=3))
        print(f"{name} of 24 MP: {best:.2f} CPU s")


def library_call(device):
    image, model = cv2.resize(lighting(0), (1280, 720)), unshade.load_model(device=device)
    best = min(seconds(lambda: unshade.decompose(image, model=model)) for _ in range(4))
    print(f"unshade.decompose of 1280x720, {device}: {best * 1e3:.0f} ms")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        whole_command(Path(scratch), [float(size) for size in sys.argv[1:]] or [0.3, 24, 100])
        print()
        reading(Path(scratch))
    library_call("cpu")
    if torch.cuda.is_available():
        library_call("cuda")
    else:
        print("There is no GPU, so its row is not measured.")
