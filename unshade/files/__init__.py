"""The only place where picture files are decoded or encoded."""

from unshade.files.formats import is_photo, is_raw, why_unreadable
from unshade.files.masks import pair_masks, read_mask
from unshade.files.photo import MAX_PIXELS, Header, Photo, PhotoInfo
from unshade.files.raster.decoding import NEEDS_ENCODING
from unshade.files.raw.dng_writer import write_dng
from unshade.files.reading import probe, read_header, read_image, read_photo, time_taken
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
    "pair_masks",
    "probe",
    "read_header",
    "read_image",
    "read_mask",
    "read_photo",
    "time_taken",
    "why_unreadable",
    "write_dng",
    "write_image",
    "write_mask",
]
