import cv2
import numpy as np
import pytest

from tests.unshade.render.furniture import library
from unshade import UnshadeError
from unshade.render import Assets, trace_scene
from unshade.render.meshes import bounds


def test_a_catalogued_model_has_its_real_size_and_sharp_edges_and_no_glass(tmp_path):
    assets, rng = Assets(library(tmp_path)), np.random.default_rng(0)
    assert assets.model(rng, "bed", 0.1, 3) is None and assets.model(rng, "table", 0.1, 1) is None
    (mesh,), lift = assets.model(rng, "living room.*table", 1, 2)
    np.testing.assert_allclose(bounds([mesh]), [[-0.6, 0, -0.25], [0.6, 0.7, 0.25]], atol=1e-6)
    assert lift == 0.1 and len(mesh.points) == 24 and mesh.material.colour[0] > 3 * mesh.material.colour[1]


def test_loose_models_and_textures_furnish_a_room(tmp_path):
    (library(tmp_path) / "PluginFurnitureCatalog.properties").unlink()
    cv2.imwrite(str(tmp_path / "stone.png"), np.full((128, 128, 3), 90, np.uint8))
    assets = Assets(tmp_path)
    assert len(assets.textures["even"]) == 1
    shape, _ = assets.model(np.random.default_rng(0), "anything", 0.5, 0.6)
    assert 0.5 <= np.ptp(bounds(shape), axis=0).max() <= 0.6
    plain, furnished = (
        trace_scene(2, size=(32, 24), lights=1, kind="room", assets=a) for a in (None, assets)
    )
    assert np.isfinite(furnished.shading).all() and not np.array_equal(plain.shading, furnished.shading)


def test_an_empty_folder_and_a_broken_model_are_named(tmp_path):
    with pytest.raises(UnshadeError, match="train assets"):
        Assets(tmp_path)
    (tmp_path / "chair.glb").write_bytes(b"not a model")
    with pytest.raises(UnshadeError, match=r"chair\.glb cannot be read"):
        Assets(tmp_path).model(np.random.default_rng(0), "", 0.5, 1)
