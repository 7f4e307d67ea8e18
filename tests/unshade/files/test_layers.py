import numpy as np
import OpenEXR
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from tests.unshade.cli.pictures import scene
from unshade import Layers, read_image
from unshade.files.layers import Headroom, write_layers


def written(folder, layers, suffix=".tiff"):
    files = folder / f"r{suffix}", folder / f"s{suffix}"
    fit = write_layers(layers.reflectance * layers.shading, layers, *files)
    return fit, *map(read_image, files)


@given(seed=st.integers(0, 999), channels=st.sampled_from([1, 3]), exposure=st.floats(0.1, 100))
def test_16_bit_layers_keep_their_product(tmp_path_factory, seed, channels, exposure):
    random = np.random.default_rng(seed)
    paint = random.uniform(0, 1.5, (70, 5, 3)).astype("f4")
    light = exposure * np.exp(random.uniform(-2, 2, (70, 5, channels))).astype("f4")
    fit, reflectance, shading = written(tmp_path_factory.getbasetemp(), Layers(paint, light))
    assert np.abs(reflectance * shading - paint * light).max() < 2**fit.stops / 65000
    assert not fit.clipped


@pytest.mark.parametrize("suffix", [".tiff", ".png"])
def test_a_lamp_stays_in_the_shading(tmp_path, suffix):
    true = scene()
    true.shading[:16, :16] = 7
    fit, reflectance, shading = written(tmp_path, true, suffix)
    assert fit == Headroom(stops=3)
    np.testing.assert_allclose(reflectance, true.reflectance, atol=1e-5)
    np.testing.assert_allclose(shading[..., :1], true.shading, atol=1e-4)


def test_an_editor_sees_16_bits_darkened_by_the_stops_in_the_description(tmp_path):
    true = scene()
    written(tmp_path, Layers(true.reflectance, true.shading * 3))
    with tifffile.TiffFile(tmp_path / "s.tiff") as tiff:
        assert "2 stops darker" in tiff.pages.first.description
        np.testing.assert_allclose(tiff.asarray()[..., :1], true.shading * 3 / 4 * 65535, atol=0.51)


def test_the_sun_is_clipped_rather_than_the_room_banded(tmp_path):
    true = scene()
    true.shading[0] = 50_000
    fit, reflectance, shading = written(tmp_path, true)
    assert fit.clipped == 1 / len(shading)
    np.testing.assert_allclose(reflectance, true.reflectance, atol=1e-5)
    np.testing.assert_allclose(shading[1:, :, :1], true.shading[1:], rtol=0.002)


def test_one_exr_holds_the_photograph_and_both_layers_by_name(tmp_path):
    true = scene()
    image = true.reflectance * true.shading
    write_layers(image, true, tmp_path / "a.exr")
    layers = {name: layer.pixels for name, layer in OpenEXR.File(str(tmp_path / "a.exr")).channels().items()}
    assert layers.keys() == {"RGB", "reflectance", "shading"}
    assert np.array_equal(layers["reflectance"], true.reflectance)
    assert np.array_equal(layers["shading"], true.shading.repeat(3, axis=2))
    assert np.array_equal(read_image(tmp_path / "a.exr"), image)
