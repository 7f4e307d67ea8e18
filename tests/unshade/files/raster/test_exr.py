import os

import numpy as np
import OpenEXR
import pytest

from tests.unshade.files.pictures import TO_ACESCG, TO_P3, encoded, ramp
from unshade import UnshadeError
from unshade.files import read_image, read_photo

GREY = np.ones((48, 64), "f4")


def save_parts(path, **parts):
    OpenEXR.File([OpenEXR.Part({}, channels, name) for name, channels in parts.items()]).write(str(path))
    return path


def save_exr(path, pixels, **header):
    OpenEXR.File(header, {"RGBA"[: pixels.shape[2]]: np.ascontiguousarray(pixels, "f4")}).write(str(path))
    return path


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


@pytest.mark.parametrize("layout", ["bottom up", "tiled", "two parts"])
def test_an_exr_of_any_layout_is_read_whole_and_refused_quietly_a_byte_short(tmp_path, capfd, layout):
    tiles = OpenEXR.TileDescription()
    headers = {
        "bottom up": [{"lineOrder": OpenEXR.DECREASING_Y}],
        "tiled": [{"type": OpenEXR.tiledimage, "tiles": tiles}],
        "two parts": [{}, {}],
    }[layout]
    path, pixels = tmp_path / "a.exr", np.ascontiguousarray(ramp(), np.float32)
    parts = [
        OpenEXR.Part(header, {"RGB": pixels}, name)
        for header, name in zip(headers, ("left", "right"), strict=False)
    ]
    OpenEXR.File(parts).write(str(path))
    assert np.array_equal(read_image(path), pixels)
    os.truncate(path, path.stat().st_size - 1)
    with pytest.raises(UnshadeError, match="cut short"):
        read_image(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "parts",
    [
        {"ao": {"RGB": ramp() * 0}, "beauty": {"RGB": ramp()}},
        {"depth": {"Z": GREY}, "ao": {"Y": GREY}, "shot": {"RGB": ramp()}},
        {
            name: {f"{name}.{c}": ramp()[..., at] * gain for at, c in enumerate("RGB")}
            for name, gain in [("View.AO", 0), ("View.Combined", 1)]
        },
    ],
    ids=["by name", "the only one in colour", "Blender"],
)
def test_the_finished_picture_is_found_among_the_parts(tmp_path, parts):
    assert np.array_equal(read_image(save_parts(tmp_path / "a.exr", **parts)), ramp())


def test_parts_with_no_finished_picture_are_named_unless_a_store_holds_them_already(tmp_path):
    path = save_parts(tmp_path / "a.exr", diffuse={"RGB": ramp()}, specular={"RGB": ramp() / 2})
    with pytest.raises(UnshadeError, match="holds diffuse, specular, and nothing marks"):
        read_image(path)
    assert np.array_equal(read_photo(path, legacy=True).pixels, ramp())


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("lin_ap1_scene", ramp() @ TO_ACESCG.T),
        ("srgb_p3d65_scene", encoded(ramp() @ TO_P3.T, 65535) / 65535),
        ("g22_rec709_scene", ramp() ** (1 / 2.2)),
        ("data", ramp()),
    ],
)
def test_a_colour_interop_id_decides(tmp_path, name, stored):
    np.testing.assert_allclose(
        read_image(save_exr(tmp_path / "a.exr", stored, colorInteropID=name)), ramp(), atol=1e-3
    )


def test_a_log_space_is_refused_by_name_and_can_be_overridden(tmp_path):
    path = save_exr(tmp_path / "a.exr", ramp(), colorInteropID="ocio:acescct_ap1_scene")
    with pytest.raises(UnshadeError, match=r"acescct_ap1_scene.*--force-encoding"):
        read_image(path)
    assert np.array_equal(read_image(path, "force-linear"), ramp())


def test_xyz_is_not_adapted_from_its_nominal_white(tmp_path):
    xyz = ramp() @ np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]).T
    path = save_exr(tmp_path / "a.exr", xyz, chromaticities=(1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1 / 3, 1 / 3))
    np.testing.assert_allclose(read_image(path), ramp(), atol=1e-3)


def test_luminance_and_chroma_become_rgb(tmp_path):
    luminance = ramp() @ np.array([0.2126, 0.7152, 0.0722], "f4")
    channels = {"Y": luminance, "RY": ramp()[..., 0] / luminance - 1, "BY": ramp()[..., 2] / luminance - 1}
    OpenEXR.File({}, channels).write(str(tmp_path / "a.exr"))
    np.testing.assert_allclose(read_image(tmp_path / "a.exr"), ramp(), atol=1e-3)


def test_alpha_that_is_zero_everywhere_hides_nothing(tmp_path):
    assert read_photo(save_exr(tmp_path / "a.exr", np.dstack([ramp(), GREY * 0]))).valid.all()
