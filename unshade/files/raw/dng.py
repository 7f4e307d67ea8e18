"""A DNG, developed in the specification's order. LibRaw applies no opcodes, and cannot decode JPEG XL."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from unshade.errors import UnshadeError
from unshade.files import exif
from unshade.files.raw import mosaic
from unshade.files.raw.dng_tags import DngTags
from unshade.files.raw.libraw import LibRawSensor, open_libraw, visible_area
from unshade.files.raw.mosaic import Box, Sensed
from unshade.files.raw.opcodes import read_opcodes
from unshade.image.resize import shrink, shrink_mask, shrunk_size

_UNCOMPRESSED_OR_LOSSLESS_JPEG = (1, 7)


class DngSensor:
    """`handles` keeps the file open for as long as this is in use."""

    def __init__(self, path: Path, tiff: tifffile.TiffFile, legacy: bool, handles: ExitStack):
        self.path, self.tags = path, DngTags(tiff)
        tags, page = self.tags, self.tags.page
        self.balance = tags.balance
        self.orientation = exif.orientation(exif.read_tags(path))
        self.linear = tags.whole("ColorimetricReference", 0) == [0]
        self.opcodes = [read_opcodes(tags.stored(f"OpcodeList{n}"), lenient=legacy) for n in (1, 2, 3)]
        if legacy:
            self.opcodes[2] = [opcode for opcode in self.opcodes[2] if not opcode.is_warp]
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            raise UnshadeError(
                f"its compression, number {int(page.compression)}, cannot be decoded. "
                "Convert it to a standard DNG."
            )
        self.unpacks = page.compression in _UNCOMPRESSED_OR_LOSSLESS_JPEG and page.dtype.kind == "u"
        self.raw = handles.enter_context(open_libraw(path)) if self.unpacks or legacy else None
        self.plain = (
            LibRawSensor(self.raw, path, legacy, tags.crop) if self._suits_libraw() and self.raw else None
        )
        self.box = (visible_area(self.raw) if self.raw and legacy else tags.crop).within(tags.active_area)
        across, down = tags.numbers("DefaultScale", (1, 1))
        stretched = Box(0, 0, *self.box.size).scaled(max(across / down, 1), max(down / across, 1))
        self.size = self.plain.size if self.plain else stretched.size

    def _suits_libraw(self) -> bool:
        """An ordinary mosaic is quicker read as any other RAW, and only LibRaw knows the staggered ones."""
        tags = self.tags
        if tags.whole("CFALayout", 1) != [1]:
            if not self.unpacks:
                raise UnshadeError(
                    "its sensor's sites are staggered. Convert it to a lossless or linear DNG."
                )
            return True
        extras = ("BlackLevelDeltaH", "BlackLevelDeltaV", "RowInterleaveFactor", "ColumnInterleaveFactor")
        has_extras = any(self.opcodes) or self.tags.transparency or any(map(tags.has, extras))
        is_even = tags.active_area.left % 2 == tags.active_area.top % 2 == 0
        has_few_blacks = max(tags.whole("BlackLevelRepeatDim", 1)) <= 2
        return (
            self.unpacks
            and np.asarray(tags.pattern).shape == (2, 2)
            and is_even
            and has_few_blacks
            and not has_extras
        )

    def settings(self) -> dict[str, Any]:
        return {}

    def matrix(self) -> np.ndarray:
        """Every DNG should hold its matrix. Without one, a camera's own is looked up."""
        if self.plain and self.tags.stored("Model") and not self.tags.calibrations:
            return self.plain.matrix()
        return self.tags.matrix()

    def sense(self, long_side: int | None) -> Sensed:
        if self.plain:
            return self.plain.sense(long_side)
        import cv2

        sites, clipped, ceiling = self._corrected_sites()
        area, box, size = self.tags.active_area, self.box, shrunk_size(*self.size, long_side)
        if not self.opcodes[2]:
            colours, clipped = self._colours(sites, clipped, box, long_side)
        else:
            # These apply to the whole area. At twice the size that is wanted, they blur nothing.
            side = long_side and round(2 * long_side * max(area.size) / max(box.size))
            colours, clipped = self._colours(sites, clipped, area.within(area), side)
            del sites
            marks = np.atleast_3d(clipped.astype(np.float32))
            for opcode in self.opcodes[2]:
                opcode.apply(colours, area.size)
                if opcode.is_warp:
                    opcode.apply(marks, area.size)
            part = box.scaled(colours.shape[1] / area.width, colours.shape[0] / area.height).slices
            colours, clipped = colours[part], marks[part][..., 0] > 0

        def resized(picture: np.ndarray) -> np.ndarray:
            same = picture.shape[1::-1] == size
            return picture if same else cv2.resize(picture, size, interpolation=cv2.INTER_AREA)

        transparent = None
        if self.tags.transparency and self.tags.transparency.shape == self.tags.page.shape[:2]:
            opacity = self.tags.transparency.asarray()[area.slices][box.slices]
            transparent = resized((opacity < opacity.max() / 2) * np.uint8(255)) > 0
        return Sensed(
            np.atleast_3d(resized(colours)), resized(clipped * np.uint8(255)) > 0, ceiling, transparent
        )

    def _colours(
        self, sites: np.ndarray, clipped: np.ndarray, box: Box, long_side: int | None
    ) -> tuple[np.ndarray, np.ndarray]:
        sites, clipped, pattern = sites[box.slices], clipped[box.slices], self.tags.pattern
        if pattern is None:
            return shrink(sites, long_side), shrink_mask(clipped, long_side)
        return mosaic.to_colours(sites[..., 0], mosaic.pattern_at(pattern, box), clipped, long_side)

    def _corrected_sites(self) -> tuple[np.ndarray, np.ndarray, float]:
        """The active area after the second list of opcodes, where the sensor clipped, and at what level."""
        tags, sites, opcodes = self.tags, self._linear_sites(), self.opcodes[1]
        # A gain moves the sensor's ceiling, so clipping is found before the first.
        first_gain = next((index for index, opcode in enumerate(opcodes) if opcode.is_gain), len(opcodes))
        for opcode in opcodes[:first_gain]:
            opcode.apply(sites, tags.active_area.size)
        ceiling = np.inf
        # A merged HDR picture in floats has no ceiling.
        if tags.page.dtype.kind != "f":
            ceiling = mosaic.clipping_level(sites, 0, 1, tags.numbers("LinearResponseLimit", 1)[0] or 1)
        clipped = mosaic.clipped_sites(sites, ceiling)
        for opcode in opcodes[first_gain:]:
            opcode.apply(sites, tags.active_area.size)
        return sites, clipped, ceiling

    def _linear_sites(self) -> np.ndarray:
        """float32 (H, W, samples): the active area, with black at 0 and white at 1."""
        tags, page = self.tags, self.tags.page
        sites = self._stored_sites().astype(np.float32)
        for opcode in self.opcodes[0]:
            opcode.apply(sites, (page.imagewidth, page.imagelength))
        # LibRaw applies the table as it unpacks.
        if len(table := tags.numbers("LinearizationTable").astype(np.float32)) and not self.unpacks:
            sites = table.take(sites.astype(np.uint16), mode="clip")
        sites = sites[tags.active_area.slices]
        rows, columns = tags.whole("BlackLevelRepeatDim", (1, 1))
        blacks = np.resize(tags.numbers("BlackLevel", 0), (rows, columns, sites.shape[2]))
        down, across = tags.numbers("BlackLevelDeltaV", 0), tags.numbers("BlackLevelDeltaH", 0)
        white = tags.numbers("WhiteLevel", 1 if page.dtype.kind == "f" else 2**page.bitspersample - 1)
        span = white - blacks.max(axis=(0, 1)) - down.max() - across.max()
        # Whole rows, because numpy is slow over a short last axis.
        blacks = mosaic.tiled(blacks, (rows, sites.shape[1])) + across[:, None]
        for row in range(rows):
            sites[row::rows] -= blacks[row].astype(np.float32)
        if down.any():
            sites -= down[:, None, None].astype(np.float32)
        sites *= np.broadcast_to(1 / span, sites.shape[1:]).astype(np.float32)
        return np.nan_to_num(sites, copy=False, posinf=0, neginf=0) if page.dtype.kind == "f" else sites

    def _stored_sites(self) -> np.ndarray:
        tags, page = self.tags, self.tags.page
        if max(tags.whole("SubTileBlockSize", 1)) > 1:
            raise UnshadeError(
                "its tiles are stored in blocks (SubTileBlockSize). Convert it to a standard DNG."
            )
        if self.raw and self.unpacks:
            sites = np.atleast_3d(self.raw.raw_image)[..., : page.samplesperpixel]
        else:
            stored = page.asarray()
            sites = np.atleast_3d(np.moveaxis(stored, 0, -1) if page.axes.startswith("S") else stored)
        # JPEG XL compresses a mosaic better with each colour's sites side by side.
        for axis, name in enumerate(("RowInterleaveFactor", "ColumnInterleaveFactor")):
            if (factor := tags.whole(name, 1)[0]) > 1:
                order = np.argsort(np.arange(sites.shape[axis]) % factor, kind="stable")
                sites = sites.take(np.argsort(order), axis)
        return sites
