import numpy as np
import pytest

from unshade import UnshadeError
from unshade.retinex import retinex_shading
from unshade.tappen import TappenOptions, label_map, tappen_shading
from unshade.weiss import frame_derivatives, median_of_valid, weiss_reflectance

Y, X = np.indices((64, 80))
WHOLE = np.ones(X.shape, bool)
SQUARE = (abs(X - 30) < 12) & (abs(Y - 30) < 15)
PAINT = np.where(SQUARE[..., None], [0.5, 0.1, 0.1], [0.6, 0.7, 0.8]).astype(np.float32)
LOG_LIGHT = (0.35 * np.sin(X / 9) + Y / 90).astype(np.float32)
IMAGE = PAINT * np.exp(LOG_LIGHT)[..., None]
METHODS = [
    retinex_shading,
    tappen_shading,
    lambda *a: tappen_shading(*a, TappenOptions(slides=True, form=False)),
]


@pytest.mark.parametrize(("method", "left"), list(zip(METHODS, [0.1, 0.25, 0.1], strict=True)))
def test_coloured_paint_is_parted_from_smooth_light(method, left):
    """The refined labels are shares, so some of even a clear edge is left in the shading."""
    assert np.std(method(IMAGE, WHOLE) - LOG_LIGHT) < left * np.log(PAINT.mean(2)).std()


@pytest.mark.parametrize("method", METHODS)
def test_neither_exposure_nor_masked_pixels_sway_the_result(method):
    mask = (X - 35) ** 2 + (Y - 30) ** 2 < 28**2
    other = np.where(
        mask[..., None], IMAGE / 64, np.random.default_rng(0).random(IMAGE.shape, np.float32) * 9
    )
    np.testing.assert_allclose(method(other, mask)[mask], method(IMAGE, mask)[mask], atol=1e-3)


@pytest.mark.parametrize("method", [*METHODS[:2], lambda *a: tappen_shading(*a, TappenOptions(slides=True))])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (2, 2), (3, 3), (40, 3)])
@pytest.mark.parametrize("level", [0, 1])
def test_tiny_and_black_images_give_finite_shading(method, shape, level):
    image = level * np.random.default_rng(0).random((*shape, 3), np.float32)
    shading = method(image, np.ones(shape, bool))
    assert shading.shape == shape and np.isfinite(shading).all()


def test_weiss_removes_moving_shadows_and_skips_masked_pixels():
    frames = [
        PAINT * np.where(edge < X + Y, 1, 0.3).astype(np.float32)[..., None] for edge in (30, 50, 70, 90, 110)
    ]
    valid = np.ones((5, *X.shape), bool)
    for index in range(3):
        frames[index][2:8, 70:] = 9
        valid[index, 2:8, 70:] = False
    ratio = weiss_reflectance(frames, valid) / PAINT
    assert ratio.std() / ratio.mean() < 0.005
    np.testing.assert_array_equal(weiss_reflectance(frames, valid * np.uint8(255)) / PAINT, ratio)


def test_weiss_gives_the_noise_of_a_black_backdrop_no_colour():
    noise = 3e-4 * (np.random.default_rng(0).random((3, *IMAGE.shape)) < 0.1)
    backdrop = weiss_reflectance(list(np.where(SQUARE[..., None], IMAGE, noise)))[~SQUARE]
    assert (backdrop.max(1) < 1.2 * backdrop.min(1)).all()


def test_median_derivatives_are_zero_where_no_frame_is_valid():
    dx, dy = map(median_of_valid, frame_derivatives([IMAGE, IMAGE], X < 20))
    assert (dx.shape, dy.shape) == ((64, 79, 3), (63, 80, 3))
    assert not dx[:, 19:].any() and dx[:, :19].all()
    with pytest.raises(UnshadeError, match="two or more"):
        weiss_reflectance([IMAGE])


def test_the_label_map_shows_paint_white_and_shading_black():
    labels = label_map(IMAGE)[..., 0]
    assert labels[30, 18] > 0.8 and labels[5, 57] < 0.1
    assert label_map(np.ones_like(IMAGE)) == pytest.approx(0.214, abs=1e-3)


@pytest.mark.parametrize("slides", [False, True])
def test_every_cue_and_the_light_change_the_result(slides):
    image = IMAGE * np.exp(np.random.default_rng(0).normal(0, 0.1, (*X.shape, 1)), dtype=np.float32)
    image[:, 60:, 0] *= 1.3
    changes = [
        {},
        {"colour": False},
        {"form": False},
        {"propagation": not slides},
        {"light": 0},
        {"light": 90},
    ]
    results = {tappen_shading(image, WHOLE, TappenOptions(slides=slides, **c)).tobytes() for c in changes}
    assert len(results) == len(changes)


def test_a_turned_image_and_light_give_the_turned_shading():
    upright = tappen_shading(IMAGE, WHOLE, TappenOptions(light=30))
    turned = tappen_shading(np.rot90(IMAGE), np.rot90(WHOLE), TappenOptions(light=120))
    np.testing.assert_allclose(turned, np.rot90(upright), atol=0.02)


def test_a_monochrome_photograph_is_judged_by_form_alone():
    image = IMAGE.mean(2, keepdims=True).repeat(3, 2)
    by_form = tappen_shading(image, WHOLE, TappenOptions(colour=False))
    np.testing.assert_array_equal(tappen_shading(image, WHOLE), by_form)


@pytest.mark.parametrize(
    "options", [{"colour": False, "form": False}, {"light": float("nan")}, {"model": "absent"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(UnshadeError):
        tappen_shading(IMAGE, WHOLE, TappenOptions(**options))
