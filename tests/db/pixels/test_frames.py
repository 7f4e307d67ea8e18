import cv2
import numpy as np
import pytest

from db import FrameCheck, Store
from tests.db.stores import SIZE, checked_scene, one_frame, picture, png, rows, shift, verdict
from unshade.errors import UnshadeError
from unshade.image.colour import srgb_to_linear


def test_a_flipped_bit_in_an_original_is_never_decoded(store):
    frame = one_frame(store, picture(0))
    content = bytearray(store.original(frame).read_bytes())
    content[-1] ^= 1
    store.original(frame).write_bytes(content)
    with pytest.raises(UnshadeError, match=r"'0.png' is damaged: import the photograph again"):
        store.prepared(frame)


def test_at_full_size_clipped_and_masked_pixels_are_told_apart_and_nothing_is_cached(store):
    store.working_side, pixels = 24, picture(0)
    pixels[:2] = 255
    frame = one_frame(store, pixels, FrameCheck(shift(0, 3), registered=True, excluded=rows(8, 10)))
    _, clipped, valid = store.aligned(frame, full_size=True)
    np.testing.assert_array_equal(clipped, rows(3, 5))
    np.testing.assert_array_equal(~valid, rows(0, 3) | rows(11, 13))
    assert not (store.folder / "cache").exists()


def test_noise_alone_never_warps(store):
    frame = one_frame(store, picture(0), FrameCheck(shift(0.3)))
    pixels, valid = store.prepared(frame)
    np.testing.assert_array_equal(pixels, store.working(frame).pixels)
    assert valid.all()


@pytest.mark.parametrize("side", [96, 48])
def test_registration_moves_pixels_and_masks_together(store, side):
    store.working_side, step = side, 96 // side
    moved = np.zeros((64, 96), bool)
    moved[8:16, 20:30] = True
    frame = one_frame(store, picture(0, (96, 64)), FrameCheck(shift(4, -2), registered=True, excluded=moved))
    pixels, valid = store.prepared(frame)
    x, y = 4 // step, 2 // step
    np.testing.assert_allclose(pixels[:-y, x:], store.working(frame).pixels[y:, :-x], atol=1e-5)
    expected = np.ones((64, 96), bool)
    expected[:, :4] = expected[-2:] = expected[6:14, 24:34] = False
    np.testing.assert_array_equal(valid, expected[::step, ::step])


def test_a_rotation_lands_in_the_same_place_at_any_size(store):
    store.working_side = 50
    smooth = cv2.resize(picture(0, (8, 6)), (200, 150), interpolation=cv2.INTER_CUBIC).clip(0, 250)
    turn = np.vstack([cv2.getRotationMatrix2D((20, 30), 8, 1.05), [0, 0, 1]])
    frame = one_frame(store, smooth, FrameCheck(turn, registered=True))
    pixels, valid = store.prepared(frame)
    full = cv2.resize(
        Store.open(store.path).prepared(frame)[0], valid.shape[::-1], interpolation=cv2.INTER_AREA
    )
    assert np.abs(pixels - full)[valid].mean() < 0.002


def test_clipped_imported_and_painted_pixels_are_not_valid(store):
    pixels, imported, found, painted = picture(0), *np.zeros((3, 32, 48), bool)
    pixels[0], imported[1], found[2], painted[3] = 255, True, True, True
    frame = one_frame(store, pixels, FrameCheck(excluded=found), valid=~imported)
    assert np.flatnonzero(~store.prepared(frame)[1][:, 0]).tolist() == [0, 1, 2]
    store.paint_mask(frame, painted)
    assert np.flatnonzero(~store.prepared(store.scene("desk").frames[0])[1][:, 0]).tolist() == [0, 1, 3]


@pytest.mark.parametrize("subtract", [False, True])
def test_lights_off_is_no_training_frame_and_can_be_subtracted(store, subtract):
    scene = checked_scene(store, "desk", subtract=subtract)
    store.add_frame(scene, png(np.full((32, 48, 3), 30, np.uint8)), "off.png", size=SIZE, lights_off=True)
    (scene,) = store.accepted_scenes()
    assert (len(scene.frames), scene.lights_off.name) == (3, "off.png")
    difference = store.working(scene.frames[0]).pixels - store.prepared(scene.frames[0])[0]
    np.testing.assert_allclose(difference, subtract * srgb_to_linear(30 / 255), atol=1e-6)


def test_lights_off_is_registered_like_the_frame_before_it(store):
    scene = checked_scene(store, "desk", shifted=[2], subtract=True)
    off = store.add_frame(scene, png(picture("off") // 6), "off.png", size=SIZE, lights_off=True)
    first = store.reload(scene).frames[0]
    pixels, valid = store.prepared(first)
    taken_off = store.working(first).pixels - pixels
    np.testing.assert_allclose(taken_off[:, 3:], store.working(off).pixels[:, :-3], atol=1e-5)
    assert not valid[:, :3].any()


def test_training_larger_needs_the_check_at_that_size(store):
    store.working_side = 24
    scene = checked_scene(store, "desk")
    larger = Store.open(store.path, working_side=2048)
    with pytest.raises(UnshadeError, match="curate check --size 2048"):
        larger.accepted_scenes()
    assert larger.unchecked_scenes() == [scene]
    Store.open(store.path, working_side=48).record_check(scene, verdict(scene))
    assert len(larger.accepted_scenes()) == 1
