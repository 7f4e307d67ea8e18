import numpy as np
import pytest
from safetensors.numpy import load_file

from train.data import renders as synth
from unshade.render import KINDS, render_scene
from unshade.render.scenes import Lamp, Stage
from unshade.render.shapes import panel, placed
from unshade.render.trace import trace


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


def test_shading_on_a_wall_follows_the_cosine_and_inverse_square_laws():
    lamp = Lamp(np.array([0, 0, 1.0]), np.zeros(3), 0.001)
    stage = Stage([placed(panel(), 2)], np.array([0, 0, 1.0]), np.zeros(3), 90, lambda _: lamp)
    shading = trace(stage, [lamp], (64, 64), np.random.default_rng(0)).shading[0, ..., 0]
    across = (np.arange(64) - 31.5) / 32
    expected = (1 + across**2 + across[:, None] ** 2) ** -2
    np.testing.assert_allclose(shading / shading.mean(), expected / expected.mean(), rtol=0.02)


def test_a_set_resumes_and_extends(tmp_path, monkeypatch):
    monkeypatch.setattr(synth, "SIDE", 32)
    (first,) = synth.render_set(tmp_path, 1)
    written = first.stat().st_mtime_ns
    assert synth.render_set(tmp_path, 2) == synth.rendered_files(tmp_path)
    assert first.stat().st_mtime_ns == written
    assert load_file(first)["reflectance"].shape == (synth.PAINTS, 32, 32, 3)
