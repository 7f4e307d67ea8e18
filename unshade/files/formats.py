"""Which files are photographs, by name, and of what format, by content."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL.ExifTags import Base

from unshade.files.exif import read_tags

RAW_SUFFIXES = frozenset({
    ".3fr", ".arq", ".arw", ".bay", ".bmq", ".cap", ".cr2", ".cr3", ".crw", ".cs1", ".dc2", ".dcr", ".dcs",
    ".dng", ".erf", ".fff", ".gpr", ".iiq", ".k25", ".kc2", ".kdc", ".mdc", ".mef", ".mos", ".mrw", ".nef",
    ".nrw", ".orf", ".ori", ".pef", ".pxn", ".qtk", ".raf", ".raw", ".rdc", ".rw2", ".rwl", ".sr2", ".srf",
    ".srw", ".sti", ".x3f",
})  # fmt: skip
_RASTER_SUFFIXES = frozenset({
    ".bmp", ".exr", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".png", ".tif",
    ".tiff", ".webp",
})  # fmt: skip
_VIDEO_SUFFIXES = frozenset({
    ".3gp", ".avi", ".braw", ".crm", ".flv", ".insv", ".m2ts", ".m4v", ".mkv", ".mlv", ".mov", ".mp4",
    ".mpeg", ".mpg", ".mts", ".mxf", ".nev", ".ogv", ".r3d", ".webm", ".wmv",
})  # fmt: skip
_OTHER_PICTURE_SUFFIXES = frozenset({
    ".apng", ".ari", ".cin", ".dds", ".dpx", ".eip", ".fit", ".fits", ".gif", ".insp", ".j2k", ".jp2", ".jpx",
    ".jxr", ".kra", ".pam", ".pbm", ".pcx", ".pfm", ".pgm", ".pnm", ".ppm", ".psb", ".psd", ".qoi", ".sgi",
    ".tga", ".wdp", ".xcf",
})  # fmt: skip
IS_VIDEO = "it is a video. Save the frames that you want as pictures, or move it out of the folder."

_SIGNATURES = {
    "jpeg": (b"\xff\xd8\xff",),
    "png": (b"\x89PNG",),
    "exr": (b"v/1\x01",),
    "tiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "bmp": (b"BM",),
}
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_SENSOR_PHOTOMETRICS = (32803, 34892)


def is_photo(path: str | Path) -> bool:
    """Whether the name is a photograph's, and not a sidecar's or a hidden file's such as `._IMG.JPG`."""
    path = Path(path)
    suffix = path.suffix.lower()
    return not path.name.startswith(".") and (suffix in RAW_SUFFIXES or suffix in _RASTER_SUFFIXES)


def why_unreadable(path: Path) -> str | None:
    """The cause and the cure, if the name is that of a video or of a picture in a format that is not read."""
    suffix = "" if path.name.startswith(".") else path.suffix.lower()
    if suffix in _OTHER_PICTURE_SUFFIXES:
        return f"{suffix[1:].upper()} pictures cannot be read. Save it as PNG, TIFF or EXR."
    return IS_VIDEO if suffix in _VIDEO_SUFFIXES else None


def is_raw(path: str | Path) -> bool:
    """Whether only LibRaw could read this. The content decides: a tethered RAW may be named `.JPG`."""
    return format_of(Path(path)) == "raw"


def format_of(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(12)
    name = format_by_signature(head)
    if name == "tiff" and (path.suffix.lower() in RAW_SUFFIXES or head[8:11] == b"CR\2" or _has_sensor(path)):
        return "raw"
    return name


def format_by_signature(content: bytes) -> str:
    """From the first 12 bytes alone, by which many RAW formats are "tiff"."""
    if content[4:8] == b"ftyp" and content[8:12] in _HEIF_BRANDS:
        return "heif"
    if content[8:12] == b"WEBP":
        return "webp"
    return next((name for name, starts in _SIGNATURES.items() if content.startswith(starts)), "raw")


def _has_sensor(path: Path) -> bool:
    """Most RAW formats are TIFFs, with a preview first and the sensor's data under it."""
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        return tiff.pages.first.is_dng or any(map(_is_sensor, _first_pages(tiff)))


def is_cut_raw(path: Path) -> bool:
    """Whether its data runs past its end. Only a DNG's, a Sony's and a Nikon's lengths are to be trusted."""
    tags = read_tags(path)
    is_dng = Base.DNGVersion in tags
    if not is_dng and not str(tags.get(Base.Make)).upper().startswith(("SONY", "NIKON")):
        return False
    import tifffile

    # Some early files are TIFFs in name only.
    with suppress(tifffile.TiffFileError), tifffile.TiffFile(path) as tiff:
        pages = [page for page in _first_pages(tiff) if is_dng or _is_sensor(page)]
        ends = (np.add(page.dataoffsets, page.databytecounts).max(initial=0) for page in pages)
        return max(ends, default=0) > path.stat().st_size
    return False


def _first_pages(tiff: Any) -> list[Any]:
    return [tiff.pages.first, *(tiff.pages.first.pages or ())]


def _is_sensor(page: Any) -> bool:
    return page.keyframe.photometric in _SENSOR_PHOTOMETRICS
