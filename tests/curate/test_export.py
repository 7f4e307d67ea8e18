import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from capture.importing.run import import_folders
from curate.export import dataset as exporting
from curate.export.dataset import export
from db import Store
from db.exporting import folder_names
from tests.curate.exports import HAND, varied_store
from tests.unshade.files.pictures import lit, save
from unshade import UnshadeError
from unshade.files import read_image, read_mask


@pytest.fixture
def store(tmp_path):
    return varied_store(tmp_path)


@pytest.mark.parametrize("image_format", ["exr", "png"])
def test_accepted_frames_come_out_registered_linear_and_masked(tmp_path, store, image_format):
    export(store, tmp_path / "out", image_format)
    scenes = json.loads((tmp_path / "out/manifest.json").read_text())["scenes"]
    assert [scene["folder"] for scene in scenes] == ["validation/Desk", "validation/desk-2", "train/made-up"]
    for number, scene in enumerate(scenes):
        folder = tmp_path / "out" / scene["folder"]
        masks = [read_mask(folder / frame["mask"]) for frame in scene["frames"]]
        assert len(masks) == 3 and masks[0].all()
        assert not masks[1][HAND].any() and not masks[2][:, -3:].any() and masks[2].mean() > 0.8
        for light, (frame, valid) in enumerate(zip(scene["frames"], masks, strict=True)):
            pixels = read_image(folder / frame["image"]) * scene["scale"]
            np.testing.assert_allclose(pixels[valid], 3 * lit(light, number)[valid], atol=1e-4)


def test_the_card_counts_and_nothing_private_leaves(tmp_path, store):
    store.set_note(store.scene("Desk"), "private remark")
    export(store, tmp_path / "out")
    card = (tmp_path / "out/README.md").read_text()
    assert "| train | 0 | 1 | 3 |" in card and "| validation | 2 | 0 | 6 |" in card
    assert "Not truly linear: 3 frames" in card and "<b>" not in card
    written = card + (tmp_path / "out/manifest.json").read_text()
    assert "private" not in written and "2024" not in written


@pytest.mark.parametrize("image_format", ["exr", "png"])
def test_import_takes_an_export_back(tmp_path, store, image_format):
    export(store, tmp_path / "out", image_format)
    for _ in range(2):
        assert import_folders([tmp_path / "out"], tmp_path / "other.db", check=False) == []
    other = Store.open(tmp_path / "other.db")
    assert (len(other.scenes()), len(other.accepted_scenes()), other.last_action()) == (3, 1, None)
    for scene in store.accepted_scenes():
        back = other.scene(scene.name)
        assert (back.split, back.virtual, back.tags) == (scene.split, scene.virtual, scene.tags)
        assert (back.status == "accepted") == (scene.decision == "accepted")
        for frame, returned in zip(scene.frames, back.frames, strict=True):
            assert (returned.name, returned.linear) == (frame.name, frame.linear)
            (pixels, valid), (returned_pixels, returned_valid) = (
                store.prepared(frame),
                other.prepared(returned),
            )
            assert (returned_valid == valid).all()
            scale = pixels.sum() / returned_pixels.sum() if image_format == "png" else 1
            np.testing.assert_allclose(returned_pixels * scale, pixels, atol=1e-4 * (image_format == "png"))


def test_one_folder_of_an_export_keeps_its_marks(tmp_path, store):
    export(store, tmp_path / "out")
    folder = shutil.move(tmp_path / "out/train/made-up", tmp_path / "renamed")
    import_folders([folder], tmp_path / "other.db", check=False)
    assert Store.open(tmp_path / "other.db").scene("made up").virtual
    (folder / "scene.json").write_text((folder / "scene.json").read_text()[:90])
    assert "scene.json is damaged" in import_folders([folder], tmp_path / "third.db")[0]


def test_a_folder_in_use_or_an_empty_store_is_refused(tmp_path, store):
    save(tmp_path / "out/mine.png", lit(0))
    with pytest.raises(UnshadeError, match="not an empty folder"):
        export(store, tmp_path / "out")
    with pytest.raises(UnshadeError, match="no accepted scene"):
        export(Store.open(tmp_path / "empty.db", create=True), tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_failed_export_leaves_nothing(tmp_path, store, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(exporting, "write_mask", full_disk)
    with pytest.raises(OSError, match="No space"):
        export(store, tmp_path / "out")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["scenes.db", "scenes.files"]


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
@pytest.mark.parametrize("exists", [False, True])
def test_what_a_killed_export_left_is_removed_by_the_next(tmp_path, store, exists):
    out = tmp_path / "sets/out"
    (out if exists else out.parent).mkdir(parents=True)
    if not (child := os.fork()):
        exporting.write_mask = lambda *_: os._exit(0)
        export(store, out)
    os.waitpid(child, 0)
    assert out.exists() == exists and not any(out.glob("[!.]*"))
    export(store, out)
    assert not any(out.parent.rglob(".*"))


def test_two_exports_to_one_folder_do_not_mix(tmp_path, store, monkeypatch):
    def second_export(*_):
        with pytest.raises(UnshadeError, match="another export"):
            export(store, tmp_path / "out")

    monkeypatch.setattr(exporting, "write_mask", second_export)
    export(store, tmp_path / "out")
    assert len(list(tmp_path.glob("out/*/*/*.exr"))) == 9


def test_folder_names_are_short_distinct_and_allowed_on_windows(store):
    scene = store.accepted_scenes()[0]
    given = ["CON", "lpt1", "con.", "x" * 60, "x" * 61, "a:b?", "..."]
    folders = folder_names([replace(scene, name=name) for name in given])
    assert folders == ["CON-scene", "lpt1-scene", "con-scene-2", "x" * 48, "x" * 48 + "-2", "a-b", "scene"]
