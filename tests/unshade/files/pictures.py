"""Pictures and files made without the code under test."""

import struct
import zlib

import cv2
import numpy as np
from PIL import Image

# The published matrices from linear sRGB.
TO_P3 = np.array([[0.822462, 0.177538, 0], [0.033194, 0.966806, 0], [0.017083, 0.072397, 0.910520]])
TO_ADOBE = np.array([[0.715126, 0.284874, 0], [0, 1, 0], [0, 0.041162, 0.958838]])
TO_ACESCG = np.array(
    [[0.613097, 0.339523, 0.047379], [0.070194, 0.916354, 0.013452], [0.020616, 0.10957, 0.869815]]
)


def ramp(width=64, height=48):
    """Smooth, so that demosaicing is exact, and different under every turn and flip."""
    across, down = np.meshgrid(np.linspace(0, 1, width), np.linspace(0, 1, height))
    return np.dstack([0.1 + 0.6 * across, 0.1 + 0.5 * down, 0.2 + 0.2 * across + 0.1 * down]).astype("f4")


def lit(light, scene=0, width=96, height=64):
    """A linear frame of a still scene of tiles."""
    tiles = np.random.default_rng(scene).uniform(0.1, 0.8, (height // 8, width // 8, 3))
    shading = np.random.default_rng([scene, light]).uniform(0.2, 1, (2, 3))
    tiles = cv2.resize(tiles, (width, height), interpolation=cv2.INTER_NEAREST)
    return (tiles * cv2.resize(shading, (width, height))[..., None]).astype("f4")


def encoded(linear, white=255):
    curved = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.rint(curved * white).astype("u1" if white == 255 else "u2")


def exif(orientation=1, **named):
    from PIL.ExifTags import IFD, Base

    block = Image.Exif()
    block[Base.Orientation] = orientation
    block.get_ifd(IFD.Exif).update({Base[name]: value for name, value in named.items()})
    return block


def save(path, linear, **options):
    """As an ordinary 8-bit file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(encoded(linear)).save(path, **{"quality": 98, "subsampling": 0, **options})
    return path


def chunk(name, content):
    return struct.pack(">I", len(content)) + name + content + struct.pack(">I", zlib.crc32(name + content))


def save_png(path, rgb, *chunks):
    png = cv2.imencode(".png", rgb[..., ::-1])[1].tobytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png[:33] + b"".join(chunks) + png[33:])
    return path
