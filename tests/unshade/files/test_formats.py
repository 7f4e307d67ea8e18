import os
import struct
from datetime import datetime

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

from tests.unshade.files.pictures import chunk, encoded, exif, lit, ramp, save
from unshade import UnshadeError
from unshade.files import is_photo, is_raw, probe, read_image, read_mask, read_photo, write_dng, write_image
from unshade.image.resize import shrink


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_orientation_agrees_with_pillow(tmp_path, suffix, orientation):
    path = save(tmp_path / f"a{suffix}", ramp(), exif=exif(orientation))
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image)
    assert (encoded(read_image(path)) == np.array(upright)).all()
    assert probe(path).size == upright.size
    np.testing.assert_allclose(read_photo(path, orientation=1).pixels, ramp(), atol=0.025)


def test_a_tiff_and_a_heic_are_turned_once(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", encoded(ramp()), extratags=[(274, "H", 1, 6)])
    heif = pillow_heif.from_bytes("RGB", (64, 48), encoded(ramp()).tobytes())
    heif.save(tmp_path / "a.heic", exif=exif(6).tobytes(), quality=-1, chroma=444)
    for name in ("a.tif", "a.heic"):
        np.testing.assert_allclose(read_image(tmp_path / name), np.rot90(ramp(), -1), atol=0.02)
        assert probe(tmp_path / name).size == (48, 64)


def test_settings_come_from_exif(tmp_path):
    tags = exif(ISOSpeedRatings=200, FNumber=5.6, ExposureTime=0.125, DateTimeOriginal="2024:05:06 07:08:09")
    info = probe(save(tmp_path / "a.jpg", ramp(), exif=tags))
    assert (info.iso, info.aperture, info.shutter, info.focal_length) == (200, 5.6, 0.125, None)
    assert info.taken == datetime(2024, 5, 6, 7, 8, 9)


@pytest.mark.parametrize(
    "block", [b"Exif\0\0MM\0*\xff\xff", exif(0, DateTimeOriginal="0000:00:00").tobytes()]
)
def test_broken_exif_does_not_cost_the_picture(tmp_path, block):
    np.testing.assert_allclose(read_image(save(tmp_path / "a.jpg", ramp(), exif=block)), ramp(), atol=0.025)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA"])
def test_grey_palette_and_alpha_become_rgb(tmp_path, suffix, mode):
    image = Image.fromarray(encoded(lit(0))).convert(mode)
    opaque = np.ones((64, 96), bool)
    if mode.endswith("A"):
        opaque[:10] = False
        image.putalpha(Image.fromarray(opaque))
    image.save(tmp_path / f"a{suffix}")
    photo = read_photo(tmp_path / f"a{suffix}")
    assert np.abs(encoded(photo.pixels).astype(int) - np.array(image.convert("RGB"))).max() <= 1
    assert (photo.valid == opaque).all()


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (np.moveaxis(ramp(), 2, 0), {"planarconfig": "separate"}),
        (ramp().astype("f2"), {"bigtiff": True}),
        (ramp().astype("f8"), {"tile": (16, 16)}),
        (np.rint(ramp() * 65535).astype("u2"), {"byteorder": ">", "compression": "lzw"}),
        (np.rint(ramp().astype("f8") * (2**32 - 1)).astype("u4"), {}),
    ],
    ids=["planar", "half", "double", "big-endian", "32-bit"],
)
def test_tiff_layouts(tmp_path, stored, options):
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", **options)
    np.testing.assert_allclose(read_image(tmp_path / "a.tif", "linear"), ramp(), atol=5e-4)


def test_a_tiffs_extra_channel_is_alpha_only_if_it_says_so(tmp_path):
    stored = np.dstack([ramp(), np.zeros((48, 64), "f4")])
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=["unspecified"])
    assert read_photo(tmp_path / "a.tif").valid.all()


def test_exr_layers_halves_and_holes(tmp_path):
    picture = ramp().astype("f2")
    picture[3, 5, 1] = np.nan
    channels = {f"View.Combined.{name}": picture[..., at].copy() for at, name in enumerate("RGB")}
    channels |= {f"View.DiffCol.{name}": np.zeros((48, 64), "f2") for name in "RGB"}
    OpenEXR.File({}, channels).write(str(tmp_path / "a.exr"))
    photo = read_photo(tmp_path / "a.exr")
    assert (photo.pixels == np.nan_to_num(picture)).all()
    assert np.argwhere(~photo.valid).tolist() == [[3, 5]]


def test_an_exrs_data_window_is_placed_in_its_display_window(tmp_path):
    def window(*corners):
        return tuple(np.array(corner, "i4") for corner in corners)

    header = {"dataWindow": window((10, -8), (73, 39)), "displayWindow": window((0, 0), (99, 49))}
    OpenEXR.File(header, {"RGB": ramp()}).write(str(tmp_path / "a.exr"))
    photo = read_photo(tmp_path / "a.exr")
    assert photo.pixels.shape == (50, 100, 3)
    assert (photo.pixels[:40, 10:74] == ramp()[8:]).all()
    assert photo.valid.sum() == 40 * 64


def test_shrinking_while_reading_happens_in_linear_light(tmp_path):
    noise = np.random.default_rng(0).random((101, 150, 3))
    path = save(tmp_path / "a.png", noise, exif=exif(6))
    small = read_photo(path, long_side=47)
    np.testing.assert_allclose(small.pixels, shrink(read_image(path), 47), atol=1e-5)
    assert small.info.size == (101, 150)


def test_one_channel_at_white_is_clipped(tmp_path):
    picture = ramp()
    picture[7, 9, 2] = 1
    assert np.argwhere(read_photo(save(tmp_path / "a.png", picture)).clipped).tolist() == [[7, 9]]


@pytest.mark.parametrize("white", [np.uint8(1), np.uint8(255), np.uint16(255), np.uint16(65535)])
def test_a_mask_needs_no_encoding(tmp_path, white):
    mask = ramp()[..., 0] > 0.4
    imagecodecs.imwrite(tmp_path / "m.png", mask * white)
    assert (read_mask(tmp_path / "m.png") == mask).all()


def test_names_and_contents(tmp_path):
    assert all(map(is_photo, ["a.CR3", "b c.Jpeg", "é.hif"]))
    assert not any(
        map(is_photo, ["._a.jpg", ".DS_Store", "Thumbs.db", "a.xmp", "a.jpg.pp3", "a.THM", "a.AAE"])
    )
    write_dng(tmp_path / "GPH_0001.JPG", ramp())
    assert is_raw(tmp_path / "GPH_0001.JPG")
    misnamed = save(tmp_path / "a.png", ramp()).rename(tmp_path / "a.jpg")
    np.testing.assert_allclose(read_image(misnamed), ramp(), atol=0.005)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".exr", ".dng"])
def test_a_name_that_is_not_utf_8(tmp_path, suffix):
    path = tmp_path / os.fsdecode(b"caf\xe9" + suffix.encode())
    (write_dng if suffix == ".dng" else write_image)(path, ramp())
    np.testing.assert_allclose(read_image(path), ramp(), atol=0.04)


@pytest.mark.parametrize("kept", [0, 0.002, 0.5, 0.95])
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".exr", ".dng", ".heic"])
def test_a_file_cut_short_gets_one_line_and_no_chatter(tmp_path, capfd, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    if suffix == ".heic":
        pillow_heif.from_bytes("RGB", (96, 64), encoded(lit(0)).tobytes()).save(path)
    else:
        (write_dng if suffix == ".dng" else write_image)(path, lit(0))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(UnshadeError, match=rf"^\S*cut{suffix}: [^\n]*$"):
        read_image(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("layout", ["bottom up", "tiled", "two parts"])
def test_an_exr_of_any_layout_is_read_whole_and_refused_quietly_a_byte_short(tmp_path, capfd, layout):
    tiles = OpenEXR.TileDescription()
    headers = {
        "bottom up": [{"lineOrder": OpenEXR.DECREASING_Y}],
        "tiled": [{"type": OpenEXR.tiledimage, "tiles": tiles}],
        "two parts": [{}, {}],
    }[layout]
    path, pixels = tmp_path / "a.exr", np.ascontiguousarray(ramp(), np.float32)
    parts = [OpenEXR.Part(header, {"RGB": pixels}, f"part{at}") for at, header in enumerate(headers)]
    OpenEXR.File(parts).write(str(path))
    assert np.array_equal(read_image(path), pixels)
    os.truncate(path, path.stat().st_size - 1)
    with pytest.raises(UnshadeError, match="cut short"):
        read_image(path)
    assert capfd.readouterr() == ("", "")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "absent.png", tmp_path):
        with pytest.raises(UnshadeError, match=path.name):
            read_image(path)


def test_cmyk_is_refused(tmp_path):
    for name in ("a.jpg", "a.tif"):
        Image.new("CMYK", (8, 8)).save(tmp_path / name)
        with pytest.raises(UnshadeError, match="Save it as RGB"):
            read_image(tmp_path / name)


def test_too_many_pixels_are_refused_from_the_header(tmp_path):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 20000, 20000, 8, 2, 0, 0, 0))
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header)
    jpeg = save(tmp_path / "a.jpg", ramp()).read_bytes()
    (tmp_path / "a.jpg").write_bytes(
        jpeg.replace(struct.pack(">HH", 48, 64), struct.pack(">HH", 20000, 20000))
    )
    write_dng(tmp_path / "a.dng", ramp())
    write_image(tmp_path / "a.tif", ramp())
    for name in ("a.dng", "a.tif"):
        with tifffile.TiffFile(tmp_path / name, mode="r+b") as tiff:
            for tag in ("ImageWidth", "ImageLength"):
                tiff.pages[0].tags[tag].overwrite(20000)
    for name in ("a.png", "a.jpg", "a.dng", "a.tif"):
        with pytest.raises(UnshadeError, match="20000 x 20000 is past the limit of 250 megapixels"):
            read_image(tmp_path / name)


def test_a_200_megapixel_phone_is_within_the_limit(tmp_path):
    jpeg = save(tmp_path / "a.jpg", ramp()).read_bytes()
    (tmp_path / "a.jpg").write_bytes(
        jpeg.replace(struct.pack(">HH", 48, 64), struct.pack(">HH", 12288, 16384))
    )
    assert probe(tmp_path / "a.jpg").size == (16384, 12288)
