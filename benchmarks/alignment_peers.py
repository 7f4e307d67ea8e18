"""OpenCV's ECC on gradient magnitude, started from phase correlation: the best of the usual aligners.

    python benchmarks/alignment_peers.py CASES

prints what `curate check --json` would. Each frame is aligned to the first, and one that lies more
than 1 px from the median of all is flagged.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np


def edges(file: Path) -> np.ndarray:
    image = cv2.GaussianBlur(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE).astype(np.float32), (0, 0), 1)
    return np.sqrt(cv2.magnitude(cv2.Sobel(image, -1, 1, 0), cv2.Sobel(image, -1, 0, 1)))


def ecc(first: np.ndarray, other: np.ndarray) -> np.ndarray:
    window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
    (dx, dy), _ = cv2.phaseCorrelate(other.copy(), first.copy(), window)
    start = np.array([[1, 0, dx], [0, 1, dy]], np.float32)
    try:
        _, found = cv2.findTransformECC(
            other, first, start.copy(), cv2.MOTION_EUCLIDEAN, (3, 50, 1e-4), None, 1
        )
    except cv2.error:
        found = start
    return np.vstack([found, [0, 0, 1]])


def check(folder: Path) -> dict:
    files = sorted(folder.iterdir())
    first, *others = map(edges, files)
    poses = [np.eye(3), *(ecc(first, other) for other in others)]
    centres = np.array(poses)[:, :2] @ [first.shape[1] / 2, first.shape[0] / 2, 1]
    shifts = np.linalg.norm(centres - np.median(centres, 0), axis=1)
    frames = [
        {"name": file.name, "to_reference": pose.tolist(), "flags": ["shifted"] if shift > 1 else []}
        for file, pose, shift in zip(files, poses, shifts, strict=True)
    ]
    return {"scene": folder.name, "frames": frames}


if __name__ == "__main__":
    print(json.dumps([check(folder) for folder in sorted(Path(sys.argv[1]).iterdir())]))
