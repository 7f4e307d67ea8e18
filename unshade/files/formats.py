"""Which files are photographs, by name, and of what format, by content."""

import re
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
    ".avif", ".bmp", ".exr", ".hdr", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".jxl",
    ".mpo", ".png", ".tif", ".tiff", ".webp",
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
_IS_VIDEO = "it is a video, and only still pictures can be read. Save the frames that you want as pictures."

DAMAGED = "it is damaged or cut short. Copy or export it again."

_SIGNATURES = {
    "jpeg": (b"\xff\xd8\xff",),
    "png": (b"\x89PNG",),
    "exr": (b"v/1\x01",),
    "tiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "bmp": (b"BM",),
    "jpegxl": (b"\xff\x0a", b"\0\0\0\x0cJXL "),
    "radiance": (b"#?",),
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
    return _IS_VIDEO if suffix in _VIDEO_SUFFIXES else None


def why_not_raw(path: Path) -> str:
    """The cause and the cure for a file that has no known signature, and that LibRaw has turned down."""
    with path.open("rb") as file:
        head = file.read(12)
    suffix, is_cr3 = path.suffix.lower(), head[4:12] == b"ftypcrx "
    if not head:
        return "it is empty. Copy it again."
    if reason := why_unreadable(path):
        return reason
    if (head[4:8] == b"ftyp" and not is_cr3) or head[8:12] == b"AVI " or head.startswith(b"\x1a\x45\xdf\xa3"):
        return _IS_VIDEO
    if suffix == ".dng":
        return DAMAGED
    if suffix in RAW_SUFFIXES or is_cr3 or format_by_signature(head) == "tiff":
        kind = "High Efficiency RAW" if suffix == ".nef" else "a kind of RAW"
        return (
            f"it is damaged, cut short, or {kind} that LibRaw cannot decode. "
            "Copy it again, or convert it to DNG."
        )
    return "it is not a picture in any format that can be read. Save it as PNG, TIFF, JPEG or EXR."


def is_raw(path: str | Path) -> bool:
    """Whether only LibRaw could read this. The content decides: a tethered RAW may be named `.JPG`."""
    return format_of(Path(path)) == "raw"


def format_of(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(64)
    name = format_by_signature(head)
    if name == "tiff" and (path.suffix.lower() in RAW_SUFFIXES or head[8:11] == b"CR\2" or _has_sensor(path)):
        return "raw"
    return name


def format_by_signature(content: bytes) -> str:
    """From the first bytes alone, by which many RAW formats are "tiff"."""
    if content[4:8] == b"ftyp" and re.search(b"avi[fs]", content[8 : int.from_bytes(content[:4])]):
        return "avif"
    if content[4:8] == b"ftyp" and content[8:12] in _HEIF_BRANDS:
        return "heif"
    if content[8:12] == b"WEBP":
        return "webp"
    return next((name for name, starts in _SIGNATURES.items() if content.startswith(starts)), "raw")


def _has_sensor(path: Path) -> bool:
    """Most RAW formats are TIFFs, with a preview first and the sensor's data under it."""
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        return tiff.pages.first.is_dng or bool(sensor_pages(tiff))


def is_cut_raw(path: Path) -> bool:
    """Whether its data runs past its end. Only Sony's and Nikon's lengths are to be trusted."""
    if not str(read_tags(path).get(Base.Make)).upper().startswith(("SONY", "NIKON")):
        return False
    import tifffile

    # Some early files are TIFFs in name only.
    with suppress(tifffile.TiffFileError), tifffile.TiffFile(path) as tiff:
        return any(map(runs_past_end, sensor_pages(tiff)))
    return False


def sensor_pages(tiff: Any) -> list[Any]:
    """The pictures in a TIFF file that hold a sensor's data."""
    first = tiff.pages.first
    return [
        page for page in (first, *(first.pages or ())) if page.keyframe.photometric in _SENSOR_PHOTOMETRICS
    ]


def runs_past_end(page: Any) -> bool:
    return np.add(page.dataoffsets, page.databytecounts).max(initial=0) > page.parent.filehandle.size
