"""A file that has come from the camera and is not yet in the store."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from unshade.errors import UnshadeError
from unshade.files import Photo, read_photo
from unshade.files.formats import format_by_signature


@dataclass(frozen=True)
class Download:
    folder: str
    name: str
    content: bytes

    @property
    def is_developed(self) -> bool:
        """Whether it is the camera's JPEG or HEIF of a shot, and not the RAW."""
        return format_by_signature(self.content) in ("jpeg", "heif")

    @property
    def filename(self) -> str:
        """The camera's name for it, unless that calls a DNG a JPEG, as the virtual camera does."""
        name = PurePosixPath(self.name).name
        return name if self.is_developed else re.sub(r"(?i)\.jpg\Z", ".dng", name)

    def decode(self, long_side: int, **decoding: Any) -> Photo:
        """`decoding` holds further arguments of `read_photo`."""
        with TemporaryDirectory(prefix="unshade-shot-") as folder:
            path = Path(folder, self.filename)
            path.write_bytes(self.content)
            try:
                return read_photo(path, long_side=long_side, **decoding)
            except UnshadeError as error:
                # The reader's advice to copy a file again is of no use on set.
                reason = str(error).removeprefix(f"{path}: ")
                cause, cut, _ = reason.partition("Copy ")
                cure = "Set the camera to lossless or uncompressed RAW." if cut else ""
                raise UnshadeError(f"{self.filename} from the camera: {cause}{cure}") from None
