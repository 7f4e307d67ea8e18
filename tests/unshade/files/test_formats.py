import os
import struct
from datetime import datetime

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

from tests.unshade.files.pictures import chunk, encoded, exif, lit, ramp, save
from unshade import UnshadeError
from unshade.files import is_photo, is_raw, probe, read_image, read_mask, read_photo, write_dng, write_image
from unshade.image.resize import shrink


def save_as(path, linear):
    if path.suffix == ".heic":
        pillow_heif.from_bytes("RGB", linear.shape[1::-1], encoded(linear).tobytes()).save(path)
    elif path.suffix == ".avif":
        path.write_bytes(imagecodecs.avif_encode(encoded(linear), speed=10))
    elif path.suffix in (".jxl", ".hdr"):
        path.write_bytes(
            {".jxl": imagecodecs.jpegxl_encode, ".hdr": imagecodecs.rgbe_encode}[path.suffix](linear)
        )
    else:
        (write_dng if path.suffix == ".dng" else write_image)(path, linear)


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


@pytest.mark.parametrize("orientation", range(1, 9))
def test_avif_jpeg_xl_and_radiance_are_turned_as_a_jpeg_is(tmp_path, orientation):
    tags = exif(orientation, ISOSpeedRatings=200)
    jpeg = save(tmp_path / "a.jpg", ramp(), exif=tags)
    Image.fromarray(encoded(ramp())).save(
        tmp_path / "a.avif", exif=tags.tobytes(), quality=100, speed=10, subsampling="4:4:4"
    )
    (tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode_jpeg(jpeg.read_bytes(), usecontainer=True))
    axes = ["-Y +X", "-Y -X", "+Y -X", "+Y +X", "+X -Y", "-X -Y", "-X +Y", "+X +Y"]
    rows, columns = axes[orientation - 1].split()
    content = imagecodecs.rgbe_encode(ramp()).replace(b"-Y 48 +X 64", f"{rows} 48 {columns} 64".encode())
    (tmp_path / "a.hdr").write_bytes(content)
    for name in ("a.avif", "a.jxl", "a.hdr"):
        np.testing.assert_allclose(read_image(tmp_path / name), read_image(jpeg), atol=0.03, err_msg=name)
        assert probe(tmp_path / name).size == probe(jpeg).size
    assert probe(tmp_path / "a.avif").iso == probe(tmp_path / "a.jxl").iso == 200


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(tmp_path, progressive):
    path = save(tmp_path / "a.jpg", lit(0), progressive=progressive)
    whole, content = read_image(path), path.read_bytes()
    for lost in (1, 2):
        path.write_bytes(content[:-lost])
        assert np.array_equal(read_image(path), whole)
    path.write_bytes(content[:-60])
    with pytest.raises(UnshadeError, match="cut short"):
        read_image(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mp4", b"\0\0\0\x18ftypisom", "it is a video"),
        ("a.jpg", b"\0\0\0\x14ftypqt  ", "it is a video"),
        ("a.gif", b"GIF89a", "GIF pictures cannot be read"),
        ("a.jpg", b"<html>", "not a picture"),
        ("a.nef", b"", "it is empty"),
        ("a.dng", b"nonsense", "damaged"),
        ("a.orf", b"IIRO", "LibRaw cannot decode"),
    ],
)
def test_a_refusal_gives_the_true_cause_and_offers_dng_only_for_raw(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content and content.ljust(200, b"\0"))
    with pytest.raises(UnshadeError, match=cause) as refusal:
        read_image(tmp_path / name)
    assert ("to DNG" in str(refusal.value)) == (name == "a.orf")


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


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".exr", ".dng", ".avif", ".jxl", ".hdr"])
def test_a_name_that_is_not_utf_8(tmp_path, suffix):
    path = tmp_path / os.fsdecode(b"caf\xe9" + suffix.encode())
    save_as(path, ramp())
    np.testing.assert_allclose(read_image(path), ramp(), atol=0.04)


@pytest.mark.parametrize("kept", [0, 0.002, 0.5, 0.95])
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".exr", ".dng", ".heic", ".avif", ".jxl", ".hdr"])
def test_a_file_cut_short_gets_one_line_and_no_chatter(tmp_path, capfd, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    save_as(path, lit(0))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(UnshadeError, match=rf"^\S*cut{suffix}: [^\n]*$"):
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
    (tmp_path / "a.hdr").write_bytes(b"#?RADIANCE\n\n-Y 20000 +X 20000\n")
    (tmp_path / "a.jxl").write_bytes(b"\xff\x0a" + (2 << 1 | 19999 << 3 | 1 << 21).to_bytes(8, "little"))
    for name in ("a.png", "a.jpg", "a.dng", "a.tif", "a.hdr", "a.jxl"):
        with pytest.raises(UnshadeError, match="20000 x 20000 is past the limit of 250 megapixels"):
            read_image(tmp_path / name)


def test_a_200_megapixel_phone_is_within_the_limit(tmp_path):
    jpeg = save(tmp_path / "a.jpg", ramp()).read_bytes()
    (tmp_path / "a.jpg").write_bytes(
        jpeg.replace(struct.pack(">HH", 48, 64), struct.pack(">HH", 12288, 16384))
    )
    assert probe(tmp_path / "a.jpg").size == (16384, 12288)
