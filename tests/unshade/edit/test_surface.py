import numpy as np
import pytest

from tests.unshade.cli.pictures import HEIGHT, WIDTH, scene
from unshade import Layers, UnshadeError, retexture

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


RED, TEAL = np.float32([0.6, 0.05, 0.05]), np.float32([0, 0.2, 0.25])
EVERYWHERE = np.ones((96, 96), bool)
SPOT = np.exp(-((np.indices((96, 96), np.float32) - 48) ** 2).sum(0) / 4)[..., None]
EVEN = np.full((96, 96, 1), 0.5, np.float32)


def test_a_kept_pattern_changes_colour_and_keeps_its_contrast():
    new, old = paint(MASK, TEAL, keep_pattern=True), LAYERS.reflectance[4:20, 8:40]
    assert np.corrcoef(new.mean(2).ravel(), old.mean(2).ravel())[0, 1] > 0.99
    np.testing.assert_allclose(new.mean((0, 1)), TEAL, atol=0.005)


def test_a_pattern_is_kept_under_white_paint_without_passing_white():
    new = paint(MASK, (1, 1, 1), keep_pattern=True)
    assert np.quantile(new, 0.9) <= 1.001 and new.min() < 0.6


@pytest.mark.parametrize("keep_pattern", [False, True])
@pytest.mark.parametrize("old", [RED, np.float32([0.05] * 3)])
def test_a_highlight_stays_white(old, keep_pattern):
    image = old * EVEN + 0.7 * SPOT
    shading = image.mean(2, keepdims=True) / old.mean()
    result = retexture(Layers(image / shading, shading), EVERYWHERE, TEAL, keep_pattern=keep_pattern)
    assert result[48, 48].min() > 0.6 and result[48, 48].min() / result[48, 48].max() > 0.75
    np.testing.assert_allclose(result[10, 10], TEAL / 2, atol=0.005)


@pytest.mark.parametrize(
    "layers",
    [Layers(RED + 0 * EVEN, EVEN + 2 * SPOT), Layers(np.where(SPOT > 0.1, np.float32(0.9), RED), EVEN)],
    ids=["a fleck of sun", "a white dot"],
)
def test_what_is_bright_but_no_highlight_takes_the_new_colour(layers):
    np.testing.assert_allclose(retexture(layers, EVERYWHERE, TEAL), TEAL * layers.shading, atol=1e-3)
