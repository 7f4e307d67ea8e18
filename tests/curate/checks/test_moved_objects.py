import cv2
import numpy as np
import pytest

from tests.curate.sets import (
    checked_frames,
    covered,
    disc,
    frames,
    geometry,
    knock,
    lighting,
    moved,
    slid,
    wall,
)

SKIN = (0.5, 0.24, 0.15)
THING = disc(170, 110, 36)


def assert_covers_little_else(mask, region, spare=2.0):
    assert (mask & region).sum() > 0.93 * region.sum()
    assert mask.sum() < spare * region.sum()


@pytest.mark.parametrize(("count", "odd"), [(2, 1), (3, 0), (4, 2), (8, 7), (12, 4)])
@pytest.mark.parametrize("slide", [(3, 2), (-14, 20)])
def test_an_object_that_slid(count, odd, slide):
    images = frames(count)
    images[odd] = slid(images[odd], THING, *slide)
    results = checked_frames(images)
    assert geometry(results) == [(odd, "moved-object")]
    assert_covers_little_else(results[odd].mask, THING, spare=2.3)
    assert f"{np.hypot(*slide):.0f} px" in results[odd].flags[0].reason


@pytest.mark.parametrize(
    ("count", "nudged_at", "blamed"), [(4, 2, [2, 3]), (8, 3, [0, 1, 2]), (8, 4, [4, 5, 6, 7])]
)
def test_an_object_left_where_it_was_nudged(count, nudged_at, blamed):
    images = frames(count)
    images[nudged_at:] = [slid(image, THING, 8, 5) for image in images[nudged_at:]]
    assert geometry(checked_frames(images)) == [(number, "moved-object") for number in blamed]


def test_a_nudge_in_a_long_scene_leaves_no_later_frame_unmasked():
    images = frames(20)
    images[12:] = [slid(image, THING, 8, 5) for image in images[12:]]
    masked = [number for number, _ in geometry(checked_frames(images))]
    assert masked[-8:] == list(range(12, 20))
    assert masked[0] >= 10


@pytest.mark.parametrize(("count", "odd"), [(2, 0), (2, 1), (3, 1), (6, 0)])
@pytest.mark.parametrize("colour", [SKIN, (9, 9, 9)], ids=["hand", "lamp"])
def test_something_in_view_in_one_frame(count, odd, colour):
    arm = cv2.line(THING.astype(np.uint8), (170, 110), (330, 200), 1, 36).astype(bool)
    region = arm if colour == SKIN else disc(80, 60, 20)
    images = frames(count)
    images[odd] = covered(images[odd], region, colour)
    results = checked_frames(images)
    assert geometry(results) == [(odd, "moved-object")]
    assert_covers_little_else(results[odd].mask, region, spare=2.2)


@pytest.mark.parametrize("cover", [np.float32(0.3), wall(9)], ids=["plain", "patterned"])
def test_something_of_the_scenes_own_colours(cover):
    images = frames()
    images[1] = np.where(THING[..., None], cover * lighting(1), images[1])
    results = checked_frames(images)
    assert geometry(results) == [(1, "moved-object")]
    assert_covers_little_else(results[1].mask, THING)


def test_a_hand_before_a_plain_wall():
    images = [covered(wall(0), disc(170, 110, 70), (0.5, 0.5, 0.5)) * lighting(light) for light in range(4)]
    images[2] = covered(images[2], THING, SKIN)
    results = checked_frames(images)
    assert geometry(results) == [(2, "moved-object")]
    assert_covers_little_else(results[2].mask, THING)


@pytest.mark.parametrize(
    "gain", [(0.02, 0.02, 0.02), (0.3, 0.3, 0.3), (1.5, 0.9, 0.4)], ids=["black", "shadow", "gel"]
)
def test_a_patch_of_light_or_shade_is_no_object(gain):
    images = frames()
    images[1] = np.where(THING[..., None], images[1] * np.float32(gain), images[1])
    assert geometry(checked_frames(images)) == []


def test_the_mask_of_a_bumped_frame_is_in_its_own_coordinates():
    images = frames()
    images[3] = covered(moved(images[3], knock(25, -12)), THING, SKIN)
    results = checked_frames(images)
    assert geometry(results) == [(3, "shifted"), (3, "moved-object")]
    assert_covers_little_else(results[3].mask, THING)


def turned(image, degrees):
    return np.where(disc(160, 120, 65)[..., None], moved(image, knock(0, 0, degrees)), image)


@pytest.mark.parametrize(
    ("turns", "blamed"),
    [
        ((0, 30), [1]),
        ((0, 0, 30, 30), [2, 3]),
        ((30, 0, 30, 0, 0), [0, 2]),
        ((0, 20, 40, 60), [1, 2, 3]),
        ((0,) * 7 + (30,) * 7, list(range(7, 14))),
    ],
)
def test_an_object_that_turned_is_masked_in_all_but_the_largest_group(turns, blamed):
    results = checked_frames(list(map(turned, frames(len(turns)), turns)))
    assert geometry(results) == [(number, "moved-object") for number in blamed]
    assert_covers_little_else(results[blamed[-1]].mask, disc(160, 120, 65))


@pytest.mark.parametrize("cover", [np.float32(0.4), wall(9)], ids=["removed", "swapped"])
def test_an_object_that_was_changed_half_way(cover):
    images = frames()
    for light in (2, 3):
        images[light] = np.where(disc(160, 120, 55)[..., None], cover * lighting(light), images[light])
    assert geometry(checked_frames(images)) == [(2, "moved-object"), (3, "moved-object")]


@pytest.mark.parametrize("region", [disc(20, 60, 30), disc(160, 120, 50)], ids=["window", "wall"])
def test_a_burnt_out_patch_is_no_lamp(region):
    images = frames()
    images[1] = covered(images[1], region, (9, 9, 9))
    assert geometry(checked_frames(images)) == []
