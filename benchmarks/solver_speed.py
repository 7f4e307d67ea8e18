"""The bilateral solver against SciPy's Jacobi-preconditioned CG at 200 iterations, grids included.

    UNSHADE_DATA=data python benchmarks/solver_speed.py

Errors are the worst over images, of the output and the gradient, against the exact solution. GPU rows are
measured where there is one.
"""

import os
import sys
import time
from pathlib import Path

# Threads do nothing for the baseline's short vectors, and on a busy machine slow it tenfold.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import cv2
import numpy as np
import torch
from solver_baseline import baseline_solve, exact, per_image

import unshade
from unshade.solver import photo_guide

# The solver was tuned on photos/, so none of these comes from there.
PHOTOS = (
    "files/heic/IMG_2927.HEIC",
    "files/heic/arrow.heic",
    "files/jpeg/DSCN0021.jpg",
    "files/raw/RAW_CANON_G1.CRW",
)
REPEATS = 7


def photographs():
    folder = Path(os.environ.get("UNSHADE_DATA", "unset"))
    if not folder.is_dir():
        sys.exit("Set UNSHADE_DATA to the folder of real photographs.")
    return [unshade.read_image(folder / name) for name in PHOTOS]


def batch(images, size):
    resized = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images]
    return torch.from_numpy(np.stack(resized)).permute(0, 3, 1, 2).contiguous()


def crops(images):
    """Two of 256 x 256 from each photograph, at the working size."""
    frames = batch(images, (1024, 768))
    return torch.cat([frames[..., 128:384, 192:448], frames[..., 384:640, 576:832]])


def timed(work, device, repeats):
    """The shortest time in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        if device == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times), result


def error(results, truths):
    pairs = zip(results, truths, strict=True)
    norm = torch.linalg.vector_norm
    return max(
        (norm(got.cpu() - true, dim=(1, 2, 3)) / norm(true, dim=(1, 2, 3))).max() for got, true in pairs
    )


def measure(images, backward, devices):
    """(seconds, error) for the baseline, and for our solver on each device."""
    guide = photo_guide(images)
    sides = [images, images.flip(1) - 0.5 * images.mean()] if backward else [images]
    truths = [per_image(exact, side, guide) for side in sides]

    def run(solve, device, repeats):
        (target, *gradient), colours = [side.to(device) for side in sides], guide.to(device)
        target = target.detach().requires_grad_(backward)

        def work():
            solved = solve(target, colours)
            return [solved.detach(), *(torch.autograd.grad(solved, target, gradient) if backward else ())]

        seconds, results = timed(work, device, repeats)
        return seconds, float(error(results, truths))

    ours = {device: run(unshade.bilateral_solve, device, REPEATS) for device in devices}
    return {"baseline": run(baseline_solve, "cpu", 2), **ours}


def report(work, figures):
    usual, usual_error = figures.pop("baseline")
    for device, (seconds, wrong) in figures.items():
        print(
            f"| {work} | {device} | {usual * 1e3:.0f} ms | {usual_error:.3%} "
            f"| {seconds * 1e3:.1f} ms | {wrong:.3%} | {usual / seconds:.1f}x |"
        )


def main():
    images = photographs()
    devices = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
    gpu = torch.cuda.get_device_name() if "cuda" in devices else "no GPU, so its rows are not measured"
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads, {gpu}\n")
    print("| work | device | baseline (CPU) | its error | unshade | its error | speed-up |")
    print("|---|---|---|---|---|---|---|")
    report("forward and backward, 8 crops of 256x256", measure(crops(images), True, devices))
    frames = batch(images, (1280, 720))
    for name, frame in zip(PHOTOS, frames.split(1), strict=True):
        report(f"forward, 1280x720, {Path(name).name}", measure(frame, False, devices))


if __name__ == "__main__":
    main()
