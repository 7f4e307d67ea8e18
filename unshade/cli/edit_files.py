"""Retexturing and swapping light, from files to files."""

import os
from pathlib import Path

import numpy as np

from unshade.atomic import atomic_paths
from unshade.cli.decomposer import Decomposer, check_same_size, read_region
from unshade.cli.paths import distinct_names, refuse_overwriting, refuse_unwritable
from unshade.edit import retexture, swap_lighting
from unshade.errors import UnshadeError
from unshade.files import read_photo, write_image
from unshade.image.colour import srgb_to_linear

# A finished picture is for looking at, unless its format is one for further work.
_ENCODINGS = {
    ".png": "srgb",
    ".jpg": "srgb",
    ".jpeg": "srgb",
    ".tif": "linear",
    ".tiff": "linear",
    ".exr": "linear",
}


def retexture_file(
    photo: Path,
    mask: Path,
    surface: Path | str,
    out: Path,
    decomposer: Decomposer,
    *,
    tile: int | None = None,
    keep_pattern: bool = False,
    overwrite: bool = False,
) -> None:
    """`surface` is a texture's path, or a colour as CSS names it."""
    if out.suffix.lower() not in _ENCODINGS:
        raise UnshadeError(f"--out is the picture to write: end its name in one of {', '.join(_ENCODINGS)}.")
    inputs = [photo, mask, surface] if isinstance(surface, Path) else [photo, mask]
    _refuse([out], inputs, overwrite)
    decomposer.load()
    _write(out, _retextured(photo, mask, surface, decomposer, tile, keep_pattern))


def swap_files(
    first: Path,
    second: Path,
    out: Path,
    decomposer: Decomposer,
    *,
    suffix: str = ".png",
    overwrite: bool = False,
) -> list[Path]:
    """Write each frame under the other's light into the folder `out`."""
    one, other = distinct_names([first, second], [Path(first.stem), Path(second.stem)])
    results = [out / f"{one}_lit_as_{other}{suffix}", out / f"{other}_lit_as_{one}{suffix}"]
    _refuse(results, [first, second], overwrite)
    decomposer.load()
    frames = [decomposer.read(first), decomposer.read(second)]
    check_same_size(first, frames[0][0], second, frames[1][0])
    # Each frame is let go as soon as it is split.
    swapped = swap_lighting(decomposer.decompose(*frames.pop(0)), decomposer.decompose(*frames.pop(0)))
    with atomic_paths(results) as files:
        for file, image in zip(files, swapped, strict=True):
            _write(file, image)
    return results


def _retextured(
    photo: Path, mask: Path, surface: Path | str, decomposer: Decomposer, tile: int | None, keep_pattern: bool
) -> np.ndarray:
    """Apart from the writing, so that the texture and the layers are let go before it."""
    texture = _read_texture(surface, decomposer.encoding) if isinstance(surface, Path) else _colour(surface)
    image, opaque = decomposer.read(photo)
    region = read_region(mask, image)
    layers = decomposer.decompose(image, opaque)
    del image
    return retexture(layers, region, texture, tile=tile, keep_pattern=keep_pattern)


def _refuse(results: list[Path], inputs: list[Path], overwrite: bool) -> None:
    refuse_unwritable(results[0].parent)
    refuse_overwriting(results, set(map(os.path.realpath, inputs)), overwrite)


def _read_texture(path: Path, encoding: str | None) -> np.ndarray:
    texture = read_photo(path, encoding)
    return texture.pixels if texture.valid.all() else np.dstack([texture.pixels, texture.valid])


def _colour(name: str) -> np.ndarray:
    from PIL import ImageColor

    try:
        return srgb_to_linear(np.array(ImageColor.getrgb(name)[:3]) / 255)
    except ValueError:
        raise UnshadeError(
            f"--colour {name!r} is not a known colour. Give one such as teal or '#b03030'."
        ) from None


def _write(path: Path, image: np.ndarray) -> None:
    write_image(path, image, _ENCODINGS[path.suffix.lower()])
