"""The only place where picture files are decoded or encoded."""

from unshade.files.formats import is_photo, is_raw
from unshade.files.photo import MAX_PIXELS, Header, Photo, PhotoInfo
from unshade.files.raster.decoding import NEEDS_ENCODING
from unshade.files.raw.dng_writer import write_dng
from unshade.files.reading import probe, read_header, read_image, read_mask, read_photo, time_taken
from unshade.files.writing import encode_image, write_image, write_mask

__all__ = [
    "MAX_PIXELS",
    "NEEDS_ENCODING",
    "Header",
    "Photo",
    "PhotoInfo",
    "encode_image",
    "is_photo",
    "is_raw",
    "probe",
    "read_header",
    "read_image",
    "read_mask",
    "read_photo",
    "time_taken",
    "write_dng",
    "write_image",
    "write_mask",
]
