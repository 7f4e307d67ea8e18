import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from tests.unshade.files.pictures import chunk, encoded, exif, ramp, save, save_png
from unshade.files import read_image, read_photo, write_dng, write_image
from unshade.files.reading import open_raster
from unshade.files.resaving import StoredPhoto, resaved_suffix

ADOBE_LIKE = imagecodecs.cms_profile("adobergb")
LATITUDE = (43.0, 28.0, 2.5)


def tagged():
    block = exif(6, FocalLength=35.0, DateTimeOriginal="2020:01:02 03:04:05")
    block[Base.Model] = "Test 1"
    block.get_ifd(IFD.GPSInfo)[GPS.GPSLatitude] = LATITUDE
    return block.tobytes()


def resave(path, gain_of, inside=None):
    photo = StoredPhoto.read(path)
    result = path.with_name("new" + resaved_suffix(path))
    photo.save(result, gain_of(photo.preview().pixels), inside)
    return result


def slope(image):
    """Darker towards the right of the upright picture."""
    return np.ones_like(image) * np.linspace(1.2, 0.4, image.shape[1], dtype=np.float32)[:, None]


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".tif", ".webp", ".heic", ".avif"])
def test_the_gain_lands_upright_and_the_profile_orientation_and_exif_stay(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    if suffix == ".heic":
        pillow_heif.from_bytes("RGB", (64, 48), encoded(ramp()).tobytes()).save(
            path, quality=95, exif=tagged(), icc_profile=ADOBE_LIKE
        )
    else:
        Image.fromarray(encoded(ramp())).save(path, exif=tagged(), icc_profile=ADOBE_LIKE)
    result, before = resave(path, slope), read_photo(path)
    after = read_photo(result)
    assert result.suffix == (".tif" if suffix == ".avif" else suffix)
    assert after.info == before.info and (after.info.orientation, after.info.focal_length) == (6, 35)
    assert np.abs(after.pixels - (before.pixels * slope(before.pixels)).clip(0, 1)).mean() < 0.01
    with open_raster(result) as raster:
        assert raster.tags[IFD.GPSInfo][GPS.GPSLatitude] == LATITUDE
        assert raster.profile == ADOBE_LIKE or suffix == ".avif"


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_gain_of_one_changes_no_number(tmp_path, dtype, channels):
    white = 1 if dtype == "f4" else np.iinfo(dtype).max
    stored = (np.random.default_rng(0).random((30, 40, channels)) * white).astype(dtype).squeeze()
    tifffile.imwrite(
        tmp_path / "a.tif",
        stored,
        photometric="rgb" if channels > 2 else "minisblack",
        extrasamples=["unassalpha"] * (channels % 2 == 0),
    )
    photo = StoredPhoto.read(tmp_path / "a.tif", "srgb")
    photo.save(tmp_path / "new.tif", np.ones((30, 40, 3), np.float32))
    saved = tifffile.imread(tmp_path / "new.tif")
    assert saved.dtype == stored.dtype
    np.testing.assert_allclose(saved, stored.astype(float), atol=dtype == "u2")


def test_a_large_picture_gets_its_gain_in_the_right_place(tmp_path):
    profile = chunk(b"gAMA", (100_000).to_bytes(4))
    path = save_png(tmp_path / "a.png", np.full((131, 2051, 3), 20_000, np.uint16), profile)

    def steps(preview):
        rows, columns = np.indices(preview.shape[:2])
        return np.float32(1 + (rows >= 20) + (columns >= 600))[..., None].repeat(3, axis=2)

    gain = read_image(resave(path, steps))[..., 0] * 65535 / 20_000
    np.testing.assert_allclose(gain[[58, 61, 130], 0], [1, 2, 2], atol=1e-3)
    np.testing.assert_allclose(gain[0, [1798, 1801, 2050]], [1, 2, 2], atol=1e-3)


def test_a_coloured_gain_is_the_same_light_in_a_wide_gamut(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((8, 8, 3), 20_000, np.uint16), iccprofile=ADOBE_LIKE)
    result = resave(tmp_path / "a.tif", lambda preview: np.ones_like(preview) * np.float32([1.5, 1, 0.6]))
    np.testing.assert_allclose(read_image(result), read_image(tmp_path / "a.tif") * [1.5, 1, 0.6], atol=1e-3)


def test_pixels_outside_the_mask_are_untouched(tmp_path):
    path, inside = save(tmp_path / "a.png", ramp(), exif=exif(8)), np.zeros((64, 48), bool)
    inside[:20, 30:] = True
    changed = (read_image(resave(path, slope, inside)) != read_image(path)).any(axis=2)
    assert np.array_equal(changed, inside)


def test_a_raw_file_becomes_an_upright_tiff_with_its_settings(tmp_path):
    write_dng(tmp_path / "a.dng", ramp(), orientation=6, iso=200, aperture=8.0, shutter=0.01)
    before, after = read_photo(tmp_path / "a.dng"), read_photo(resave(tmp_path / "a.dng", slope))
    assert after.info.settings == before.info.settings and after.info.orientation == 1
    np.testing.assert_allclose(after.pixels, before.pixels * slope(before.pixels), atol=1e-3)


def test_an_exr_keeps_its_range_and_alpha(tmp_path):
    write_image(tmp_path / "a.exr", np.dstack([ramp() * 50, ramp()[..., 0] > 0.3]).astype("f4"))
    before, after = read_photo(tmp_path / "a.exr"), read_photo(resave(tmp_path / "a.exr", slope))
    np.testing.assert_allclose(after.pixels, before.pixels * slope(before.pixels), rtol=1e-5)
    assert np.array_equal(after.valid, before.valid) and not after.valid.all()
