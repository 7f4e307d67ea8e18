import cv2
import numpy as np
import pytest

from curate.checks.live import LiveCheck
from tests.curate.sets import checked_frames, covered, disc, frames, knock, moved, noisy, slid
from unshade.files import Photo, PhotoInfo


def raised(results):
    return [(i, flag.name, flag.holds) for i, result in enumerate(results) for flag in result.flags]


@pytest.mark.parametrize(
    ("spoil", "name", "holds"),
    [
        (lambda image: image * 2.6, "clipped", False),
        (lambda image: image * 9, "clipped", True),
        (lambda image: image / 12, "dark", False),
        (lambda image: image / 100, "dark", True),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 2), "blurred", True),
        (lambda image: cv2.GaussianBlur(image, (0, 0), 4), "blurred", True),
    ],
)
def test_a_badly_taken_frame_waits_for_a_person_only_when_it_must(spoil, name, holds):
    images = frames()
    images[2] = spoil(images[2])
    results = checked_frames(images)
    assert [found for found in raised(results) if found[:2] != (2, "unmeasurable")] == [(2, name, holds)]
    assert all(flag.figure is not None and flag.reason for flag in results[2].flags)


def test_a_backdrop_that_clips_in_every_frame_is_only_noted():
    images = [covered(image, ~disc(160, 120, 80), (2, 2, 2)) for image in frames()]
    assert raised(checked_frames(images)) == [(number, "clipped", False) for number in range(4)]


def test_a_repeated_light_is_noted_on_the_later_frame():
    first, second, third = frames(3)
    assert raised(checked_frames([first, second, first * np.float32([0.7, 0.8, 0.9]), third])) == [
        (2, "same-light", False)
    ]
    assert raised(checked_frames([first, first * 0.8, first])) == [
        (1, "same-light", False),
        (2, "same-light", False),
    ]


def test_changed_settings_are_blamed_on_the_odd_frame():
    usual = {"iso": 100, "aperture": 8, "shutter": 0.25}
    results = checked_frames(frames(5), [usual | {"iso": 400}, usual, usual | {"aperture": 4}, usual, {}])
    assert raised(results) == [(0, "settings-changed", False), (2, "settings-changed", False)]
    assert results[0].flags[0][1:3] == (2, "ISO 400 instead of 100")
    assert results[2].flags[0][1:3] == (2, "aperture f/4 instead of f/8")


def photo(image, **settings):
    pixels = noisy(image, int(image.sum()))
    clipped = pixels.max(2) >= 1
    return Photo(pixels, clipped, np.ones_like(clipped), PhotoInfo(320, 240, **{"iso": 100, **settings}))


def test_on_set_each_mistake_is_named_and_a_retake_leaves_no_trace():
    live, (*kept, last) = LiveCheck(), frames()
    for image in kept:
        verdict = live.judge(photo(image))
        assert verdict.flags == []
        live.keep(verdict)
    mistakes = {
        "shifted": photo(moved(last, knock(2, 2))),
        "moved-object": photo(slid(last, disc(170, 110, 36), 7, 0)),
        "clipped": photo(last * 4),
        "dark": photo(last / 12),
        "blurred": photo(cv2.GaussianBlur(last, (0, 0), 2)),
        "same-light": photo(kept[1]),
        "settings-changed": photo(last, iso=200),
    }
    for name, mistake in mistakes.items():
        verdict = live.judge(mistake)
        assert [flag.name for flag in verdict.flags] == [name]
        assert not verdict.passed
    assert live.judge(photo(last)).passed


def test_a_black_first_frame_does_not_spoil_the_rest_on_set():
    live, names = LiveCheck(), []
    for image in [np.zeros_like(frames(1)[0]), *frames(10)]:
        verdict = live.judge(photo(image))
        live.keep(verdict)
        names.append([flag.name for flag in verdict.flags])
    assert names == [["unmeasurable", "dark"]] + [[]] * 10


def test_on_set_a_fault_that_was_kept_does_not_stop_the_shoot_again():
    def stops(images):
        live, stopped = LiveCheck(), []
        for image in images:
            result = live.judge(photo(image))
            live.keep(result)
            stopped.append(not result.passed)
        return [number for number, stop in enumerate(stopped) if stop]

    images = frames(6)
    shifts = [0, 0, 0, 5, 5, 12]
    assert stops([moved(image, knock(shift, 0)) for image, shift in zip(images, shifts, strict=True)]) == [
        3,
        5,
    ]
    assert stops(images[:3] + [slid(image, disc(170, 110, 36), 7, 0) for image in images[3:]]) == [3]
