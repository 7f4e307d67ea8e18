"""Time the shooting loop, from download to verdict and next prompt, against one `rawpy.postprocess`.

    python benchmarks/shooting_speed.py

The loop is that of `capture scene`, on libgphoto2's virtual camera, which hands over 24 MP DNGs: of a
real room if UNSHADE_DATA names the folder that holds it, and of a made-up scene if not. The clock starts
when the file has come over the cable, and covers the decode, the checks and the synced save. rawpy
decodes each frame just before it is shot, so that both meet the same load.
"""

import os
import resource
import shutil
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import rawpy
from import_speed import SIZE, lighting

from capture.camera.device import Camera
from capture.prompts import Prompts
from capture.session.plan import ShootPlan
from capture.session.shoot import shoot_with
from unshade.files import write_dng

LIGHTS = 8


def write_frames(folder):
    grain = np.random.default_rng(0).standard_normal((*SIZE[::-1], 1), np.float32) * 0.002
    for light in range(LIGHTS):
        frame = cv2.resize(lighting(3 * light), SIZE) + np.roll(grain, 37 * light, axis=0)
        write_dng(folder / f"{light}.dng", frame, balance=(2, 1, 1.5), iso=100, aperture=2.8, shutter=0.01)
    os.sync()


def postprocess_seconds(path):
    with rawpy.imread(str(path)) as raw:
        start = time.perf_counter()
        raw.postprocess()
        return time.perf_counter() - start


class TimedCamera(Camera):
    def __init__(self, frames, card, other_process):
        self.frames, self.file, self.other_process = iter(frames), card / "shot.jpg", other_process
        self.downloaded = self.theirs = None
        card.mkdir()
        shutil.copy(frames[0], self.file)
        os.environ.update(VCAMERADIR=str(card), HOME=str(card.parent), XDG_CONFIG_HOME=str(card.parent))
        super().__init__()

    def shoot(self, exposure, twins):
        shutil.copy(next(self.frames), self.file)
        self.theirs = self.other_process.submit(postprocess_seconds, self.file).result()
        os.sync()
        files = super().shoot(exposure, twins)
        self.downloaded = time.perf_counter()
        return files


def shoot(camera, db):
    """For each frame: our seconds, rawpy's, and the peak megabytes so far."""
    laps = []

    class Stopwatch(Prompts):
        def banner(self, text):
            super().banner(text)
            if camera.downloaded and text.startswith(("light ", "done")):
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
                megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
                laps.append((time.perf_counter() - camera.downloaded, camera.theirs, megabytes))

    shoot_with(camera, ShootPlan(db, "room", LIGHTS), None, Stopwatch(yes=True), ExitStack())
    return laps


if __name__ == "__main__":
    # The other process keeps the making of the frames, and rawpy's own decodes, out of the peak memory.
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("spawn")) as other:
        work = Path(scratch)
        other.submit(write_frames, work).result()
        laps = shoot(TimedCamera(sorted(work.glob("*.dng")), work / "card", other), work / "scenes.db")
    print("\nframe   to next prompt   rawpy.postprocess   share   peak memory")
    for number, (ours, theirs, peak) in enumerate(laps, 1):
        print(f"{number:5} {ours:14.3f} s {theirs:17.3f} s {ours / theirs:7.2f} {peak:10.0f} MB")
    shares = [ours / theirs for ours, theirs, _ in laps]
    print(f"median share {median(shares):.2f}, worst {max(shares):.2f}; the aim is under 0.5")
