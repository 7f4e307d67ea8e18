import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curate.checks.features import extract_features
from curate.checks.frames import check_frames
from db.pixels.geometry import rescaled
from tests.curate.sets import (
    SIZE,
    checked_frames,
    error,
    flagged,
    frames,
    geometry,
    knock,
    lighting,
    moved,
    wall,
)
from unshade.image.colour import srgb_to_linear, to_display


@pytest.mark.parametrize("count", [1, 2, 3, 8, 25])
def test_moving_shadows_are_not_a_moving_camera(count):
    results = checked_frames(frames(count))
    assert [result.flags for result in results] == [[]] * count
    assert all(np.array_equal(result.pose, np.eye(3)) for result in results)


@settings(max_examples=12)
@given(st.integers(0, 3), st.floats(2, 30), st.floats(0, 6.28), st.floats(-1, 1))
def test_a_bump_is_blamed_on_its_own_frame_and_measured(odd, reach, angle, degrees):
    images, move = frames(), knock(reach * np.cos(angle), reach * np.sin(angle), degrees)
    images[odd] = moved(images[odd], move)
    results = checked_frames(images)
    assert geometry(results) == [(odd, "shifted")]
    assert error(results[odd].pose, move) < 0.3


@pytest.mark.parametrize(
    "move",
    [knock(0, 0, 1), knock(8, -5, 5), knock(70, 40), np.diag([1.02, 1.02, 1])],
    ids=["roll", "large roll", "far", "zoom"],
)
def test_any_kind_of_knock(move):
    images = frames()
    images[2] = moved(images[2], move)
    results = checked_frames(images)
    assert geometry(results) == [(2, "shifted")]
    assert error(results[2].pose, move) < 0.5


def test_a_pan_is_followed_into_the_corners():
    lens = np.array([[260, 0, 160], [0, 260, 120], [0, 0, 1.0]])
    move = lens @ cv2.Rodrigues(np.array([0.02, 0.04, 0]))[0] @ np.linalg.inv(lens)
    images = frames()
    images[1] = moved(images[1], move)
    results = checked_frames(images)
    assert geometry(results) == [(1, "shifted")]
    assert error(results[1].pose, move) < 0.5


@pytest.mark.parametrize(
    ("count", "knocked_at", "blamed"),
    [(2, 1, [1]), (4, 2, [2, 3]), (6, 2, [0, 1]), (8, 5, [5, 6, 7]), (25, 20, [20, 21, 22, 23, 24])],
)
def test_a_knock_part_way_blames_the_fewer_frames_or_else_the_later(count, knocked_at, blamed):
    images = frames(count)
    images[knocked_at:] = [moved(image, knock(4, -3)) for image in images[knocked_at:]]
    assert geometry(checked_frames(images)) == [(number, "shifted") for number in blamed]


def test_the_tolerance_decides_what_is_flagged_not_what_is_measured():
    images = frames()
    images[1], images[3] = moved(images[1], knock(0.7, 0)), moved(images[3], knock(0, 1.4))
    assert flagged(checked_frames(images, tolerance=0.3), "shifted") == [1, 3]
    assert flagged(checked_frames(images, tolerance=2), "shifted") == []
    results = checked_frames(images)
    assert flagged(results, "shifted") == [3]
    assert error(np.linalg.inv(results[0].pose) @ results[1].pose, knock(0.7, 0)) < 0.25


@pytest.mark.parametrize("level", [0, 0.4, 1.5], ids=["black", "grey", "white"])
@pytest.mark.parametrize(
    ("count", "blank"), [(2, [0]), (4, [0]), (4, [0, 1]), (3, [0, 1, 2]), (1, [0]), (12, [4])]
)
def test_a_featureless_frame_is_unmeasurable(level, count, blank):
    images = [np.full_like(image, level) if i in blank else image for i, image in enumerate(frames(count))]
    results = checked_frames(images)
    assert geometry(results) == [(number, "unmeasurable") for number in blank]
    assert [number for number, result in enumerate(results) if result.pose is None] == blank


@pytest.mark.parametrize("value", [0, 0.3])
def test_identical_washes_do_not_vouch_for_each_other(value):
    ramp = np.linspace(0.5, 1, 320)[:, None] * np.full((240, 1, 3), value)
    pixels, valid = srgb_to_linear(to_display(ramp) / 255), np.ones((240, 320), bool)
    results = check_frames(lambda _: extract_features(pixels, ~valid, valid, {}), 3).results
    assert flagged(results, "unmeasurable") == [0, 1, 2]


def test_a_frame_of_another_scene_is_unmeasurable():
    assert geometry(checked_frames([*frames(3), wall(5) * lighting(3)])) == [(3, "unmeasurable")]


def test_heavy_noise_warps_nothing():
    rng = np.random.default_rng(1)
    results = checked_frames([image + rng.normal(0, 0.04, image.shape).astype("f") for image in frames()])
    assert geometry(results) == []
    assert all(np.array_equal(result.pose, np.eye(3)) for result in results)


def test_the_blocks_of_a_rough_jpeg_do_not_pin_a_frame():
    def squeezed(image):
        file = cv2.imencode(".jpg", to_display(image / 8), [cv2.IMWRITE_JPEG_QUALITY, 50])[1]
        return srgb_to_linear(cv2.imdecode(file, cv2.IMREAD_COLOR) / 255) * 8

    images = frames()
    images[0] = moved(images[0], knock(2.5, 1))
    results = checked_frames([squeezed(image) for image in images])
    assert flagged(results, "shifted") == [0]
    assert error(results[0].pose, knock(2.5, 1)) < 0.5


@pytest.mark.parametrize("size", [(64, 48), (96, 64), (161, 119), (700, 40)])
def test_small_and_narrow_frames(size):
    images = frames(size=size)
    images[2] = moved(images[2], knock(3, 0))
    assert geometry(checked_frames(images)) == [(2, "shifted")]


@pytest.mark.parametrize("size", [(1, 1), (5, 3), (400, 1)])
def test_frames_too_small_to_judge_do_not_crash(size):
    assert (
        len(checked_frames([np.full((*size[::-1], 3), value, np.float32) for value in (0.2, 0.5, 0.7)])) == 3
    )


def test_frames_set_aside_have_no_say():
    images = frames(5)
    images[:3] = [moved(image, knock(5, 0)) for image in images[:3]]
    assert flagged(checked_frames(images), "shifted") == [3, 4]
    assert flagged(checked_frames(images, set_aside={0, 1}), "shifted") == [0, 1, 2]


def test_memory_is_flat_in_the_number_of_frames():
    def peak(count):
        images = frames(count)
        tracemalloc.start()
        checked_frames(images)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(40) < 1.2 * peak(10)


def test_rescaling_a_pose_keeps_pixel_centres():
    half_turn = np.array([[-1, 0, SIZE[0] - 1], [0, -1, SIZE[1] - 1], [0, 0, 1.0]])
    assert np.allclose(rescaled(half_turn, 4, 4)[:2, 2], np.multiply(SIZE, 4) - 1)
