"""Reading a photograph of any format."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np

from unshade.errors import UnshadeError
from unshade.files import exif
from unshade.files.formats import DAMAGED, format_of
from unshade.files.photo import Header, Photo, PhotoInfo, refuse_oversized
from unshade.files.raster.containers import OPENERS
from unshade.files.raster.decoding import ENCODINGS, Raster
from unshade.files.raster.exr import open_exr


def read_image(path: str | Path, encoding: str | None = None) -> np.ndarray:
    """A photograph as float32 (H, W, 3): linear, upright, with sRGB primaries.

    A file's profile or tag decides its encoding. Without one, 8-bit is sRGB, float is linear, and
    16-bit needs `encoding`: "linear" or "srgb". "force-linear" and "force-srgb" override what any
    file but a RAW says.
    """
    return read_photo(path, encoding).pixels


def read_photo(
    path: str | Path,
    encoding: str | None = None,
    *,
    long_side: int | None = None,
    balance: Sequence[float] | None = None,
    orientation: int | None = None,
    legacy: bool = False,
) -> Photo:
    """`read_image`, with masks and metadata.

    `long_side` gives what `shrink` would, in less time. `balance` (for RAW) and `orientation` stand
    in for the file's own, so that the frames of a scene agree. `legacy` is for frames from a format-1
    store, whose masks and registration fit a RAW that is neither cropped nor undistorted.
    """
    path = Path(path)
    with open_raster(path, encoding, legacy=legacy) as raster:
        if raster:
            photo, own = raster.photo(encoding, long_side), raster.orientation
        else:
            from unshade.files.raw.decoding import read_raw

            photo, own = read_raw(path, long_side, balance, legacy)
        return photo.turned(orientation or own)


def probe(path: str | Path, encoding: str | None = None, *, legacy: bool = False) -> PhotoInfo:
    """What a file says, without its pixels. Most RAWs are still unpacked. `read_photo` has it as `info`."""
    path = Path(path)
    with open_raster(path, encoding, legacy=legacy) as raster:
        if raster:
            return raster.info(encoding).turned(raster.orientation)
        from unshade.files.raw.decoding import probe_raw

        return probe_raw(path, legacy)


def read_header(path: Path, *, legacy: bool = False) -> Header:
    """Less than `probe`, but nothing is unpacked and no encoding is needed."""
    with open_raster(path, legacy=legacy) as raster:
        if raster:
            return raster.header
        from unshade.files.raw.decoding import raw_header

        return raw_header(path, legacy)


def time_taken(path: Path) -> datetime | None:
    """By the camera's clock, and for most RAW formats without unpacking."""
    return exif.settings(exif.read_tags(path)).get("taken") or probe(path, "force-srgb").taken


@contextmanager
def open_raster(path: Path, encoding: str | None = None, *, legacy: bool = False) -> Iterator[Raster | None]:
    """Open a file, giving None for RAW, and make any failure in the block one line that names it."""
    if encoding is not None and encoding not in ENCODINGS:
        raise UnshadeError(f"{encoding!r} is not an encoding. Choose from {', '.join(ENCODINGS)}.")
    try:
        name = format_of(path)
        opener = partial(open_exr, legacy=legacy) if name == "exr" else OPENERS.get(name)
        raster = opener(path) if opener else None
        if raster:
            refuse_oversized(raster.width, raster.height)
        yield raster
    except UnshadeError as error:
        raise UnshadeError(f"{path}: {error}") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise UnshadeError(f"{path}: {error.strerror}. Give the path of a readable picture.") from None
    except MemoryError:
        raise UnshadeError(f"{path}: there is not enough memory to decode it. Scale it down.") from None
    except ImportError:
        raise
    except Exception as error:
        # The decoders raise a dozen kinds of error for a damaged file.
        raise UnshadeError(f"{path}: {DAMAGED}") from error
