from pathlib import Path

import numpy as np
import pytest

from tests.unshade.cli.pictures import HEIGHT, WIDTH, save_mask, save_photo, scene
from unshade import Layers, UnshadeError, decompose, read_image, retexture, swap_lighting, write_image

LAYERS = scene()
IMAGE = LAYERS.reflectance * LAYERS.shading
MASK = np.zeros((HEIGHT, WIDTH), bool)
MASK[4:20, 8:40] = True


def paint(*arguments, **options):
    """The reflectance that retexturing leaves in the mask's box."""
    return (retexture(LAYERS, *arguments, **options) / LAYERS.shading)[4:20, 8:40]


def test_a_colour_takes_the_shading_and_the_rest_is_untouched():
    result = retexture(LAYERS, MASK, (0.1, 0.2, 0.7))
    np.testing.assert_allclose(result[MASK], LAYERS.shading[MASK] * (0.1, 0.2, 0.7), rtol=1e-6)
    assert np.array_equal(result[~MASK], IMAGE[~MASK])


def test_a_texture_of_the_photographs_size_stays_in_place():
    other = scene(1).reflectance
    np.testing.assert_allclose(paint(MASK, other), other[4:20, 8:40], rtol=1e-6)


def test_another_covers_the_mask_centred_and_in_shape():
    texture = np.random.default_rng(0).random((32, 32, 3))
    larger = texture.repeat(3, axis=0).repeat(3, axis=1)
    np.testing.assert_allclose(paint(MASK, larger), texture[8:24], atol=1e-6)


def test_tiles_repeat_and_a_fine_texture_is_averaged():
    texture = np.random.default_rng(0).random((4, 8, 3))
    np.testing.assert_allclose(paint(MASK, texture, tile=8), np.tile(texture, (4, 4, 1)), atol=1e-6)
    checks = np.dstack([np.indices((64, 64)).sum(0) % 2] * 3)
    np.testing.assert_allclose(paint(MASK, checks, tile=4), 0.5, atol=1e-6)


def test_soft_masks_and_alpha_blend():
    half = LAYERS.reflectance[4:20, 8:40] / 2
    np.testing.assert_allclose(paint(MASK / 2, (0, 0, 0)), half, rtol=1e-6)
    np.testing.assert_allclose(paint(MASK, [[[0, 0, 0, 0.5]]]), half, rtol=1e-6)


@pytest.mark.parametrize(
    ("mask", "texture", "tile", "named"),
    [
        (MASK[1:], (1, 1, 1), None, "mask"),
        (MASK * 0, (1, 1, 1), None, "mask"),
        (MASK * 255, (1, 1, 1), None, "mask"),
        (MASK, (1, 1), None, "texture"),
        (MASK, (1, 1, np.nan), None, "texture"),
        (MASK, np.full((4, 4, 3), 200, np.uint8), None, "texture"),
        (MASK, IMAGE, 0, "tile"),
    ],
)
def test_bad_arguments_are_named(mask, texture, tile, named):
    with pytest.raises(UnshadeError, match=named):
        retexture(LAYERS, mask, texture, tile=tile)


def test_swapping_gives_the_other_frame_whatever_the_layers_scales():
    other = scene(light=-1)
    swapped = swap_lighting(LAYERS, Layers(other.reflectance * 5, other.shading / 5))
    np.testing.assert_allclose(swapped, [other.reflectance * other.shading, IMAGE], rtol=1e-5)


def test_the_retexture_command(unshade):
    image, mask = save_photo("a.png"), save_mask("mask.png")
    shading = decompose(image, "retinex").shading
    write_image("wood.exr", np.full((5, 7, 3), 0.25))
    line = ("retexture", "a.png", "--mask", "mask.png", "--method", "retinex")
    assert unshade(*line, "--colour", "#ff0080", "--out", "new.exr").out == ["new.exr"]
    expected = np.where(mask[..., None], shading * (1, 0, 0.21586), image)
    np.testing.assert_allclose(read_image("new.exr"), expected, atol=1e-5)
    unshade(*line, "--texture", "wood.exr", "--tile", 9, "--out", "new.png")
    np.testing.assert_allclose(
        read_image("new.png"), np.where(mask[..., None], shading / 4, image), atol=0.005
    )


def test_the_swap_command(unshade):
    left, right = save_photo("left/a.png"), save_photo("right/a.png", light=-1)
    done = unshade("swap", "left/a.png", "right/a.png", "--method", "retinex", "--out", "out")
    assert done.out == ["out/left_a_lit_as_right_a.png", "out/right_a_lit_as_left_a.png"]
    for result, other in zip(done.out, (right, left), strict=True):
        assert np.abs(read_image(result) - other).mean() < np.abs(left - right).mean() / 3


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("retexture a.png --mask mask.png --out new.png", "--colour"),
        ("retexture a.png --mask mask.png --colour blurple --out new.png", "blurple"),
        ("retexture a.png --mask mask.png --colour red --tile 3 --out new.png", "--tile"),
        ("retexture a.png --mask mask.png --colour red --out new", "--out"),
        ("retexture a.png --mask mask.png --colour red --out small.png", "--overwrite"),
        ("retexture a.png --mask mask.png --colour red --out a.png --overwrite", "inputs"),
        ("retexture a.png --mask small.png --colour red --out new.png", "small.png"),
        ("swap a.png small.png --out new", "small.png"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(unshade, arguments, named):
    save_photo("a.png")
    save_mask("mask.png")
    save_mask("small.png", (30, 30))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    (line,) = unshade(*arguments.split(), ok=False).err
    assert named in line
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
