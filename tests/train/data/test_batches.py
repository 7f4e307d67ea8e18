import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from db import Store
from tests.db.stores import png, verdict
from tests.train.conftest import SIDE, shoot
from train.config.options import Options
from train.config.recipes import Recipe
from train.data.allowance import Allowance
from train.data.batches import Batches, CropBatches, Stage
from train.data.crops.synthetic import SyntheticCrops
from train.data.packs import unpack
from train.runs.prepare import find_source, write_pack
from unshade.errors import UnshadeError


def frozen(db, renders):
    return find_source(Options(db=db, synthetic=renders)).freeze(db.parent / "snapshot", Allowance(0))


def stage_2(snapshot, seed=0, rank=0, **settings):
    return Batches(CropBatches(Stage(2, snapshot, Recipe(**settings), None, None)), seed, rank)


def test_a_rejected_frame_never_reaches_a_batch(tmp_path, renders):
    with Store.open(tmp_path / "scenes.db", create=True) as store:
        scene = store.add_scene("greys")
        for name, colour in {"a": (90, 90, 90), "red": (200, 9, 9), "b": (150, 150, 150)}.items():
            store.add_frame(scene, png(np.full((SIDE, SIDE, 3), colour, np.uint8)), name, size=(SIDE, SIDE))
        scene = store.reload(scene)
        store.record_check(scene, verdict(scene))
        store.decide_frames([scene.frames[1]], "rejected")
        store.decide([shoot(store, "colourful")], "rejected")
    snapshot = frozen(tmp_path / "scenes.db", renders)
    assert [each.frames for each in snapshot.real] == [(scene.frames[0].sha256, scene.frames[2].sha256)]
    batches = stage_2(snapshot, crop=32, augment=False)
    images = torch.cat([batches[step].real.images for step in range(10)])
    assert images.std(2).max() < 1e-3 < images.min()


def test_virtual_scenes_are_left_out_once_there_are_real_ones(shot, renders, capsys):
    with Store.open(shot) as store:
        shoot(store, "pretend", virtual=True)
    assert [scene.name for scene in frozen(shot, renders).real] == ["a", "b", "c"]
    assert "Leaving out 1 virtual" in capsys.readouterr().out


def test_held_out_scenes_are_never_opened_by_training(shot, renders):
    snapshot = frozen(shot, renders)
    held_out = [scene for scene in (*snapshot.real, *snapshot.synthetic) if scene.held_out]
    assert len(held_out) == 2
    for scene in held_out:
        scene.path.unlink()
    batches = stage_2(snapshot)
    assert all(tensor.isfinite().all() for step in range(8) for part in batches[step] for tensor in part)


def test_a_batch_depends_on_seed_rank_and_step_alone(shot, renders):
    snapshot = frozen(shot, renders)

    def images(seed, rank, step):
        batch = stage_2(snapshot, seed, rank)[step]
        return torch.cat([batch.synthetic.image, batch.real.images.flatten(0, 1)])

    assert torch.equal(images(0, 0, 5), images(0, 0, 5))
    assert not any(
        torch.equal(images(0, 0, 5), images(*other)) for other in [(1, 0, 5), (0, 1, 5), (0, 0, 6)]
    )


def test_black_paint_makes_finite_crops(renders, tmp_path):
    layers = load_file(next(renders.iterdir()))
    save_file(layers | {"reflectance": 0 * layers["reflectance"]}, tmp_path / "black.safetensors")
    crops, rng = SyntheticCrops([tmp_path / "black.safetensors"], 32), np.random.default_rng(0)
    assert all(np.isfinite(layer).all() for _ in range(40) for layer in crops.varied(rng))


def test_a_pack_is_small_and_holds_the_snapshot(shot, renders, tmp_path):
    write_pack(Options(db=shot, synthetic=renders), 0, tmp_path / "pack.zip")
    whole, unpacked = frozen(shot, renders), unpack(tmp_path / "pack.zip", tmp_path / "there")
    assert unpacked == whole.inside(tmp_path / "there")
    pairs = list(zip(whole.real + whole.synthetic, unpacked.real + unpacked.synthetic, strict=True))
    assert (tmp_path / "pack.zip").stat().st_size < sum(ours.path.stat().st_size for ours, _ in pairs) / 10
    for ours, theirs in pairs:
        there = load_file(theirs.path)
        for name, layer in load_file(ours.path).items():
            assert np.abs(layer.astype(float) - there[name]).mean() < 0.01
    with pytest.raises(UnshadeError, match="exists"):
        write_pack(Options(db=shot, synthetic=renders), 0, tmp_path / "pack.zip")
