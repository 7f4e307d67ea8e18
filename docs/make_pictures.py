"""Remake the README's two pictures of results: `python docs/make_pictures.py ASSETS`.

The rooms' numbers are below a million, so no training set holds them.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

import unshade
from unshade.image.colour import to_display
from unshade.render import Assets, trace_scene

IMAGES = Path(__file__).with_name("images")
SIZE = (600, 400)
LIGHT_COLOURS = np.float32([[0.85, 1, 1.2], [1.25, 1, 0.7], [1, 1, 1], [1.15, 1, 0.8]])


def photographs(number: int, assets: Assets) -> list[np.ndarray]:
    room = trace_scene(number, size=SIZE, lights=4, kind="room", assets=assets)
    added = room.highlights + (1 - room.cover) * room.outside[:, None, None]
    frames = (room.reflectance * room.shading + added[..., None]) * LIGHT_COLOURS[:, None, None]
    return [np.minimum(frame * 0.2 / frame[room.valid].mean(), 1) for frame in frames]


def save(name: str, picture: np.ndarray) -> None:
    cv2.imwrite(str(IMAGES / name), to_display(picture)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])


if __name__ == "__main__":
    assets = Assets(Path(sys.argv[1]))
    photograph = photographs(18, assets)[0]
    layers = unshade.decompose(photograph)
    save(
        "result.jpg",
        np.hstack([photograph, layers.reflectance, 0.3 * layers.shading / np.median(layers.shading)]),
    )
    frames = photographs(23, assets)
    corners = np.vstack([np.hstack(frames[:2]), np.hstack(frames[2:])])
    corners = cv2.resize(corners, SIZE, interpolation=cv2.INTER_AREA)
    save("reflectance.jpg", np.hstack([corners, unshade.decompose_set(frames)[0].reflectance]))
