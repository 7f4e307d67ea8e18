import json
import shutil

import numpy as np
import pytest

from capture.importing.session import import_folders
from curate.export import dataset as exporting
from curate.export.dataset import export
from db import FrameCheck, SceneCheck, Store
from tests.unshade.files.pictures import lit, save
from unshade import UnshadeError
from unshade.files import encode_image, read_image, read_mask

HAND = np.pad(np.ones((10, 20), bool), [(30, 24), (40, 36)])
THREE_LEFT = np.array([[1.0, 0, -3], [0, 1, 0], [0, 0, 1]])


def add(store, name, number, **marks):
    """Four frames: the second has a hand in it, the third was bumped, and the last is rejected."""
    scene = store.add_scene(name, source="/home/someone/private", **marks)
    for light in range(4):
        pixels = 3 * np.roll(lit(light, number), 3 * (light == 2), axis=1)
        settings = {"iso": 100, "camera": "<b>Cam</b>", "taken": "2024-01-01T00:00:00"}
        content = encode_image(pixels, ".exr")
        store.add_frame(scene, content, f"{light}.exr", size=(96, 64), linear=light > 0, settings=settings)
    scene = store.reload(scene)
    found = [
        FrameCheck(np.eye(3)),
        FrameCheck(np.eye(3), excluded=HAND),
        FrameCheck(THREE_LEFT, registered=True),
    ]
    checks = dict(zip((frame.id for frame in scene.frames), [*found, found[0]], strict=True))
    store.record_check(scene, SceneCheck(checks))
    store.decide_frames(scene.frames[3:], "rejected")
    return store.reload(scene)


@pytest.fixture
def store(tmp_path):
    store = Store.open(tmp_path / "scenes.db", create=True)
    store.tag([add(store, "Desk", 0, split="validation")], add=["wood"])
    store.decide([add(store, "../desk", 1, split="validation")], "accepted")
    add(store, "made up", 2, split="train", virtual=True)
    store.decide([add(store, "spoilt", 3)], "rejected")
    return store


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
    assert len(other.scenes()) == 3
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
    assert not any((tmp_path / "out").iterdir())
