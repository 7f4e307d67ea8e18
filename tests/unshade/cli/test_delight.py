from pathlib import Path

import numpy as np
import pytest

from tests.unshade.cli.pictures import save_mask, save_photo
from unshade import read_image, write_image
from unshade.files import write_dng

QUICK = ("--method", "retinex")


def test_a_folder_comes_back_under_the_same_names_and_a_bad_file_stops_nothing(unshade):
    for name in ("a.jpg", "a.png", "a.tif", "deep/b.JPG", "z.png"):
        image = save_photo(f"set/{name}")
    write_dng(Path("set/a.dng"), image)
    Path("set/cut.png").write_bytes(Path("set/a.png").read_bytes()[:60])
    done = unshade("delight", "set", "--out", "out", ok=False)
    assert done.out == [
        f"out/{name}" for name in ("a_dng.tif", "a.jpg", "a.png", "a_tif.tif", "deep/b.JPG", "z.png")
    ]
    assert len(done.err) == 1 and "cut.png" in done.err[0]
    assert all(read_image(result).shape == image.shape for result in done.out)


def test_the_light_goes(unshade):
    write_image("a.png", np.tile(np.geomspace(0.15, 0.8, 200)[:, None], (100, 1, 3)), "srgb")
    unshade("delight", "a.png", "--out", "out", *QUICK)
    assert np.log(read_image("out/a.png")).std() < 0.3 * np.log(read_image("a.png")).std()


def test_a_mask_beside_the_photograph_keeps_the_rest_out(unshade):
    image, mask = save_photo("one/a.png"), save_mask("one/a_mask.png")
    write_image("other/a.png", np.where(mask[..., None], image, 1 - image), "srgb")
    save_mask("other/a_mask.png")
    for folder in ("one", "other"):
        assert unshade("delight", folder, "--out", f"{folder}-out", *QUICK).out == [f"{folder}-out/a.png"]
    one, other = read_image("one-out/a.png"), read_image("other-out/a.png")
    assert np.array_equal(one[~mask], image[~mask]) and not np.allclose(one[mask], image[mask])
    assert np.array_equal(one[mask], other[mask])


def test_results_inside_the_folder_are_not_taken_for_photographs(unshade):
    save_photo("set/a.png")
    for _ in range(2):
        assert unshade("delight", "set", "--out", "set/delit", "--overwrite", *QUICK).out == [
            "set/delit/a.png"
        ]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("set --out set --overwrite", "is one of the inputs"),
        ("set/a.png --out earlier", "--overwrite"),
        ("set --out new --strength nan", "--strength"),
        ("set/missing.png --out new", "missing.png"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(unshade, arguments, named):
    save_photo("set/a.png")
    save_photo("earlier/a.png")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    (line,) = unshade("delight", *arguments.split(), *QUICK, ok=False).err
    assert named in line and {path: path.read_bytes() for path in Path().rglob("*.*")} == before
