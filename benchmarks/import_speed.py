"""Time `capture import`, with its check, against a plain loop of `rawpy.postprocess`.

    python benchmarks/import_speed.py

Both are whole processes, on the same 24 MP DNGs, which show a real room under 25 lights if
UNSHADE_DATA names the folder that holds it, and a made-up scene if not.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from unshade.files import read_image, write_dng, write_image

SIZE = (6000, 4000)
FRAME_COUNTS = (4, 16)
SMALL_SCENES = 160
CAPTURE = Path(sys.executable).with_name("capture")
PLAIN_LOOP = """
import pathlib, sys, rawpy
for path in pathlib.Path(sys.argv[1]).rglob("*.dng"):
    with rawpy.imread(str(path)) as raw:
        raw.postprocess()
"""
# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def lighting(number):
    room = Path(os.environ.get("UNSHADE_DATA", "unset"), "rigid/room-scene-a", f"dir_{number}_mip2.jpg")
    if room.exists():
        return read_image(room) * 0.8
    tiles = np.random.default_rng(0).uniform(0.1, 0.8, (40, 60, 3)).repeat(25, axis=0).repeat(25, axis=1)
    light = cv2.resize(np.random.default_rng(number).uniform(0.1, 1, (3, 4)), (1500, 1000))
    return (tiles * light[..., None]).astype(np.float32)


def measure(*command):
    """Seconds and peak megabytes."""
    os.sync()
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, *map(str, command)])
    seconds, peak = map(float, printed.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def time_import(work, folder, *options):
    result = measure(CAPTURE, "import", folder, "--db", work / "store/scenes.db", *options)
    shutil.rmtree(work / "store")
    return result


def large_frames(work):
    folder = work / "room"
    folder.mkdir()
    grain = np.random.default_rng(0).standard_normal((*SIZE[::-1], 1), np.float32) * 0.002
    print("24 MP frames   rawpy loop   import and check   times faster   peak memory")
    for count in FRAME_COUNTS:
        for number in range(len(list(folder.iterdir())), count):
            frame = cv2.resize(lighting(number), SIZE)
            frame += np.roll(grain, 37 * number, axis=0)
            write_dng(folder / f"{number}.dng", frame, balance=(2, 1, 1.5), iso=100, aperture=8, shutter=0.1)
        if count == FRAME_COUNTS[0]:
            time_import(work, folder)  # The first run after installing compiles Python's byte code.
        theirs, _ = measure(sys.executable, "-c", PLAIN_LOOP, folder)
        ours, peak = time_import(work, folder)
        print(f"{count:12} {theirs:10.2f} s {ours:16.2f} s {theirs / ours:14.1f} {peak:10.0f} MB")


def small_scenes(work):
    frames = [cv2.resize(lighting(number), (384, 256), interpolation=cv2.INTER_AREA) for number in range(4)]
    for scene in range(SMALL_SCENES):
        for number, frame in enumerate(frames):
            write_image(work / f"small/{scene}/{number}.png", np.roll(frame, scene, axis=1), "srgb")
    seconds, peak = time_import(work, work / "small", "--no-check")
    print(f"{SMALL_SCENES} scenes of four 384 x 256 PNGs, unchecked: {seconds:.2f} s, {peak:.0f} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        large_frames(Path(scratch))
        small_scenes(Path(scratch))
