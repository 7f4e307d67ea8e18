import tracemalloc

import cv2
import numpy as np
import pytest

from curate.checks.scene import check_scene
from curate.reflectance.scene import FullSizeScene, scene_reflectance
from db import Store
from tests.curate.day import HEIGHT, WIDTH, shoot
from tests.curate.sets import add_set, frames, knock, moved
from unshade import read_image

WEISS = ("--out", "out", "--method", "weiss")


def test_the_layers_multiply_to_the_registered_frames(curate, store, tmp_path):
    curate("fix", "knocked")
    assert "knocked (virtual)" in curate("reflectance", "knocked", "--out", "out", "--shading")
    reflectance = read_image(tmp_path / "out/knocked_reflectance.exr")
    for number, frame in enumerate(store.scene("knocked").frames):
        shading = read_image(tmp_path / f"out/knocked_{number:03}_shading.exr")
        np.testing.assert_allclose(reflectance * shading, store.prepared(frame)[0], atol=2e-3)
    np.testing.assert_allclose(scene_reflectance(store, store.scene("knocked")), reflectance, atol=1e-3)
    assert "--overwrite" in curate("reflectance", "knocked", "--out", "out", ok=False)


def test_a_grey_card_sets_the_balance_and_scale_of_every_format(curate, tmp_path):
    formats = ("--format", "png", "--format", "tiff", "--format", "exr")
    curate("reflectance", "clean", *WEISS, *formats, "--neutral", "100,50", "--neutral-reflectance", 0.18)
    exact = read_image(tmp_path / "out/clean_reflectance.exr")
    assert exact.shape == (HEIGHT, WIDTH, 3)
    np.testing.assert_allclose(exact[49:52, 99:102].mean((0, 1)), 0.18, atol=1e-4)
    for suffix in ("png", "tiff"):
        path = tmp_path / f"out/clean_reflectance.{suffix}"
        np.testing.assert_allclose(read_image(path), exact.clip(0, 1), atol=5e-4)
        assert cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[49:52, 99:102].mean() == pytest.approx(
            30_200, rel=0.05
        )


def test_a_scene_that_is_not_ready_is_told_its_cure_and_stops_no_other(curate, store, tmp_path):
    shoot(store, "black", 3, black=True)
    curate("check")
    curate("reject", "nudged")
    shoot(store, "new one", 4)
    said = " ".join(
        curate("reflectance", "knocked", "black", "nudged", "new one", "clean", *WEISS, ok=False).split()
    )
    for cure in ("fix knocked", "reject black --frame 1.png", "accept nudged", "check 'new one'"):
        assert f"`curate {cure}`" in said
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "clean_preview.jpg",
        "clean_reflectance.exr",
    ]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--neutral 9", "column and row"),
        ("--neutral 288,5", "288 x 192"),
        ("--neutral-reflectance 0.5", "--neutral X,Y"),
        ("--neutral 9,9 --neutral-reflectance 18", "at most 1"),
        ("--model run", "--method net"),
    ],
)
def test_bad_options_write_nothing(curate, tmp_path, options, named):
    assert named in curate("reflectance", "clean", *WEISS, *options.split(), ok=False)
    assert not (tmp_path / "out").exists()


def full_size(store, scene):
    return FullSizeScene(store, scene.frames, lambda: None).reflectance("weiss", None)


def test_shifts_too_small_for_the_check_do_not_soften_the_full_size(tmp_path):
    size, store = (640, 480), Store.open(tmp_path / "large.db", create=True, working_side=128)

    def fine_detail(name, shifts):
        moves = [knock(*shift, size=size) for shift in shifts]
        scene = check_scene(store, add_set(store, name, list(map(moved, frames(4, size=size), moves))))
        assert not any(frame.registered for frame in scene.frames)
        found = np.log(full_size(store, scene) + 0.01)[9:-9, 9:-9]
        return (found - cv2.blur(found, (3, 3))).std()

    assert fine_detail("shaken", [(0, 0), (1, 0), (0, -1), (-1, 1)]) > 0.95 * fine_detail(
        "still", [(0, 0)] * 4
    )


def test_memory_is_flat_in_the_number_of_frames(tmp_path):
    def peak(count):
        store = Store.open(tmp_path / f"{count}.db", create=True, working_side=64)
        scene = add_set(store, "desk", frames(count))
        tracemalloc.start()
        full_size(store, scene)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(2)
    assert peak(24) < 1.4 * peak(8)
