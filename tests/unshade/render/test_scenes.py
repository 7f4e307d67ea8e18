import numpy as np
import pytest

from unshade.render import KINDS, render_scene, trace_scene


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_paint_and_lights_that_differ(kind):
    scene = render_scene(1, size=(48, 32), lights=2, kind=kind)
    assert scene.images.shape == (2, 32, 48, 3) and scene.images.dtype == np.float32
    assert np.isfinite(scene.images).all() and scene.shading.min() >= 0
    assert 0 < scene.reflectance.min() < scene.reflectance.max() < 1
    assert np.abs(scene.shading[0] - scene.shading[1]).max() > 0.1


def test_a_seed_gives_one_scene_whatever_the_number_of_lights():
    one, two = (render_scene(5, size=(32, 32), lights=n, kind="object") for n in (1, 2))
    np.testing.assert_array_equal(one.reflectance, two.reflectance)
    np.testing.assert_allclose(one.shading[0], two.shading[0], atol=1e-5)


def test_a_room_is_first_lit_by_day_and_each_paint_job_bounces_its_own_light():
    traced = trace_scene(3, size=(48, 32), lights=2, paints=2, kind="room")
    assert traced.daylight[0] and traced.outside[0] > 0
    assert np.abs(traced.reflectance[0] - traced.reflectance[1]).mean() > 0.02
    np.testing.assert_allclose(traced.rebounce[0], 1)
    assert np.abs(traced.rebounce[1] - 1).mean() > 0.02
