import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

import unshade
from unshade import UnshadeError, decompose
from unshade.metrics import lmse
from unshade.models.card import ModelCard
from unshade.models.model import SHIPPED, Model
from unshade.render import render_scene

METHODS = ["net", "tappen", "retinex"]


def picture(height=48, width=64, seed=0):
    return np.random.default_rng(seed).random((height, width, 3), np.float32)


@pytest.mark.parametrize("method", METHODS)
@given(
    size=st.sampled_from([(1, 1), (1, 9), (9, 1), (2, 2), (33, 47), (3, 1500), (1100, 5)]),
    exposure=st.sampled_from([0, 1e-9, 1, 1e6]),
    offset=st.sampled_from([0, 0.3]),
)
def test_layers_are_finite_and_multiply_back(method, size, exposure, offset):
    image = (picture(*size) - np.float32(offset)) * np.float32(exposure)
    layers = decompose(image, method)
    assert layers.reflectance.shape == image.shape and layers.shading.shape == (
        *size,
        3 if method == "net" else 1,
    )
    assert layers.reflectance.dtype == layers.shading.dtype == np.float32
    assert np.isfinite(layers.reflectance).all() and (layers.shading > 0).all()
    np.testing.assert_allclose(layers.reflectance * layers.shading, image, rtol=1e-5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("width", [64, 1300])
def test_pixels_outside_the_mask_do_not_sway_those_inside(method, width):
    image, mask = picture(width=width), np.zeros((48, width), bool)
    mask[7:40, 9 : width - 20] = True
    other = np.where(mask[..., None], image, 50 * picture(width=width, seed=1))
    ours, theirs = (decompose(x, method, mask=mask).shading[mask] for x in (image, other))
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)


def test_the_rim_of_a_large_mask_is_shaded_like_its_inside():
    image = np.broadcast_to(np.geomspace(1, 0.01, 64, dtype=np.float32)[:, None, None], (64, 4096, 3))
    mask = np.zeros((64, 4096), bool)
    mask[:, 1000:3000] = True
    shading = decompose(image, "retinex", mask=mask).shading[20]
    np.testing.assert_allclose(shading[1000:3000], np.full((2000, 1), shading[2000]), rtol=0.05)


def test_exposure_goes_to_the_shading():
    bright, dim = decompose(picture()), decompose(picture() / 64)
    np.testing.assert_allclose(bright.reflectance, dim.reflectance, rtol=1e-3)


@pytest.mark.parametrize(
    "options", [{"coloured": False}, {"solver": True}, {"coloured": False, "solver": True}]
)
def test_options_of_the_network_keep_the_product(options):
    layers = decompose(picture(), **options)
    assert layers.shading.shape[2] == (1 if "coloured" in options else 3)
    np.testing.assert_allclose(layers.reflectance * layers.shading, picture(), rtol=1e-5)


def test_paint_finer_than_the_working_size_stays_out_of_the_shading():
    stripes = np.where((np.arange(4096) // 203 % 2)[:, None], [0.7, 0.6, 0.2], [0.05, 0.1, 0.2])
    image = np.broadcast_to(stripes * np.linspace(0.5, 1, 4096)[:, None], (64, 4096, 3)).astype(np.float32)
    assert np.abs(np.diff(np.log(decompose(image, "retinex").shading[32, :, 0]))).max() < 0.02


def test_the_shipped_model_beats_retinex_on_scenes_that_it_never_saw():
    errors = []
    for seed in range(8):
        scene = render_scene(seed, size=(128, 128), lights=1, kind="tabletop")
        truth = unshade.Layers(scene.reflectance, scene.shading[0])
        errors.append([lmse(decompose(scene.images[0], method), truth) for method in ("net", "retinex")])
    net, retinex = np.mean(errors, 0)
    assert net < 0.8 * retinex


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"image": np.zeros((4, 4))}, "shape"),
        ({"image": np.zeros((4, 4, 3), np.uint8)}, "uint8"),
        ({"image": np.full((4, 4, 3), np.nan)}, "NaN"),
        ({"mask": np.ones((4, 4), bool)}, "mask has shape"),
        ({"mask": np.zeros((48, 64), bool)}, "mask is empty"),
        ({"method": "magic"}, "retinex"),
        ({"method": "retinex", "coloured": True}, "method net"),
        ({"model": "nowhere"}, "nowhere does not exist"),
        ({"model": __file__}, "not an unshade model"),
    ],
)
def test_bad_input_is_named(arguments, named):
    with pytest.raises(UnshadeError, match=named):
        decompose(**{"image": picture(), **arguments})


def test_pickles_and_newer_models_are_refused(tmp_path):
    torch.save(load_file(SHIPPED), tmp_path / "pickled.pt")
    with pytest.raises(UnshadeError, match="not an unshade model"):
        unshade.load_model(tmp_path / "pickled.pt")
    save_file(load_file(SHIPPED), tmp_path / "model.safetensors", {"unshade": json.dumps({"format": 99})})
    with pytest.raises(UnshadeError, match="newer"):
        unshade.load_model(tmp_path)


def test_help_and_completion_see_every_public_name():
    assert set(unshade.__all__) <= set(dir(unshade))


@pytest.mark.parametrize("axis", [0, 1])
def test_the_gates_network_splits_a_small_picture_and_its_mirror_image_alike(axis):
    torch.manual_seed(0)
    model = Model.untrained(ModelCard("default", "gates"), torch.device("cpu"))
    torch.nn.init.normal_(model.network.head.weight, std=0.1)
    pictures = picture(), np.flip(picture(), axis)
    ours, mirrored = (decompose(x, model=model, coloured=True).shading for x in pictures)
    np.testing.assert_allclose(np.flip(mirrored, axis), ours, rtol=1e-3)
