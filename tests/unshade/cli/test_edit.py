from pathlib import Path

import numpy as np
import pytest

from tests.unshade.cli.pictures import save_mask, save_photo
from unshade import decompose, read_image, retexture, write_image


def test_the_retexture_command(unshade):
    image, mask = save_photo("a.png"), save_mask("mask.png")
    layers = decompose(image, "retinex")
    write_image("wood.exr", np.full((5, 7, 3), 0.25))
    line = ("retexture", "a.png", "--mask", "mask.png", "--method", "retinex")
    assert unshade(*line, "--colour", "#ff0080", "--keep-pattern", "--out", "new.exr").out == ["new.exr"]
    expected = retexture(layers, mask, (1, 0, 0.21586), keep_pattern=True)
    np.testing.assert_allclose(read_image("new.exr"), expected, atol=1e-5)
    unshade(*line, "--texture", "wood.exr", "--tile", 9, "--out", "new.png")
    np.testing.assert_allclose(read_image("new.png"), retexture(layers, mask, [0.25] * 3), atol=0.005)


def test_the_swap_command(unshade):
    left, right = save_photo("left/a.png"), save_photo("right/a.png", light=-1)
    done = unshade("swap", "left/a.png", "right/a.png", "--method", "retinex", "--out", "out")
    assert done.out == ["out/left_a_lit_as_right_a.png", "out/right_a_lit_as_left_a.png"]
    for result, other in zip(done.out, (right, left), strict=True):
        assert np.abs(read_image(result) - other).mean() < np.abs(left - right).mean() / 3


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("retexture a.png --mask mask.png --out new.png", "--colour"),
        ("retexture a.png --mask mask.png --colour blurple --out new.png", "blurple"),
        ("retexture a.png --mask mask.png --colour red --tile 3 --out new.png", "--tile"),
        ("retexture a.png --mask mask.png --colour red --out new", "--out"),
        ("retexture a.png --mask mask.png --colour red --out small.png", "--overwrite"),
        ("retexture a.png --mask mask.png --colour red --out a.png --overwrite", "inputs"),
        ("retexture a.png --mask small.png --colour red --out new.png", "small.png"),
        ("swap a.png small.png --out new", "small.png"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(unshade, arguments, named):
    save_photo("a.png")
    save_mask("mask.png")
    save_mask("small.png", (30, 30))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    (line,) = unshade(*arguments.split(), ok=False).err
    assert named in line
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
