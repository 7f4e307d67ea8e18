"""The HTML pages that a run and an evaluation write. Each holds its own pictures and needs no other file."""

from base64 import b64encode
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import jinja2
import numpy as np

from unshade.atomic import atomic_path
from unshade.image.colour import to_display
from unshade.image.resize import shrink
from unshade.image.sheet import exposed

_SIDE = 360
_SQUARE = 6
_MASKED = np.array([[150, 115, 165], [110, 85, 125]], np.uint8)


class Picture(NamedTuple):
    caption: str
    jpeg: str
    """In base64."""

    @classmethod
    def of(cls, caption: str, layer: np.ndarray, valid: np.ndarray | None) -> "Picture":
        """A small copy of a linear (H, W, C), exposed to fill the range, with masked pixels chequered."""
        valid = np.ones(layer.shape[:2], bool) if valid is None else valid
        small = shrink(exposed(layer, valid), _SIDE)
        cover = shrink(valid.astype(np.float32), _SIDE)[..., None]
        rows, columns = np.indices(small.shape[:2]) // _SQUARE
        shown = np.where(cover > 0.5, to_display(small / cover.clip(0.5)), _MASKED[(rows + columns) % 2])
        return cls(caption, b64encode(cv2.imencode(".jpg", shown[..., ::-1])[1]).decode())


def write_page(path: Path, template: str, **values: Any) -> None:
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    with atomic_path(path) as scratch:
        scratch.write_text(pages.get_template(template).render(values), encoding="utf-8", errors="replace")
