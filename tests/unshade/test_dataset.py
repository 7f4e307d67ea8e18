import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from capture.importing.run import import_folders
from curate.export.dataset import export
from curate.reflectance.scene import scene_reflectance
from db import Store
from tests.curate.exports import varied_store
from unshade import SceneDataset, UnshadeError


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return varied_store(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="module", params=["exr", "png"])
def folder(store, tmp_path_factory, request):
    export(store, folder := tmp_path_factory.mktemp("export"), request.param)
    return folder


def test_a_scene_is_what_training_gets_from_the_store(store, folder):
    item = SceneDataset(folder, "validation")[0]
    pixels, valid = map(np.array, zip(*map(store.prepared, store.accepted_scenes()[0].frames), strict=True))
    assert (item["name"], item["frames"].dtype, item["masks"].dtype) == ("Desk", torch.float32, torch.bool)
    np.testing.assert_allclose(item["frames"].permute(0, 2, 3, 1), pixels, atol=1e-4)
    np.testing.assert_array_equal(item["masks"][:, 0], valid)


def test_the_reflectance_is_the_scenes_and_is_cropped_with_its_frames(store, tmp_path):
    export(store, tmp_path, reflectance=True)
    whole = SceneDataset(tmp_path, "validation")[0]
    expected = scene_reflectance(store, store.accepted_scenes()[0])
    np.testing.assert_allclose(whole["reflectance"].permute(1, 2, 0), expected, atol=1e-6)
    crop = SceneDataset(tmp_path, "validation", crop=16)[0]
    frames, reflectances = (
        layer.unfold(1, 16, 1).unfold(2, 16, 1) for layer in (whole["frames"][0], whole["reflectance"])
    )
    ((y, x),) = (frames == crop["frames"][0][:, None, None]).all((0, 3, 4)).nonzero()
    assert reflectances[:, y, x].equal(crop["reflectance"])
    assert import_folders([tmp_path], tmp_path / "back.db", check=False) == []
    assert len(Store.open(tmp_path / "back.db").scene("Desk").frames) == 3


def test_virtual_scenes_join_real_ones_only_when_asked(folder):
    assert [len(SceneDataset(folder, "all", virtual=virtual)) for virtual in (False, True)] == [2, 3]


def test_crops_of_drawn_frames_batch_and_repeat_with_the_seed(folder):
    def batch(seed):
        torch.manual_seed(seed)
        return next(iter(DataLoader(SceneDataset(folder, "all", frames=2, crop=32), batch_size=2)))

    first = batch(0)
    assert (first["frames"].shape, first["masks"].shape) == ((2, 2, 3, 32, 32), (2, 2, 1, 32, 32))
    assert first["frames"].equal(batch(0)["frames"]) and not first["frames"].equal(batch(1)["frames"])


@pytest.mark.parametrize(
    ("options", "said"),
    [({"split": "test"}, "no split"), ({"frames": 4}, "only 3 frames"), ({"crop": 65}, "only 96 x 64")],
)
def test_what_cannot_be_served_is_refused_at_once(folder, options, said):
    with pytest.raises(UnshadeError, match=said):
        SceneDataset(folder, **{"split": "all", **options})
