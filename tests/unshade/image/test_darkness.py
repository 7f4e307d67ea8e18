import numpy as np
import pytest

from unshade.image.darkness import divided

FLOOR = 0.002


def noisy_black(paint):
    """A JPEG's noise, and the shading that a network gives it when it judges the paint to be so."""
    image = np.random.default_rng(0).integers(0, 3, (70, 20, 3)).astype(np.float32) * 0.0003
    return image, np.hypot(image, FLOOR) / np.float32(paint)


def test_paint_goes_on_through_a_shadow_that_is_lost_in_noise():
    image, shading = noisy_black([0.5, 0.3, 0.2])
    np.testing.assert_allclose(
        divided(image, shading, FLOOR), np.broadcast_to([0.5, 0.3, 0.2], image.shape), 1e-4
    )


def test_black_paint_stays_black_and_keeps_its_light():
    image, shading = noisy_black(0.02)
    assert divided(image, shading, FLOOR).max() < 0.002 and shading.min() > 0.05


@pytest.mark.parametrize("channels", [1, 3])
def test_the_product_is_the_image_at_any_level(channels):
    rng = np.random.default_rng(0)
    image = np.float32(10 ** rng.uniform(-5, 0, (70, 40, 1)) * rng.choice([-0.2, 0, 0.5, 1], (70, 40, 3)))
    shading = np.float32(10 ** rng.uniform(-3, 1, (70, 40, channels)))
    reflectance = divided(image, shading, FLOOR)
    assert shading.min() > 0 and reflectance[image >= 0].min() >= 0
    np.testing.assert_allclose(reflectance * shading, image, rtol=1e-5, atol=1e-7)
