"""Opening each format but RAW and EXR. Only the header is read until `Raster.load` is called."""

import logging
import os
import struct
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import AvifImagePlugin, BmpImagePlugin, ImageFile, JpegImagePlugin, WebPImagePlugin
from PIL.ExifTags import Base

from unshade.errors import UnshadeError
from unshade.files import colour_spaces, exif
from unshade.files.photo import turn_back
from unshade.files.raster.decoding import Raster, to_full_range
from unshade.files.raster.jpegxl import open_jpegxl
from unshade.files.raster.radiance import open_radiance

# They log what is harmless, and raise what is not.
for library in ("imagecodecs", "tifffile"):
    logging.getLogger(library).addHandler(logging.NullHandler())

_LARGEST_PROFILE = 2**24
_END_OF_JPEG = b"\xff\xd9"
_NOT_RGB = "it is neither RGB nor grey. Save it as RGB."


_Reader = Callable[[Path], ImageFile.ImageFile]


def _open_with_pillow(reader: _Reader, path: Path) -> Raster:
    """Not through `Image.open`, whose pixel limit is below a large sensor's."""
    with reader(path) as image:
        if image.mode == "CMYK":
            raise UnshadeError(_NOT_RGB)
        tags = exif.read_tags(image.info.get("exif"))
        return Raster(
            *image.size, 8, partial(_load_with_pillow, reader, path), image.info.get("icc_profile"), tags=tags
        )


def _load_with_pillow(reader: _Reader, path: Path) -> np.ndarray:
    with reader(path) as image:
        return np.asarray(image if image.mode in ("L", "RGB", "RGBA") else image.convert("RGB"))


def _open_jpeg(path: Path) -> Raster:
    return replace(_open_with_pillow(JpegImagePlugin.JpegImageFile, path), load=partial(_load_jpeg, path))


def _load_jpeg(path: Path) -> np.ndarray:
    content = path.read_bytes()
    # imagecodecs is quicker, but only Pillow notices that a file is cut short.
    if content.endswith(_END_OF_JPEG):
        return imagecodecs.jpeg8_decode(content)
    try:
        return _load_with_pillow(JpegImagePlugin.JpegImageFile, path)
    except OSError:
        # If only the end marker is missing, what is put before a new one cannot change the picture.
        one, other = (
            imagecodecs.jpeg8_decode(content.removesuffix(b"\xff") + filler + _END_OF_JPEG)
            for filler in (b"", b"\xa5" * 64)
        )
        if not np.array_equal(one, other):
            raise
        return one


def _open_png(path: Path) -> Raster:
    chunks = _png_chunks(path)
    width, height, bits = struct.unpack_from(">IIB", chunks[b"IHDR"])
    profile = None
    if b"iCCP" in chunks and b"cICP" not in chunks:
        packed = chunks[b"iCCP"].partition(b"\0")[2][1:]
        profile = zlib.decompressobj().decompress(packed, _LARGEST_PROFILE)
    tags = exif.read_tags(chunks.get(b"eXIf"))
    keyword, _, text = chunks.get(b"tEXt", b"").partition(b"\0")
    if keyword == b"Description":
        tags[Base.ImageDescription] = text.decode("latin-1")
    return Raster(
        width,
        height,
        bits,
        lambda: imagecodecs.png_decode(path.read_bytes()),
        profile,
        _png_space(chunks),
        tags,
    )


def _png_chunks(path: Path) -> dict[bytes, bytes]:
    """Pillow drops `cICP`, and finds a late `eXIf` only by decoding the picture."""
    chunks: dict[bytes, bytes] = {}
    with path.open("rb") as file:
        file.seek(8)
        while len(header := file.read(8)) == 8:
            length, name = struct.unpack(">I4s", header)
            if name == b"IEND":
                break
            if name in (b"IHDR", b"cICP", b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"eXIf", b"tEXt"):
                chunks.setdefault(name, file.read(length))
                length = 0
            file.seek(length + 4, os.SEEK_CUR)
    return chunks


def _png_space(chunks: dict[bytes, bytes]) -> colour_spaces.Space | None:
    if b"cICP" in chunks:
        return colour_spaces.from_code_points(*chunks[b"cICP"][:2])
    if b"sRGB" in chunks:
        return colour_spaces.SRGB
    gamma = int.from_bytes(chunks.get(b"gAMA", b"")) / 1e5
    if not gamma:
        return None
    # 1 / 2.2 is what writers put down for sRGB.
    curve = {1.0: None, 0.455: colour_spaces.SRGB.curve}.get(round(gamma, 3), colour_spaces.power(1 / gamma))
    white_first = [value / 1e5 for value in struct.unpack(">8I", chunks.get(b"cHRM", bytes(32)))]
    primaries = (*white_first[2:], *white_first[:2]) if all(white_first) else colour_spaces.SRGB_PRIMARIES
    return colour_spaces.from_primaries(primaries, curve)


def _open_tiff(path: Path) -> Raster:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        is_jpeg = page.photometric == tifffile.PHOTOMETRIC.YCBCR and page.compression in (6, 7)
        if page.photometric > tifffile.PHOTOMETRIC.PALETTE and not is_jpeg:
            raise UnshadeError(_NOT_RGB)
        if page.dtype is None or page.dtype.kind not in "buf" or page.samplesperpixel > 8:
            raise UnshadeError(
                "it holds signed numbers, or too many channels for a picture. "
                "Save it as 8-bit, 16-bit or float RGB."
            )
        bits = None if page.dtype.kind == "f" else page.bitspersample
        load = partial(_load_tiff, path)
        return Raster(
            page.imagewidth, page.imagelength, bits, load, page.iccprofile, tags=exif.read_tags(path)
        )


def _load_tiff(path: Path) -> np.ndarray:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        stored = page.asarray()
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE:
            return np.asarray(page.colormap).T[stored]
        if page.axes.startswith("S"):
            stored = np.moveaxis(stored, 0, -1)
        if page.extrasamples[:1] == (tifffile.EXTRASAMPLE.UNSPECIFIED,):
            stored = stored[..., : -len(page.extrasamples)]
        stored = to_full_range(stored, page.bitspersample)
        return ~stored if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE else stored


def _open_heif(path: Path) -> Raster:
    import pillow_heif

    heif = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
    tags = exif.read_tags(heif.info.get("exif"))
    # libheif has turned it upright already. That is undone, so that a scene can choose its own turn.
    orientation = exif.orientation(tags)
    width, height = heif.size[::-1] if orientation > 4 else heif.size
    bits, profile, space = heif.info["bit_depth"], heif.info.get("icc_profile"), _heif_space(heif)
    return Raster(width, height, bits, lambda: turn_back(np.array(heif), orientation), profile, space, tags)


def _heif_space(heif: Any) -> colour_spaces.Space:
    codes = heif.info.get("nclx_profile", {})
    return colour_spaces.from_code_points(
        codes.get("color_primaries", 2), codes.get("transfer_characteristics", 2)
    )


def _open_avif(path: Path) -> Raster:
    """Pillow finds its orientation, but drops its colour tags and all but 8 of its bits."""
    import pillow_heif

    heif = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
    bits = heif.info["bit_depth"]

    def load() -> np.ndarray:
        return to_full_range(imagecodecs.avif_decode(path.read_bytes(), 0, numthreads=0), bits)

    raster = _open_with_pillow(AvifImagePlugin.AvifImageFile, path)
    return replace(raster, bits=bits, load=load, tagged=_heif_space(heif))


OPENERS: dict[str, Callable[[Path], Raster]] = {
    "jpeg": _open_jpeg,
    "webp": partial(_open_with_pillow, WebPImagePlugin.WebPImageFile),
    "bmp": partial(_open_with_pillow, BmpImagePlugin.BmpImageFile),
    "png": _open_png,
    "tiff": _open_tiff,
    "heif": _open_heif,
    "avif": _open_avif,
    "jpegxl": open_jpegxl,
    "radiance": open_radiance,
}
