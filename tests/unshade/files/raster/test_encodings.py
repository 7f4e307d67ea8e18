import struct

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import tifffile
from PIL import Image
from PIL.ExifTags import IFD, Base

from tests.unshade.files.pictures import (
    TO_ACESCG,
    TO_ADOBE,
    TO_P3,
    chunk,
    encoded,
    exif,
    ramp,
    save,
    save_png,
)
from unshade import UnshadeError
from unshade.files import probe, read_image, read_photo

D65 = [0.3127, 0.3290, 1]
P3 = [0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1]
ADOBE = [0.64, 0.33, 1, 0.21, 0.71, 1, 0.15, 0.06, 1]


def levels(values, white=65535):
    return np.rint(values * white).astype("u2" if white > 255 else "u1")


def assert_reads_as(path, expected, encoding=None, within=1e-3):
    image = read_image(path, encoding)
    assert image.dtype == np.float32 and image.flags.c_contiguous and image.flags.writeable
    np.testing.assert_allclose(image, expected, atol=within)


@pytest.mark.parametrize("name", ["a.png", "b.TIF", "Ünï côde.JPeG", "d.bmp", "e.webp"])
def test_untagged_8_bit_is_srgb_whatever_encoding_says(tmp_path, name):
    path = save(tmp_path / name, ramp(), **({"quality": None} if name == "b.TIF" else {}))
    assert_reads_as(path, ramp(), "linear", within=0.025)
    assert not probe(path).linear


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_untagged_16_bit_must_be_explained(tmp_path, suffix):
    path = tmp_path / f"deep{suffix}"
    imagecodecs.imwrite(path, levels(ramp()))
    with pytest.raises(UnshadeError, match=r"deep.*--encoding"):
        read_image(path)
    assert_reads_as(path, ramp(), "linear", within=1e-5)
    imagecodecs.imwrite(path, encoded(ramp(), 65535))
    assert_reads_as(path, ramp(), "srgb", within=3e-5)


def test_untagged_float_is_linear_and_unclipped(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", 9 * ramp(), photometric="rgb")
    assert_reads_as(tmp_path / "a.tif", 9 * ramp(), "srgb", within=0)
    assert not read_photo(tmp_path / "a.tif").clipped.any()


def test_forcing_overrides_a_tag_and_a_default(tmp_path):
    for tags in ([], [chunk(b"sRGB", b"\0")]):
        path = save_png(tmp_path / "a.png", levels(ramp(), 255), *tags)
        assert_reads_as(path, ramp(), "force-linear", within=0.002)
        assert probe(path, "force-linear").linear


def test_an_unknown_encoding_is_refused(tmp_path):
    with pytest.raises(UnshadeError, match="'rec709' is not an encoding"):
        read_image(save(tmp_path / "a.png", ramp()), "rec709")


@pytest.mark.parametrize(
    ("tags", "stored"),
    [
        ([chunk(b"sRGB", b"\0")], encoded(ramp(), 65535)),
        ([chunk(b"gAMA", struct.pack(">I", 45455))], encoded(ramp(), 65535)),
        ([chunk(b"gAMA", struct.pack(">I", 100000))], levels(ramp())),
        ([chunk(b"gAMA", struct.pack(">I", 55556))], levels(ramp() ** (1 / 1.8))),
        ([chunk(b"cICP", bytes([12, 13, 0, 1])), chunk(b"sRGB", b"\0")], encoded(ramp() @ TO_P3.T, 65535)),
        ([chunk(b"eXIf", exif(ColorSpace=1).tobytes()[6:])], encoded(ramp(), 65535)),
    ],
    ids=["sRGB", "gamma 2.2", "gamma 1", "gamma 1.8", "cICP", "EXIF"],
)
@pytest.mark.parametrize("encoding", [None, "linear", "srgb"])
def test_a_pngs_tag_decides(tmp_path, tags, stored, encoding):
    assert_reads_as(save_png(tmp_path / "a.png", stored, *tags), ramp(), encoding)


@pytest.mark.parametrize(("transfer", "signal"), [(16, 0.5807), (18, 0.75)], ids=["PQ", "HLG"])
def test_hdr_diffuse_white_is_one(tmp_path, transfer, signal):
    tag = chunk(b"cICP", bytes([9, transfer, 0, 1]))
    assert_reads_as(save_png(tmp_path / "a.png", levels(np.full((4, 4, 3), signal)), tag), 1, within=0.003)


@pytest.mark.parametrize(("primaries", "matrix"), [(P3, TO_P3), (ADOBE, TO_ADOBE)], ids=["P3", "Adobe"])
def test_a_profile_decides(tmp_path, primaries, matrix):
    profile = imagecodecs.cms_profile("rgb", whitepoint=D65, primaries=primaries, gamma=2.2)
    stored = (ramp() @ matrix.T) ** (1 / 2.2)
    for values in (levels(stored), stored.astype("f4")):
        tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb", iccprofile=profile)
        assert_reads_as(tmp_path / "a.tif", ramp(), "linear")
    for name in ("a.png", "a.jpg"):
        Image.fromarray(levels(stored, 255)).save(
            tmp_path / name, icc_profile=profile, quality=100, subsampling=0
        )
        assert_reads_as(tmp_path / name, ramp(), within=0.025 if name == "a.jpg" else 0.007)


def test_a_grey_profile_decides(tmp_path):
    profile = imagecodecs.cms_profile("gray", whitepoint=[0.3457, 0.3585, 1], gamma=1.8)
    tifffile.imwrite(tmp_path / "a.tif", levels(ramp()[..., 0] ** (1 / 1.8)), iccprofile=profile)
    assert_reads_as(tmp_path / "a.tif", ramp()[..., [0, 0, 0]])


def test_a_camera_marks_adobe_rgb_without_a_profile(tmp_path):
    tags = exif(ColorSpace=65535)
    tags.get_ifd(IFD.Exif)[IFD.Interop] = {Base.InteropIndex: "R03"}
    stored = levels((ramp() @ TO_ADOBE.T) ** (256 / 563), 255)
    Image.fromarray(stored).save(tmp_path / "a.jpg", exif=tags.tobytes(), quality=100, subsampling=0)
    assert np.abs(read_image(tmp_path / "a.jpg") - ramp()).mean() < 0.004


def test_a_damaged_profile_is_named_and_can_be_overridden(tmp_path):
    path = save(tmp_path / "a.png", ramp(), icc_profile=b"not a profile" * 20)
    with pytest.raises(UnshadeError, match=r"a\.png.*profile.*--force-encoding"):
        read_image(path)
    assert_reads_as(path, ramp(), "force-srgb", within=0.005)


def test_a_10_bit_heic_says_what_it_holds(tmp_path):
    stored = encoded(ramp() @ TO_P3.T, 65535)
    heif = pillow_heif.from_bytes("RGB;16", (64, 48), stored.tobytes())
    codes = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 0}
    heif.save(tmp_path / "a.HEIC", quality=-1, chroma=444, **codes)
    assert_reads_as(tmp_path / "a.HEIC", ramp(), within=0.004)


def test_a_10_bit_avif_says_what_it_holds(tmp_path):
    stored = encoded(ramp() @ TO_P3.T, 1023)
    (tmp_path / "a.avif").write_bytes(
        imagecodecs.avif_encode(stored, bitspersample=10, primaries=12, transfer=13, speed=10)
    )
    assert_reads_as(tmp_path / "a.avif", ramp(), within=0.004)


def test_a_jpeg_xls_tag_or_profile_decides(tmp_path):
    path = tmp_path / "a.jxl"
    for stored in (levels(ramp(), 1023), 5 * ramp()):
        depth = {"bitspersample": 10} if stored.dtype == "u2" else {}
        path.write_bytes(imagecodecs.jpegxl_encode(stored, lossless=True, **depth))
        assert_reads_as(path, stored / 1023 if depth else stored, "srgb")
    profile = imagecodecs.cms_profile("rgb", whitepoint=D65, primaries=ADOBE, gamma=2.2)
    stored = levels((ramp() @ TO_ADOBE.T) ** (1 / 2.2), 255)
    Image.fromarray(stored).save(tmp_path / "a.jpg", icc_profile=profile, quality=100, subsampling=0)
    path.write_bytes(imagecodecs.jpegxl_encode_jpeg((tmp_path / "a.jpg").read_bytes()))
    assert_reads_as(path, ramp(), within=0.025)


def test_a_radiance_files_exposure_and_primaries_decide(tmp_path):
    lines = b"EXPOSURE=2\nEXPOSURE= 4\nPRIMARIES=0.68 0.32 0.265 0.69 0.15 0.06 0.3127 0.329\nFORMAT"
    content = imagecodecs.rgbe_encode((8 * ramp() @ TO_P3.T).astype("f4"))
    (tmp_path / "a.hdr").write_bytes(content.replace(b"FORMAT", lines))
    assert_reads_as(tmp_path / "a.hdr", ramp(), within=0.006)


def test_an_exrs_primaries_decide(tmp_path):
    header = {"chromaticities": (0.713, 0.293, 0.165, 0.830, 0.128, 0.044, 0.32168, 0.33767)}
    OpenEXR.File(header, {"RGB": (5 * ramp() @ TO_ACESCG.T).astype("f4")}).write(str(tmp_path / "a.exr"))
    assert_reads_as(tmp_path / "a.exr", 5 * ramp(), within=0.005)
