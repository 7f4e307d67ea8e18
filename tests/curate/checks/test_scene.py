import json

import cv2
import numpy as np
import pytest

from curate.checks.duplicates import link_duplicates
from curate.checks.scene import check_scene, check_scenes
from curate.fix import fix_scene
from db import Store
from tests.curate.sets import add_set, covered, disc, error, frames, knock, lighting, moved, slid, wall
from tests.db.stores import fingerprint, statuses
from unshade.errors import UnshadeError
from unshade.image.colour import to_display

THING = disc(170, 110, 36)


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path / "scenes.db", create=True) as store:
        yield store


def spoiled(store):
    images = frames(5)
    images[0], images[2] = moved(images[0], knock(6, -4, 0.5)), slid(images[2], THING, 9, 4)
    return check_scene(store, add_set(store, "desk", images))


def test_a_sound_scene_is_accepted_and_left_unwarped(store):
    scene = check_scene(store, add_set(store, "desk", frames()))
    assert scene.status == "accepted"
    assert all(np.array_equal(store.prepared(f)[0], store.working(f).pixels) for f in scene.frames)


def test_fix_registers_masks_and_accepts_without_touching_an_original(store):
    scene, before = spoiled(store), fingerprint(store.folder / "originals")
    assert statuses(scene) == ["review", "accepted", "review", "accepted", "accepted"]
    scene = fix_scene(store, scene)
    assert scene.status == "accepted"
    assert [[flag.name for flag in frame.fixed] for frame in scene.frames[:3]] == [
        ["shifted"],
        [],
        ["moved-object"],
    ]
    pixels, valid = store.prepared(scene.frames[0])
    assert np.abs(pixels - frames()[0])[valid].mean() < 0.003
    assert store.prepared(scene.frames[2])[1][THING].mean() < 0.05
    assert fingerprint(store.folder / "originals") == before
    assert check_scene(store, scene).status == "accepted"


@pytest.mark.parametrize(
    "spoil",
    [
        np.zeros_like,
        lambda image: cv2.GaussianBlur(moved(image, knock(5, 0)), (0, 0), 2),
        lambda image: moved(image, knock(120, 70)),
    ],
    ids=["black", "blurred as well", "little left"],
)
def test_fix_does_not_accept_what_it_cannot_mend(store, spoil):
    images = frames()
    images[1] = spoil(images[1])
    scene = fix_scene(store, check_scene(store, add_set(store, "desk", images)))
    assert statuses(scene) == ["accepted", "review", "accepted", "accepted"]


def test_fix_goes_by_a_persons_mask(store):
    scene = spoiled(store)
    store.paint_mask(scene.frames[2], disc(20, 20, 5))
    frame = fix_scene(store, store.reload(scene)).frames[2]
    assert frame.status == "review"
    assert "after a fix" in frame.flags[0].reason


def test_fix_works_at_the_size_of_the_check_that_found_the_fault(store):
    images = frames(3)
    images[1] = moved(images[1], knock(1.8, 0))
    scene = check_scene(store, add_set(store, "desk", images))
    smaller = Store.open(store.path, working_side=128)
    fixed = fix_scene(smaller, scene)
    assert (scene.status, fixed.status, fixed.checked_side) == ("review", "accepted", scene.checked_side)
    assert fixed.frames[1].registered
    assert smaller.undo().label == "fix desk"


def test_a_scene_fixed_before_any_check_still_joins_its_twin(store):
    check_scene(store, add_set(store, "desk", frames(2)))
    assert store.twins(fix_scene(store, add_set(store, "again", frames(4)[2:]))) == ["desk"]


def test_a_rejected_frame_is_not_the_twin_of_its_retake(store):
    first, second, third = frames(3)
    scene = add_set(store, "desk", [first, moved(second, knock(4, 0)), second, third])
    store.decide_frames([scene.frames[1]], "rejected")
    scene = check_scene(store, store.reload(scene))
    assert scene.status == "accepted"
    assert [frame.flag_names for frame in scene.frames] == [[], ["shifted"], [], []]


def test_what_a_mask_hides_is_not_checked(store):
    scene = add_set(store, "desk", frames(3))
    file = cv2.imencode(".png", to_display(covered(frames()[3], THING, (0.5, 0.2, 0.1)))[..., ::-1])[1]
    store.add_frame(scene, file.tobytes(), "3.png", size=(320, 240), valid=~THING)
    assert check_scene(store, store.reload(scene)).status == "accepted"


def test_24_megapixels_are_judged_at_the_working_size_and_reported_at_full_size(store):
    size, images = (6000, 4000), []
    for light, shift in enumerate([(0, 0), (3, 0), (-17, 9), (0, 0)]):
        shown = cv2.resize(to_display(wall(0, (750, 500)) * lighting(light, (750, 500))), size)
        images.append(cv2.imencode(".jpg", np.roll(shown, shift, (1, 0)))[1].tobytes())
    scene = store.add_scene("large")
    for number, file in enumerate(images):
        store.add_frame(scene, file, f"{number}.jpg", size=size)
    scene = check_scene(store, store.reload(scene))
    assert ["shifted" in frame.flag_names for frame in scene.frames] == [False, False, True, False]
    assert error(scene.frames[2].to_reference, knock(-17, 9), size) < 2


def test_an_unreadable_scene_does_not_stop_the_rest(store):
    scenes = [add_set(store, name, frames(2, seed)) for seed, name in enumerate("abc")]
    store.original(scenes[1].frames[0]).unlink()
    progress = []
    (failure,) = check_scenes(store, scenes, on_done=lambda *counts: progress.append(counts))
    assert failure.startswith("b: ")
    assert progress[-1] == (3, 3)
    assert [scene.status for scene in store.scenes()] == ["accepted", "unchecked", "accepted"]


def test_a_scene_without_frames_is_refused(store):
    with pytest.raises(UnshadeError, match="no lit frames"):
        check_scene(store, store.add_scene("empty"))


def test_a_scene_shot_again_stays_on_its_twins_side_of_the_split(store):
    again = [moved(wall(0) * lighting(light), knock(9, 5)) for light in (5, 6, 7)]
    sets = {"desk": frames(3), "again": again} | {f"other-{seed}": frames(2, seed) for seed in range(1, 5)}
    check_scenes(store, [add_set(store, name, images) for name, images in sets.items()])
    desk, twin, *others = store.scenes()
    assert (store.twins(desk), twin.split, twin.status) == (["again"], desk.split, "accepted")
    assert [(flag.name, "'desk'" in flag.reason) for flag in twin.flags] == [("near-duplicate", True)]
    assert not any(store.twins(scene) for scene in others)


def test_twins_are_found_across_joined_stores(store, tmp_path):
    check_scenes(store, [add_set(store, f"ours-{seed}", frames(2, seed)) for seed in (0, 1)])
    with Store.open(tmp_path / "theirs.db", create=True) as other:
        check_scene(other, add_set(other, "theirs", frames(4, 1)[2:]))
        store.merge(other)
    link_duplicates(store, 1)
    assert store.twins(store.scene("theirs")) == ["ours-1"]


def checked(run, folders):
    run("capture", "import", *folders, "--no-check")
    return {scene["scene"]: scene for scene in json.loads(run("curate", "check", "--json").stdout)}


def test_real_sets_that_stood_still_are_accepted(data, run):
    hardest = ["rti-item7", "rti-item9", "harvard-cat", "ps-yertle-toplight", "psm-cat"]
    scenes = checked(run, [data / "rigid" / name for name in hardest])
    assert {name: scene["status"] for name, scene in scenes.items()} == dict.fromkeys(hardest, "accepted")


def test_real_faults_are_found(data, run):
    faults = {"ps-kaistory": "shifted", "sfu-ball": "moved-object", "webcam-cam03": "moved-object"}
    scenes = checked(run, [data / "loose" / name for name in faults])
    for name, fault in faults.items():
        assert any(fault in frame["flags"] for frame in scenes[name]["frames"]), name


def test_auto_exposure_and_repeats_hold_no_imported_scene(store):
    images = frames(4)
    scene = store.add_scene("desk")
    for number, image in enumerate([*images, images[1] * 0.8, images[2]]):
        file = cv2.imencode(".png", to_display(image)[..., ::-1])[1].tobytes()
        store.add_frame(scene, file, f"{number}.png", size=(320, 240), settings={"iso": 100 * (number + 1)})
    assert check_scene(store, scene).status == "accepted"
    assert [frame.name for frame in store.accepted_scenes()[0].frames] == [f"{n}.png" for n in range(4)]


def test_a_scene_with_one_light_waits_for_a_person(store):
    (image,) = frames(1)
    assert check_scene(store, add_set(store, "desk", [image, image * 0.7])).status == "review"


def test_a_turned_object_is_fixed_by_masking_it(store):
    thing, images = disc(160, 120, 60), frames()
    images[2:] = [np.where(thing[..., None], moved(image, knock(0, 0, 30)), image) for image in images[2:]]
    scene = check_scene(store, add_set(store, "desk", images))
    assert statuses(scene) == ["accepted", "accepted", "review", "review"]
    scene = fix_scene(store, scene)
    assert scene.status == "accepted"
    assert store.prepared(scene.frames[3])[1][thing].mean() < 0.02


def test_a_check_that_a_fix_overtakes_starts_again(store, monkeypatch):
    scene, working = spoiled(store), store.working

    def fixed_meanwhile(frame):
        monkeypatch.undo()
        fix_scene(Store.open(store.path), scene)
        return working(frame)

    monkeypatch.setattr(store, "working", fixed_meanwhile)
    assert check_scenes(store, [scene], tolerance=1.5) == []
    assert (store.reload(scene).status, store.reload(scene).tolerance) == ("accepted", 1.5)
