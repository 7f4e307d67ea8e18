"""New pixels in a file like the one that they came from, with its profile, orientation and metadata."""

import io
import struct
from collections.abc import Callable
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image, JpegImagePlugin
from PIL.ExifTags import IFD, Base

from unshade.files.colour_spaces import srgb_profile
from unshade.files.raster.decoding import Raster

Parts = list[bytes | memoryview]

_QUALITY = 95
_SUBSAMPLINGS = {1: "422", 2: "420"}
_END_OF_PNG_HEADER = 33
_PNG_METADATA = (b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"eXIf", b"tEXt", b"zTXt", b"iTXt", b"pHYs")
_GEOTIFF_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)
_TIFF_METADATA = {
    Base.ImageDescription, Base.Make, Base.Model, Base.Orientation, Base.XResolution, Base.YResolution,
    Base.ResolutionUnit, Base.Software, Base.DateTime, Base.Artist, Base.Copyright, Base.XMLPacket,
    *_GEOTIFF_TAGS,
}  # fmt: skip
# A maker's note and the interoperability block hold offsets into the old file.
_EXIF_TAGS = {Base.ExposureTime, Base.FNumber, *range(34850, 37723), *range(40960, 42100)} - {
    IFD.GPSInfo, IFD.MakerNote, IFD.Interop
}  # fmt: skip


def _pack_jpeg(source: Path, raster: Raster, stored: np.ndarray) -> Parts:
    with JpegImagePlugin.JpegImageFile(source) as image:
        segments, subsampling = image.applist, _SUBSAMPLINGS.get(JpegImagePlugin.get_sampling(image), "444")
    jpeg = memoryview(imagecodecs.jpeg8_encode(stored, _QUALITY, subsampling=subsampling))
    parts: Parts = [jpeg[:2]]
    for name, content in segments:
        # Adobe's segment describes the old pixels, and MPF lists pictures that followed them.
        if name != "APP14" and not content.startswith(b"MPF\0"):
            marker = 0xFFFE if name == "COM" else 0xFFE0 + int(name.removeprefix("APP"))
            parts += [struct.pack(">HH", marker, len(content) + 2), content]
    # The encoder begins with a JFIF segment of its own.
    return [*parts, jpeg[4 + int.from_bytes(jpeg[4:6]) :]]


def _pack_png(source: Path, raster: Raster, stored: np.ndarray) -> Parts:
    old, at, chunks = source.read_bytes(), _END_OF_PNG_HEADER, []
    while (name := old[at + 4 : at + 8]) not in (b"IEND", b""):
        end = at + 12 + int.from_bytes(old[at : at + 4])
        chunks += [old[at:end]] if name in _PNG_METADATA else []
        at = end
    png = memoryview(imagecodecs.png_encode(stored, level=1, filter=imagecodecs.PNG.FILTER.SUB))
    return [png[:_END_OF_PNG_HEADER], *chunks, png[_END_OF_PNG_HEADER:]]


def pack_tiff(source: Path, raster: Raster, stored: np.ndarray) -> Parts:
    """Uncompressed, behind tags that Pillow lays out: tifffile writes no EXIF, and Pillow no 16-bit RGB."""
    height, width, channels = stored.shape
    tags = Image.Exif()
    tags.endian = "<"
    tags.update({tag: value for tag, value in raster.tags.items() if tag in _TIFF_METADATA})
    tags.update({
        Base.ImageWidth: width,
        Base.ImageLength: height,
        Base.BitsPerSample: (8 * stored.itemsize,) * channels,
        Base.Compression: 1,
        Base.PhotometricInterpretation: 2 if channels >= 3 else 1,
        Base.StripOffsets: 0,  # Pillow counts it from the end of the tags.
        Base.SamplesPerPixel: channels,
        Base.RowsPerStrip: height,
        Base.StripByteCounts: stored.nbytes,
        Base.SampleFormat: (3 if stored.dtype.kind == "f" else 1,) * channels,
    })  # fmt: skip
    # A palette is decoded to 16 bits, which would be ambiguous without a profile.
    from_palette = raster.bits == 8 and stored.itemsize == 2
    optional = {
        Base.ExtraSamples: channels in (2, 4) and (raster.tags.get(Base.ExtraSamples) or 2),
        Base.InterColorProfile: raster.profile or (from_palette and srgb_profile()),
        IFD.Exif: {tag: value for tag, value in raster.tags.items() if tag in _EXIF_TAGS},
        IFD.GPSInfo: raster.tags.get(IFD.GPSInfo),
    }
    tags.update({tag: value for tag, value in optional.items() if value})
    pixels = np.ascontiguousarray(stored, stored.dtype.newbyteorder("<"))
    return [tags.tobytes().removeprefix(b"Exif\0\0"), pixels.data]


def _pack_with_pillow(source: Path, raster: Raster, stored: np.ndarray) -> Parts:
    with Image.open(source) as old:
        name, metadata = (
            old.format,
            {key: old.info[key] for key in ("exif", "icc_profile", "xmp") if old.info.get(key)},
        )
    image, buffer = Image.fromarray(stored[..., 0] if stored.shape[2] == 1 else stored), io.BytesIO()
    image.save(buffer, name, quality=_QUALITY, lossless=b"VP8L" in source.read_bytes(), **metadata)
    return [buffer.getvalue()]


def _pack_heif(source: Path, raster: Raster, stored: np.ndarray) -> Parts:
    import pillow_heif

    info = pillow_heif.open_heif(source, convert_hdr_to_8bit=False).info
    mode = ("L", "LA", "RGB", "RGBA")[stored.shape[2] - 1] + (";16" if stored.itemsize == 2 else "")
    heif, buffer = pillow_heif.from_bytes(mode, stored.shape[1::-1], stored.tobytes()), io.BytesIO()
    heif.info.update(
        {key: info[key] for key in ("exif", "xmp", "icc_profile", "nclx_profile") if info.get(key)}
    )
    heif.save(buffer, quality=80, enc_params={"preset": "ultrafast"})
    return [buffer.getvalue()]


PACKERS: dict[str, Callable[[Path, Raster, np.ndarray], Parts]] = {
    "jpeg": _pack_jpeg,
    "png": _pack_png,
    "tiff": pack_tiff,
    "webp": _pack_with_pillow,
    "bmp": _pack_with_pillow,
    "heif": _pack_heif,
}
