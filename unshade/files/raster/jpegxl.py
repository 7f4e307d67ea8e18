"""Opening JPEG XL files, with OpenImageIO: imagecodecs does not tell their colour space."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import imagecodecs
import numpy as np
from PIL.ExifTags import Base

from unshade.files import colour_spaces, exif
from unshade.files.photo import refuse_oversized
from unshade.files.raster.decoding import Raster

_ASPECT_RATIOS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_PQ_AND_HLG = (16, 18)


def open_jpegxl(path: Path) -> Raster:
    """The pixels come upright, and are decoded at once."""
    import OpenImageIO

    content = path.read_bytes()
    boxes = dict(reversed(list(_boxes(content))))
    refuse_oversized(*_size(boxes.get(b"jxlc") or boxes[b"jxlp"][4:]))
    # OpenImageIO takes no name that is not UTF-8, and tries other formats if the suffix is wrong.
    with TemporaryDirectory() as folder:
        copy = Path(folder, "picture.jxl")
        copy.write_bytes(content)
        file = OpenImageIO.ImageInput.open(str(copy))
        if not file:
            raise ValueError(OpenImageIO.geterror())
        spec, stored = file.spec(), np.asarray(file.read_image("unknown"))
        file.close()
    tags = exif.read_tags(boxes.get(b"Exif", b"")[4:]) | {Base.Orientation.value: 1}
    bits = None if stored.dtype.kind == "f" else 8 * stored.itemsize
    # The profile that libjxl makes up for an HDR file holds a tone curve.
    codes = spec.getattribute("CICP")
    if codes and codes[1] in _PQ_AND_HLG:
        profile, space = None, colour_spaces.from_code_points(*codes[:2])
    else:
        profile, space = np.asarray(spec.getattribute("ICCProfile"), np.uint8).tobytes(), None
    return Raster(spec.width, spec.height, bits, lambda: stored, profile, space, tags)


def _boxes(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The EXIF block, and the start of each piece of the codestream."""
    if content.startswith(b"\xff\x0a"):
        yield b"jxlc", content[:16]
        return
    at = 0
    while at < len(content):
        length, name, start = int.from_bytes(content[at : at + 4]), content[at + 4 : at + 8], at + 8
        if length == 1:
            length, start = int.from_bytes(content[start : start + 8]), start + 8
        at = at + length if length else len(content)
        if name == b"brob" and content[start : start + 4] == b"Exif":
            yield b"Exif", bytes(imagecodecs.brotli_decode(content[start + 4 : at]))
        else:
            yield name, content[start : at if name == b"Exif" else start + 20]


def _size(codestream: bytes) -> tuple[int, int]:
    """Width and height from the header, so that too large a picture is never decoded."""
    bits = int.from_bytes(codestream[2:], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 2**count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height, ratio = side(), _ASPECT_RATIOS[take(3)]
    return height * ratio[0] // ratio[1] if ratio else side(), height
