"""Writing pictures that say what they hold, so that `read_image` gives the same values back."""

import io
import zlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np

from unshade.atomic import atomic_path
from unshade.errors import UnshadeError
from unshade.files.colour_spaces import SRGB_PRIMARIES, linear_profile, srgb_profile
from unshade.files.exif import DARKENED
from unshade.image.colour import linear_to_srgb, to_16_bit, to_display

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
# On a large photograph in float, compression takes seconds and saves about a twentieth.
_LARGEST_COMPRESSED = 2_000_000


def write_image(
    path: str | Path,
    linear: np.ndarray,
    encoding: str | None = None,
    *,
    bits: int | None = None,
    stops: int = 0,
) -> None:
    """Save linear (H, W), (H, W, 1), (H, W, 3) or, with alpha, (H, W, 4), in the suffix's format.

    EXR holds any float32 exactly. PNG and TIFF hold 0 to 1, as 16-bit linear, or as 8-bit sRGB
    with `encoding="srgb"`, which `bits=16` makes 16-bit. JPEG is sRGB. With `stops`, a PNG or TIFF is
    stored that many stops darker to hold more than 1, and says so in its description, which `read_image`
    obeys.
    """
    _save(Path(path), _saver(linear, Path(path).suffix, encoding, bits, stops))


def write_exr_layers(path: Path, layers: Mapping[str, np.ndarray]) -> None:
    """Save pictures of one size as the named layers of one EXR. The layer named "" is its own RGB."""
    channels = {
        f"{name}.{letter}".removeprefix("."): np.broadcast_to(layer, (*layer.shape[:2], 3))[..., index]
        for name, layer in layers.items()
        for index, letter in enumerate("RGB")
    }
    _save(path, partial(_exr, channels))


def write_mask(path: str | Path, mask: np.ndarray) -> None:
    """Save bool (H, W) as a PNG that is white where it is true."""
    _save(Path(path), partial(_png, mask.astype(bool) * np.uint8(255), "srgb", None))


def encode_image(linear: np.ndarray, suffix: str, encoding: str | None = None) -> bytes:
    """The bytes that `write_image` would save."""
    buffer = io.BytesIO()
    _saver(linear, suffix, encoding)(buffer)
    return buffer.getvalue()


def _save(path: Path, save: Callable[[BinaryIO], None]) -> None:
    with atomic_path(path, durable=False) as scratch, scratch.open("wb") as file:
        save(file)


def _saver(
    linear: np.ndarray, suffix: str, encoding: str | None, bits: int | None = None, stops: int = 0
) -> Callable[[BinaryIO], None]:
    """Refuses what cannot be written, before any file is made."""
    suffix = suffix.lower()
    if suffix not in _ENCODINGS:
        raise UnshadeError(
            f"files that end in {suffix!r} cannot be written. Choose from {', '.join(_ENCODINGS)}."
        )
    encoding = encoding or _ENCODINGS[suffix][0]
    if encoding not in _ENCODINGS[suffix]:
        raise UnshadeError(
            f"a {suffix} file cannot have the encoding {encoding}. Choose {' or '.join(_ENCODINGS[suffix])}."
        )
    is_png_or_tiff = suffix in (".png", ".tif", ".tiff")
    if bits is not None and (bits != 16 or not is_png_or_tiff):
        raise UnshadeError("bits can only be 16, for a PNG or TIFF file. Leave it out otherwise.")
    linear = np.asarray(linear)
    if linear.ndim < 2 or linear.shape[2:] not in ((), (1,), (3,), (4,)) or linear.dtype.kind not in "fb":
        raise UnshadeError(
            f"the image is {linear.dtype} of shape {linear.shape}. "
            "Give floats of shape (H, W) or (H, W, C), with C of 1, 3 or 4."
        )
    linear = np.atleast_3d(linear)
    if suffix == ".exr":
        count = linear.shape[2]
        return partial(_exr, {"Y": linear[..., 0]} if count == 1 else {"RGBA"[:count]: linear})
    description = None
    if stops and is_png_or_tiff:
        linear = linear * np.array([2.0**-stops] * 3 + [1], np.float32)[: linear.shape[2]]
        description = DARKENED.format(stops)
    # Grey is saved as RGB, so that one profile serves and every editor multiplies layers alike.
    stored = _quantise(linear, encoding, bits)
    stored = stored.repeat(3, axis=2) if stored.shape[2] == 1 else stored
    if suffix == ".png":
        return partial(_png, stored, encoding, description)
    return (
        partial(_tiff, stored, encoding, description)
        if suffix.startswith(".tif")
        else partial(_jpeg, stored[..., :3])
    )


def _quantise(linear: np.ndarray, encoding: str, bits: int | None) -> np.ndarray:
    if encoding == "linear":
        return to_16_bit(linear)
    if bits:
        # By bands, which stay in the processor's cache.
        bands = np.array_split(linear, 1 + len(linear) // 16)
        stored = np.concatenate([to_16_bit(linear_to_srgb(band)) for band in bands])
    else:
        stored = to_display(linear)
    stored[..., 3:] = to_16_bit(linear[..., 3:]) >> (0 if bits else 8)
    return stored


def _exr(channels: dict[str, np.ndarray], file: BinaryIO) -> None:
    import OpenEXR

    channels = {name: np.ascontiguousarray(pixels, np.float32) for name, pixels in channels.items()}
    height, width = next(iter(channels.values())).shape[:2]
    compression = OpenEXR.NO_COMPRESSION if height * width > _LARGEST_COMPRESSED else OpenEXR.ZIP_COMPRESSION
    OpenEXR.File({"compression": compression, "chromaticities": SRGB_PRIMARIES}, channels).write(file)


def _png(stored: np.ndarray, encoding: str, description: str | None, file: BinaryIO) -> None:
    png = imagecodecs.png_encode(np.ascontiguousarray(stored), level=1, filter=imagecodecs.PNG.FILTER.SUB)
    if encoding == "srgb":
        tags = _chunk(b"sRGB", b"\1")
    else:
        profile = b"Linear sRGB\0\0" + zlib.compress(linear_profile())
        tags = _chunk(b"gAMA", (100_000).to_bytes(4)) + _chunk(b"iCCP", profile)
    if description:
        tags += _chunk(b"tEXt", b"Description\0" + description.encode())
    file.writelines((png[:_END_OF_PNG_HEADER], tags, png[_END_OF_PNG_HEADER:]))


def _chunk(name: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + name + content + zlib.crc32(name + content).to_bytes(4)


def _tiff(stored: np.ndarray, encoding: str, description: str | None, file: BinaryIO) -> None:
    import tifffile

    tifffile.imwrite(
        file,
        stored,
        photometric="rgb",
        description=description,
        iccprofile=linear_profile() if encoding == "linear" else srgb_profile(),
        compression="zlib",
        compressionargs={"level": 1},
        predictor=True,
        metadata=None,
    )


def _jpeg(stored: np.ndarray, file: BinaryIO) -> None:
    from PIL import Image

    Image.fromarray(stored).save(file, "JPEG", quality=92, subsampling=0, icc_profile=srgb_profile())
