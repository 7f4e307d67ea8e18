from datetime import datetime

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from tests.unshade.files.pictures import lit, ramp
from unshade.errors import UnshadeError
from unshade.files import probe, read_image, read_photo, time_taken, write_dng
from unshade.image.resize import shrink

INSIDE = np.s_[1:-1, 1:-1]


def test_a_dng_gives_its_linear_values_and_settings_back(tmp_path):
    shot = {
        "iso": 400,
        "aperture": 5.6,
        "shutter": 0.25,
        "focal_length": 50,
        "taken": datetime(2024, 1, 2, 3, 4),
    }
    write_dng(tmp_path / "a.dng", ramp(), balance=(2, 1, 1.25), **shot)
    photo = read_photo(tmp_path / "a.dng", "force-srgb")
    np.testing.assert_allclose(photo.pixels[INSIDE], ramp()[INSIDE], atol=1e-4)
    assert {name: getattr(photo.info, name) for name in shot} == shot
    assert photo.info == probe(tmp_path / "a.dng")
    assert photo.info.balance == (2, 1, 1.25) and photo.info.linear
    assert time_taken(tmp_path / "a.dng") == shot["taken"]


def test_white_balance_clips_nothing(tmp_path):
    bright = ramp() * [2.5, 1, 1]
    write_dng(tmp_path / "a.dng", bright, balance=(2, 1, 1))
    photo = read_photo(tmp_path / "a.dng")
    np.testing.assert_allclose(photo.pixels[INSIDE], bright[INSIDE], atol=2e-4)
    assert photo.pixels.max() > 1.7 and not photo.clipped.any()


def test_a_given_balance_replaces_the_files(tmp_path):
    write_dng(tmp_path / "a.dng", ramp(), balance=(2, 1, 1))
    pixels = read_photo(tmp_path / "a.dng", balance=(1, 1, 3)).pixels
    np.testing.assert_allclose(pixels[INSIDE], (ramp() * [0.5, 1, 3])[INSIDE], atol=2e-4)


@pytest.mark.parametrize("long_side", [None, 32])
def test_lights_add_up(tmp_path, long_side):
    def through_camera(light):
        write_dng(tmp_path / "a.dng", light, balance=(2, 1, 1.5))
        return read_photo(tmp_path / "a.dng", long_side=long_side).pixels

    one, other = lit(0) / 2, lit(1, scene=1) / 2
    np.testing.assert_allclose(
        through_camera(one) + through_camera(other), through_camera(one + other), atol=2e-4
    )


@pytest.mark.parametrize("long_side", [None, 32])
def test_a_highlight_is_masked_stays_white_and_changes_nothing_else(tmp_path, long_side):
    frames = {"plain": ramp(), "near white": ramp(), "burnt": ramp()}
    frames["near white"][8:24, 8:24] = 0.8
    frames["burnt"][8:24, 8:24] = 9
    for name, frame in frames.items():
        write_dng(tmp_path / f"{name}.dng", frame, balance=(2, 1, 1.5))
    plain, near, burnt = (read_photo(tmp_path / f"{name}.dng", long_side=long_side) for name in frames)
    half = len(plain.pixels) * 2 // 3
    assert (near.pixels[half:] == plain.pixels[half:]).all() and not near.clipped.any()
    assert burnt.clipped[half // 2, half // 2] and not burnt.clipped[half:].any()
    assert burnt.pixels[half // 2, half // 2] == pytest.approx([2, 2, 2], abs=1e-3)


@given(width=st.integers(100, 140), height=st.integers(60, 90), long_side=st.integers(20, 70))
def test_a_small_decode_lies_where_the_full_one_does(tmp_path_factory, width, height, long_side):
    path = tmp_path_factory.getbasetemp() / "placed.dng"
    write_dng(path, ramp(width, height))
    small, expected = read_photo(path, long_side=long_side).pixels, shrink(ramp(width, height), long_side)
    # A tenth of a full-size pixel along the ramp is 6e-4; leaving the sites where they lie gives 3e-3.
    assert np.abs((small - expected)[INSIDE].mean(axis=(0, 1))).max() < 6e-4


@pytest.mark.parametrize("pattern", [(0, 1, 1, 2), (1, 0, 2, 1), (1, 2, 0, 1), (2, 1, 1, 0)])
def test_every_bayer_order_margin_and_black_level(tmp_path, pattern):
    colour, blacks = np.array([0.6, 0.3, 0.1]), np.array([200, 210, 220, 230])
    cell = blacks + colour[list(pattern)] * (4095 - 200)
    tags = [(33421, "H", 2, (2, 2)), (33422, "B", 4, pattern), (50706, "B", 4, (1, 4, 0, 0))]
    tags += [(50713, "H", 2, (2, 2)), (50714, "H", 4, blacks.tolist()), (50717, "H", 1, 4095)]
    tags += [(50829, "H", 4, (2, 4, 62, 84))]
    mosaic = np.tile(np.rint(cell).astype("u2").reshape(2, 2), (32, 44))
    tifffile.imwrite(tmp_path / "a.dng", mosaic, photometric="cfa", extratags=tags)
    for long_side in (None, 20):
        pixels = read_photo(tmp_path / "a.dng", long_side=long_side).pixels
        np.testing.assert_allclose(pixels - colour, 0, atol=3e-4)


def test_a_monochrome_sensor(tmp_path):
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (50717, "H", 1, 65535)]
    tifffile.imwrite(tmp_path / "a.dng", np.rint(ramp()[..., 0] * 65535).astype("u2"), extratags=tags)
    with tifffile.TiffFile(tmp_path / "a.dng", mode="r+b") as tiff:
        tiff.pages[0].tags["PhotometricInterpretation"].overwrite(34892)
    np.testing.assert_allclose(read_image(tmp_path / "a.dng"), ramp()[..., [0, 0, 0]], atol=1e-4)


@pytest.mark.parametrize(("orientation", "quarter_turns"), [(3, 2), (6, -1), (8, 1)])
def test_orientation_follows_the_tag_or_the_scene(tmp_path, orientation, quarter_turns):
    write_dng(tmp_path / "a.dng", ramp(), orientation=orientation)
    upright = np.rot90(ramp(), quarter_turns)
    np.testing.assert_allclose(read_image(tmp_path / "a.dng")[INSIDE], upright[INSIDE], atol=1e-4)
    assert probe(tmp_path / "a.dng").size == upright.shape[1::-1]
    np.testing.assert_allclose(
        read_photo(tmp_path / "a.dng", orientation=1).pixels[INSIDE], ramp()[INSIDE], atol=1e-4
    )


def test_a_cut_sony_file_is_refused_though_libraw_would_fill_it_in(tmp_path):
    path, tags = tmp_path / "a.arw", [(271, "s", 0, "SONY"), (272, "s", 0, "ILCE-7M3")]
    tags += [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    tifffile.imwrite(path, np.full((64, 128), 77, "u1"), photometric="cfa", extratags=tags)
    with tifffile.TiffFile(path, mode="r+b") as tiff:
        tiff.pages[0].tags["BitsPerSample"].overwrite(12)
        tiff.pages[0].tags["Compression"].overwrite(32767)
    assert read_image(path).shape == (64, 128, 3)
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(UnshadeError, match="cut short"):
        read_image(path)


def save_nef(path, model, sensed):
    tags = [
        (271, "s", 0, "NIKON CORPORATION"),
        (272, "s", 0, model),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
    ]
    sites = np.tile(np.rint(np.array(sensed)[[[0, 1], [1, 2]]] * 65535).astype("u2"), (32, 48))
    tifffile.imwrite(path, sites, photometric="cfa", extratags=tags)
    return path


def test_a_camera_that_is_newer_than_libraw_has_its_true_colours(tmp_path):
    # The Z50 II has the Z 50's matrix, which LibRaw knows.
    new, known = (
        read_photo(save_nef(tmp_path / "a.nef", model, (0.1, 0.06, 0.04)), balance=(1, 1, 1)).pixels[9, 9]
        for model in ("NIKON Z50_2", "NIKON Z 50")
    )
    np.testing.assert_allclose(new / new[1], known / known[1], rtol=0.01)
    assert new[0] / new[1] > 1.1 * 0.1 / 0.06


def test_an_unknown_camera_is_refused_by_name_unless_a_store_holds_it_already(tmp_path):
    path = save_nef(tmp_path / "a.nef", "NIKON Y1", (0.1, 0.06, 0.04))
    with pytest.raises(UnshadeError, match=r"no colour matrix for NIKON Y1.*DNG"):
        read_image(path)
    assert read_photo(path, legacy=True).pixels.shape == (64, 96, 3)


def test_oblong_pixels_keep_their_orientation(tmp_path):
    tags = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50706, "B", 4, (1, 4, 0, 0))]
    tags += [(274, "H", 1, 6), (50718, "2I", 2, (2, 1, 1, 1))]
    tifffile.imwrite(tmp_path / "a.dng", np.full((48, 64), 9000, "u2"), photometric="cfa", extratags=tags)
    photo = read_photo(tmp_path / "a.dng")
    assert photo.pixels.shape == (128, 48, 3) and photo.info == probe(tmp_path / "a.dng")
