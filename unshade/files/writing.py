"""Writing pictures that say what they hold, so that `read_image` gives the same values back."""

import io
import zlib
from pathlib import Path

import imagecodecs
import numpy as np

from unshade.atomic import atomic_path
from unshade.colour import to_16_bit, to_display
from unshade.errors import UnshadeError
from unshade.files.spaces import SRGB_PRIMARIES, linear_profile, srgb_profile

# The first is the default.
_ENCODINGS = {
    ".exr": ("linear",),
    ".png": ("linear", "srgb"),
    ".tif": ("linear", "srgb"),
    ".tiff": ("linear", "srgb"),
    ".jpg": ("srgb",),
    ".jpeg": ("srgb",),
}
_END_OF_PNG_HEADER = 33


def write_image(path: str | Path, linear: np.ndarray, encoding: str | None = None) -> None:
    """Save linear (H, W), (H, W, 1), (H, W, 3) or, with alpha, (H, W, 4), in the suffix's format.

    EXR holds any float32 exactly. PNG and TIFF hold 0 to 1, as 16-bit linear, or as 8-bit sRGB
    with `encoding="srgb"`. JPEG is sRGB.
    """
    path = Path(path)
    _write(path, encode_image(linear, path.suffix, encoding))


def write_mask(path: str | Path, mask: np.ndarray) -> None:
    """Save bool (H, W) as a PNG that is white where it is true."""
    _write(Path(path), _png(mask.astype(bool) * np.uint8(255), "srgb"))


def encode_image(linear: np.ndarray, suffix: str, encoding: str | None = None) -> bytes:
    """The bytes that `write_image` would save."""
    suffix = suffix.lower()
    if suffix not in _ENCODINGS:
        raise UnshadeError(f"Cannot write {suffix!r} files. Choose from {', '.join(_ENCODINGS)}.")
    encoding = encoding or _ENCODINGS[suffix][0]
    if encoding not in _ENCODINGS[suffix]:
        raise UnshadeError(f"A {suffix} file is {' or '.join(_ENCODINGS[suffix])}, not {encoding}.")
    linear = np.asarray(linear)
    if linear.ndim < 2 or linear.shape[2:] not in ((), (1,), (3,), (4,)) or linear.dtype.kind not in "fb":
        raise UnshadeError(f"An image is float (H, W, 1, 3 or 4), not {linear.dtype} {linear.shape}.")
    linear = np.atleast_3d(linear)
    if suffix == ".exr":
        return _exr(linear)
    # Grey is saved as RGB, so that one profile serves and every editor multiplies layers alike.
    stored = _quantise(linear, encoding)
    stored = stored.repeat(3, axis=2) if stored.shape[2] == 1 else stored
    if suffix == ".png":
        return _png(stored, encoding)
    return _tiff(stored, encoding) if suffix.startswith(".tif") else _jpeg(stored[..., :3])


def _write(path: Path, content: bytes) -> None:
    with atomic_path(path, durable=False) as scratch:
        scratch.write_bytes(content)


def _quantise(linear: np.ndarray, encoding: str) -> np.ndarray:
    if encoding == "linear":
        return to_16_bit(linear)
    stored = to_display(linear)
    stored[..., 3:] = to_16_bit(linear[..., 3:]) >> 8
    return stored


def _exr(linear: np.ndarray) -> bytes:
    import OpenEXR

    channels = {{1: "Y", 3: "RGB", 4: "RGBA"}[linear.shape[2]]: np.ascontiguousarray(linear, np.float32)}
    if "Y" in channels:
        channels = {"Y": channels["Y"][..., 0]}
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "chromaticities": SRGB_PRIMARIES}
    buffer = io.BytesIO()
    OpenEXR.File(header, channels).write(buffer)
    return buffer.getvalue()


def _png(stored: np.ndarray, encoding: str) -> bytes:
    png = imagecodecs.png_encode(np.ascontiguousarray(stored), level=1, filter=imagecodecs.PNG.FILTER.SUB)
    if encoding == "srgb":
        tags = _chunk(b"sRGB", b"\1")
    else:
        profile = b"Linear sRGB\0\0" + zlib.compress(linear_profile())
        tags = _chunk(b"gAMA", (100_000).to_bytes(4)) + _chunk(b"iCCP", profile)
    return b"".join((png[:_END_OF_PNG_HEADER], tags, png[_END_OF_PNG_HEADER:]))


def _chunk(name: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + name + content + zlib.crc32(name + content).to_bytes(4)


def _tiff(stored: np.ndarray, encoding: str) -> bytes:
    import tifffile

    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer,
        stored,
        photometric="rgb",
        iccprofile=linear_profile() if encoding == "linear" else srgb_profile(),
        compression="zlib",
        compressionargs={"level": 1},
        predictor=True,
        metadata=None,
    )
    return buffer.getvalue()


def _jpeg(stored: np.ndarray) -> bytes:
    from PIL import Image

    buffer = io.BytesIO()
    Image.fromarray(stored).save(buffer, "JPEG", quality=92, subsampling=0, icc_profile=srgb_profile())
    return buffer.getvalue()
