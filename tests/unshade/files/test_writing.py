import cv2
import numpy as np
import pytest
from PIL import Image

from tests.unshade.files.pictures import encoded, ramp
from unshade import UnshadeError
from unshade.files import encode_image, probe, read_image, read_mask, read_photo, write_image, write_mask


@pytest.mark.parametrize("channels", [0, slice(1), slice(3)], ids=["flat", "grey", "RGB"])
@pytest.mark.parametrize(
    ("name", "encoding", "within"),
    [
        ("a.EXR", None, 0),
        ("a.png", None, 1e-5),
        ("a.tif", None, 1e-5),
        ("a.png", "srgb", 0.005),
        ("a.tiff", "srgb", 0.005),
        ("a.jpg", None, 0.03),
    ],
)
def test_what_is_written_reads_back_whatever_the_reader_assumes(tmp_path, channels, name, encoding, within):
    image = ramp()[..., channels]
    write_image(tmp_path / name, image, encoding)
    for assumed in (None, "linear", "srgb"):
        assert np.abs(read_image(tmp_path / name, assumed) - np.atleast_3d(image)).max() <= within
    assert probe(tmp_path / name).linear == (within < 1e-4)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_16_bit_srgb_keeps_the_darks(tmp_path, name):
    image = ramp() ** 4
    write_image(tmp_path / name, image, "srgb", bits=16)
    assert (
        np.abs(cv2.imread(str(tmp_path / name), -1)[..., ::-1].astype(int) - encoded(image, 65535)).max() <= 1
    )
    np.testing.assert_allclose(read_image(tmp_path / name), image, rtol=1e-3, atol=1e-6)


def test_exr_holds_any_value(tmp_path):
    image = ramp() * 1e6 - 3e5
    write_image(tmp_path / "a.exr", image)
    assert (read_image(tmp_path / "a.exr") == image).all()


@pytest.mark.parametrize("name", ["a.exr", "a.png", "a.tif"])
def test_alpha_comes_back_as_validity(tmp_path, name):
    opaque = ramp()[..., 0] > 0.3
    write_image(tmp_path / name, np.dstack([ramp(), opaque]))
    assert (read_photo(tmp_path / name).valid == opaque).all()


def test_other_programs_see_the_values_and_the_tags(tmp_path, capfd):
    write_image(tmp_path / "linear.png", ramp())
    write_image(tmp_path / "display.png", ramp(), "srgb")
    stored = cv2.imread(str(tmp_path / "linear.png"), cv2.IMREAD_UNCHANGED)[..., ::-1]
    np.testing.assert_allclose(stored / 65535, ramp(), atol=1e-5)
    with Image.open(tmp_path / "linear.png") as linear, Image.open(tmp_path / "display.png") as display:
        assert linear.info["gamma"] == 1 and linear.info["icc_profile"] and "srgb" in display.info
        assert np.abs(np.array(display).astype(int) - encoded(ramp())).max() <= 1
    assert not capfd.readouterr().err


def test_a_mask_reads_back(tmp_path):
    for mask in (ramp()[..., 0] > 0.3, np.ones((4, 5), bool), np.zeros((4, 5), bool)):
        write_mask(tmp_path / "m.png", mask)
        assert (read_mask(tmp_path / "m.png") == mask).all()


@pytest.mark.parametrize(
    ("image", "suffix", "encoding"),
    [
        (ramp(), ".gif", None),
        (ramp(), ".exr", "srgb"),
        (ramp().T, ".png", None),
        (encoded(ramp()), ".png", None),
    ],
)
def test_what_cannot_be_written_is_refused(image, suffix, encoding):
    with pytest.raises(UnshadeError):
        encode_image(image, suffix, encoding)


def test_a_large_exr_is_as_exact_as_a_small_one(tmp_path):
    image = np.random.default_rng(0).random((1100, 2000, 1), np.float32)
    write_image(tmp_path / "a.exr", image)
    assert (read_image(tmp_path / "a.exr") == image).all()
