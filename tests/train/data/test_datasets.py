import json
import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.train.sets import annotation, layers, make_iiw, make_mit, make_sintel, save
from train.data.datasets import iiw, layered_examples, training_examples
from train.data.datasets.hypersim import SPLIT_FILE
from train.data.datasets.roles import name_and_role
from train.data.datasets.sintel import TEST_SCENES
from train.evaluate.choosing import folder_protocol
from unshade import UnshadeError
from unshade.image.colour import to_display

REFLECTANCE, SHADING = layers(1)


def test_mit_is_read_as_16_bit_linear(tmp_path):
    make_mit(tmp_path / "MIT-intrinsic" / "data")
    examples = layered_examples(tmp_path)
    assert [example.identifier for example in examples] == ["dataset:mit:cup", "dataset:mit:owl"]
    read = pickle.loads(pickle.dumps(examples[1])).read()
    assert_allclose(
        [read.image, read.reflectance, read.shading], [REFLECTANCE * SHADING, *layers(1)], atol=2e-5
    )


@pytest.mark.parametrize("albedo", ["albedo", "albedo_noshadingtextures"])
def test_sintel_is_paired_by_order_resynthesised_and_split_by_scene(tmp_path, albedo):
    make_sintel(tmp_path / "training", albedo)
    (tmp_path / "training/shading/alley_1/._out_0171.png").write_text("left by macOS")
    examples = layered_examples(tmp_path)
    assert [(e.scene, e.split) for e in examples] == [("alley_1", "train")] * 2 + [("alley_2", "test")] * 2
    read = examples[0].read()
    assert not read.valid[:3].any() and read.valid[3:].all()
    assert_allclose(read.image[3:], (REFLECTANCE * SHADING)[3:], atol=0.01)


def test_cgintrinsics_has_gamma_images_and_linear_albedo(tmp_path):
    folder = tmp_path / "intrinsics_final/images/house"
    save(folder / "0_mlt.png", (REFLECTANCE * SHADING) ** (1 / 2.2))
    save(folder / "0_mlt_albedo.png", REFLECTANCE)
    save(folder / "0_mlt_mask.png", (np.indices((40, 60))[0] >= 10) * 1.0)
    for given in (tmp_path, folder.parent):
        (example,) = layered_examples(given)
        read = example.read()
        assert example.identifier == "dataset:cgintrinsics:house" and read.valid.sum() == 30 * 60
        assert_allclose([read.reflectance, read.shading], [REFLECTANCE, SHADING], atol=0.02)


def test_hypersim_masks_glass_gloss_and_infinities(tmp_path):
    folder = tmp_path / "ai_001_002/images/scene_cam_00_final_hdf5"
    folder.mkdir(parents=True)
    reflectance, colour = REFLECTANCE.copy(), REFLECTANCE * SHADING * 50
    reflectance[0], colour[0], colour[1], colour[2] = 0, 0, np.inf, 3 * colour[2]
    passes = {"color": colour, "diffuse_reflectance": reflectance, "diffuse_illumination": SHADING * 50}
    for name, values in passes.items():
        with h5py.File(folder / f"frame.0003.{name}.hdf5", "w") as file:
            file["dataset"] = values.astype(np.float16)
    (example,) = layered_examples(tmp_path)
    read = example.read()
    assert example.name == "ai_001_002/cam_00/frame.0003" and np.isfinite(read.image).all()
    assert not read.valid[:3].any() and read.valid[3:].all() and 0.9 < read.image[3:].max() < 1.2
    assert_allclose(read.image[3:], (read.reflectance * read.shading)[3:], atol=0.003)
    (folder / "frame.0003.color.hdf5").write_text("cut short")
    with pytest.raises(UnshadeError, match=r"color\.hdf5"):
        example.read()


@pytest.mark.parametrize(
    "stem",
    ["desk/albedo", "albedo/desk", "desk_Reflectance", "desk-r", "gt_albedo_desk", "images/desk.albedo"],
)
def test_a_layer_is_known_by_a_word_in_its_path(stem):
    assert name_and_role(stem) == ("desk", "reflectance")
    assert name_and_role("damask") == ("damask", "image")


def test_a_plain_folder_needs_any_two_of_the_three_and_groups_by_reflectance(tmp_path):
    files = {
        "a": REFLECTANCE * SHADING,
        "a_albedo": REFLECTANCE,
        "b/reflectance": REFLECTANCE,
        "b/shading": SHADING,
    }
    for stem, values in files.items():
        save(tmp_path / f"{stem}.png", to_display(values))
    first, second = layered_examples(tmp_path)
    assert (first.name, second.name) == ("a", "b") and first.scene == second.scene
    assert_allclose(first.read().shading, SHADING, atol=0.02)
    assert_allclose(second.read().image, REFLECTANCE * SHADING, atol=0.01)
    save(tmp_path / "stray.png", SHADING)
    with pytest.raises(UnshadeError, match=r"stray\.png has no reflectance"):
        layered_examples(tmp_path)


@pytest.mark.parametrize(
    ("make", "lost", "named"),
    [(make_mit, "owl/diffuse.png", "diffuse.png"), (make_sintel, "shading/alley_2/out_0171.png", "alley_2")],
)
def test_a_missing_file_is_named(tmp_path, make, lost, named):
    (make(tmp_path) / lost).unlink()
    with pytest.raises(UnshadeError, match=named):
        layered_examples(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_iiw_keeps_only_the_comparisons_that_count(tmp_path, encoding):
    (tmp_path / "1.json").write_text(json.dumps(annotation()), encoding=encoding)
    judgements = iiw.read_judgements(tmp_path / "1.json")
    assert judgements.darker.tolist() == [0, 1, 2] and judgements.weights.tolist() == [1, 2.5, 0.5]


@pytest.mark.parametrize(
    "text", ["", "[]", '{"intrinsic_points": []}', json.dumps(annotation()).replace("0.5", "50")]
)
def test_a_damaged_annotation_is_named(tmp_path, text):
    (tmp_path / "1.json").write_text(text)
    with pytest.raises(UnshadeError, match=r"1\.json is not an IIW annotation"):
        iiw.read_judgements(tmp_path / "1.json")


def test_iiw_test_split_is_every_fifth_id_as_strings_and_needs_the_whole_set(tmp_path, monkeypatch):
    found = iiw.iiw_photographs(make_iiw(tmp_path, [9, 10, 11, 100, 12, 13, 14]))
    with pytest.raises(UnshadeError, match="--ids"):
        iiw.standard_split(found, "test")
    monkeypatch.setattr(iiw, "PHOTOGRAPHS", 7)
    assert [p.name for p in iiw.standard_split(found, "test")] == ["10", "14"]
    assert [p.name for p in iiw.standard_split(found, "train")] == ["100", "11", "12", "13", "9"]


def test_ids_are_read_as_people_list_them(tmp_path):
    (tmp_path / "ids.txt").write_bytes(b'\xef\xbb\xbf7\r\n\r\ndata\\10.png\r\n"12", 7')
    assert iiw.read_ids(tmp_path / "ids.txt") == ["7", "10", "12"]


def test_the_published_splits_and_samples(data):
    assert {Path(line).parent.name for line in (data / "splits/sintel-clean-test.txt").open()} == TEST_SCENES
    assert len(iiw.read_ids(data / "splits/iiw-test.txt")) == iiw.PHOTOGRAPHS // 5
    examples = layered_examples(data / "sintel")
    assert [e.name for e in examples] == ["0001", "0005", "0009"]
    assert examples[0].read().shading.shape == (436, 1024, 3)


def test_sintels_archives_may_hold_different_scenes_and_lie_side_by_side(tmp_path):
    passes = make_sintel(tmp_path / "albedo archive", "albedo_noshadingtextures")
    save(passes / "albedo_noshadingtextures/ambush_2/frame_0001.png", to_display(REFLECTANCE))
    save(passes / "shading/ambush_4/out_0001.png", to_display(SHADING))
    save(tmp_path / "complete/training/albedo/alley_1/frame_0001.png", to_display(REFLECTANCE))
    (tmp_path / "shading archive").mkdir()
    (passes / "shading").rename(tmp_path / "shading archive/shading")
    assert [e.scene for e in layered_examples(tmp_path)] == ["alley_1"] * 2 + ["alley_2"] * 2
    with pytest.raises(UnshadeError, match="training_shading"):
        layered_examples(passes)


def test_hypersim_is_trained_and_scored_by_its_official_split(tmp_path):
    rows = ["scene_name,camera_name,frame_id,included_in_public_release,exclude_reason,split_partition_name"]
    for number, part in enumerate(["train", "val", "test"]):
        (folder := tmp_path / f"ai_001_00{number}/images/scene_cam_00_final_hdf5").mkdir(parents=True)
        for name in ("color", "diffuse_reflectance", "diffuse_illumination"):
            (folder / f"frame.0000.{name}.hdf5").touch()
        rows += [f"ai_001_00{number},cam_00,0,True,,{part}", f"ai_001_00{number},cam_00,1,False,BAD,"]
    for use in (training_examples, folder_protocol):
        with pytest.raises(UnshadeError, match=SPLIT_FILE):
            use(tmp_path)
    assert len(folder_protocol(tmp_path, split="all").cases) == 3
    (tmp_path / SPLIT_FILE).write_text("\r\n".join(rows), encoding="utf-8-sig")
    assert [example.scene for example in training_examples(tmp_path)] == ["ai_001_000"]
    assert [case.name for case in folder_protocol(tmp_path).cases] == ["ai_001_002/cam_00/frame.0000"]
