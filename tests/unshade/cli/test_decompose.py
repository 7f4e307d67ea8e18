import errno
import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import OpenEXR
import pytest
import torch
from PIL import Image

from tests.unshade.cli.pictures import HEIGHT, WIDTH, product, save_mask, save_photo, scene
from unshade import decompose, read_image, write_image
from unshade.files import probe, write_mask, writing
from unshade.models import model
from unshade.models.card import ModelCard

RETINEX = ("--method", "retinex", "--out", "out")


@pytest.mark.parametrize("options", [(), ("--solver",), ("--method", "tappen"), RETINEX])
def test_saved_layers_multiply_back_and_the_sheet_is_named(unshade, options):
    image = save_photo("photo.jpg")
    assert unshade("decompose", "photo.jpg", "--out", "out", *options).out == ["out/photo_sheet.png"]
    np.testing.assert_allclose(product("out/photo"), image, atol=1e-6)
    sheet = read_image("out/photo_sheet.png")
    assert sheet.shape == (HEIGHT, 3 * WIDTH, 3)
    np.testing.assert_allclose(sheet[:, :WIDTH], image, atol=1e-4)
    assert "srgb" in Image.open("out/photo_sheet.png").info


@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_16_bit_layers_are_tagged_linear_and_multiply_back(unshade, suffix):
    image = save_photo("photo.jpg")
    unshade("decompose", "photo.jpg", "--format", suffix, *RETINEX)
    assert probe(f"out/photo_shading.{suffix}").linear
    np.testing.assert_allclose(product("out/photo", suffix), image, atol=4e-5)


def test_shading_is_coloured_unless_grey_is_asked_for(unshade):
    save_photo("a.png")
    model.Model.untrained(ModelCard("default", "context"), torch.device("cpu")).save(
        Path("run/model.safetensors")
    )
    for options, channels in [((), 3), (("--grey",), 1), (("--coloured",), 3)]:
        unshade(
            "decompose",
            "a.png",
            "--model",
            "run",
            "--encoder",
            "none",
            "--out",
            "out",
            "--overwrite",
            *options,
        )
        assert len(OpenEXR.File("out/a_shading.exr", separate_channels=True).channels()) == channels
    (line,) = unshade(
        "decompose", "a.png", "--model", "run", "--encoder", "empty", "--out", "new", ok=False
    ).err
    assert "folder empty" in line


def test_light_past_white_survives_in_every_format(unshade):
    image = 4 * save_photo("photo.exr")
    write_image("photo.exr", image)
    assert not unshade("decompose", "photo.exr", *RETINEX).err
    np.testing.assert_allclose(product("out/photo"), image, rtol=1e-6)
    (note,) = unshade("decompose", "photo.exr", "--format", "png", "--overwrite", *RETINEX).err
    assert "set Exposure to +" in note
    np.testing.assert_allclose(product("out/photo", "png"), image, atol=2e-4)
    unshade("decompose", "photo.exr", "--format", "multilayer", "--overwrite", *RETINEX)
    assert np.array_equal(read_image("out/photo_layers.exr"), image)


@pytest.mark.parametrize("earlier", [False, True])
def test_a_full_disk_is_named_and_leaves_the_folder_as_it_was(unshade, monkeypatch, earlier):
    def fill_up(channels, file):
        file.write(b"v/1")
        raise OSError(errno.ENOSPC, "No space left on device")

    def contents():
        return {path: path.read_bytes() for path in Path("out").glob("*")}

    options = (*RETINEX, "--overwrite") if earlier else RETINEX
    if earlier:
        save_photo("a.png", seed=1)
        unshade("decompose", "a.png", *options)
    image, before = save_photo("a.png"), contents()
    with monkeypatch.context() as patch:
        patch.setattr(writing, "_exr", fill_up)
        (line,) = unshade("decompose", "a.png", *options, ok=False).err
    assert line.startswith("error: the disk that holds out/a_") and contents() == before
    unshade("decompose", "a.png", *options)
    np.testing.assert_allclose(product("out/a"), image, atol=1e-6)


def test_videos_and_unreadable_pictures_in_a_folder_are_named(unshade):
    save_photo("in/a.jpg")
    for name in ("a.MOV", "b.psd", "a.xmp", "._a.mp4"):
        Path("in", name).touch()
    done = unshade("decompose", "in", *RETINEX, ok=False)
    assert done.out == ["out/a_sheet.png"]
    video, picture = done.err
    assert "in/a.MOV: it is a video" in video and "in/b.psd: PSD pictures cannot be read" in picture


def test_bad_files_are_named_and_the_rest_go_on_with_one_model(unshade, monkeypatch):
    loads, load_model = [], model.load_model
    monkeypatch.setattr(model, "load_model", lambda *given: loads.append(given) or load_model(*given))
    save_photo("in/a.png")
    Path("in/b[red].jpg").write_bytes(b"\xff\xd8\xff cut short")
    Path("in/notes.txt").write_text("not a photograph")
    save_photo("in/deeper/c.jpg")
    done = unshade("decompose", "in", "missing.jpg", "--out", "out", "--device", "cpu", ok=False)
    assert done.out == ["out/a_sheet.png", "out/deeper/c_sheet.png"]
    assert [line.split(": ")[1] for line in done.err] == ["in/b[red].jpg", "missing.jpg"]
    assert len(loads) == 1


def test_names_that_collide_are_all_kept(unshade):
    names = {"x/a.jpg": "x_a_jpg", "x/a.png": "x_a_png", "y/A.jpg": "y_A", "z/y/a.jpg": "y_a_2", "b.jpg": "b"}
    images = [save_photo(photo, seed) for seed, photo in enumerate(names)]
    done = unshade("decompose", *names, "x/../b.jpg", *RETINEX)
    assert done.out == [f"out/{name}_sheet.png" for name in names.values()]
    for name, image in zip(names.values(), images, strict=True):
        np.testing.assert_allclose(product(f"out/{name}"), image, atol=1e-6)


def test_an_earlier_result_is_replaced_only_when_asked(unshade):
    first = save_photo("photo.jpg")
    unshade("decompose", "photo.jpg", *RETINEX)
    second = save_photo("photo.jpg", seed=1)
    (line,) = unshade("decompose", "photo.jpg", *RETINEX, ok=False).err
    assert "--overwrite" in line
    np.testing.assert_allclose(product("out/photo"), first, atol=1e-6)
    unshade("decompose", "photo.jpg", "--overwrite", *RETINEX)
    np.testing.assert_allclose(product("out/photo"), second, atol=1e-6)


def test_an_input_is_never_replaced(unshade):
    save_photo("out/a.png")
    kept = save_photo("out/a_sheet.png", seed=1)
    done = unshade("decompose", "out/a.png", "out/a_sheet.png", "--overwrite", *RETINEX, ok=False)
    assert "one of the inputs" in done.err[0]
    assert np.array_equal(read_image("out/a_sheet.png"), kept)


@pytest.mark.parametrize("out", ["in", "in/layers"])
def test_results_inside_the_input_folder_are_not_decomposed_in_turn(unshade, out):
    save_photo("in/a.png")
    for _ in range(2):
        done = unshade("decompose", "in", "--method", "retinex", "--out", out, "--overwrite")
        assert done.out == [f"{out}/a_sheet.png"]


def test_a_tappen_run_given_to_the_network_names_its_method(unshade):
    save_photo("a.png")
    Path("tappen.json").touch()
    (line,) = unshade("decompose", "a.png", "--out", "out", "--model", ".", ok=False).err
    assert "--method tappen" in line


def test_the_masks_in_a_folder_are_not_decomposed(unshade):
    for name in ("in/A.jpg", "in/a_mask.png", "in/mask.png", "in/tribal_mask.png"):
        save_photo(name)
    assert unshade("decompose", "in", *RETINEX).out == ["out/A_sheet.png", "out/tribal_mask_sheet.png"]


def test_what_is_masked_or_transparent_does_not_sway_the_rest(unshade):
    image, other, mask = save_photo("a.exr"), save_photo("b.exr", seed=1), save_mask("mask.png")
    mixed = np.where(mask[..., None], image, other)
    write_image("b.exr", mixed)
    write_image("c.exr", np.dstack([mixed, mask]))
    unshade("decompose", "a.exr", "b.exr", "--mask", "mask.png", *RETINEX)
    unshade("decompose", "c.exr", *RETINEX)
    first, *others = (read_image(f"out/{name}_shading.exr")[mask] for name in "abc")
    np.testing.assert_allclose(others, [first, first], rtol=1e-4)


@pytest.mark.parametrize(
    ("mask_name", "given", "used"),
    [
        ("A_Mask.PNG", "in/a.exr", True),
        ("a_mask.png", "in", True),
        ("a_mask.png", "in/a.exr in/a_mask.png", True),
        ("mask.png", "in", True),
        ("mask.png", "in/a.exr", False),
        ("b_mask.png", "in/a.exr", False),
    ],
)
def test_a_mask_beside_the_photograph_is_used_at_any_size(unshade, mask_name, given, used):
    image, mask = save_photo("in/a.exr"), save_mask("expected.png")
    write_mask(Path("in", mask_name), mask[::2, ::2])
    assert unshade("decompose", *given.split(), *RETINEX).out == ["out/a_sheet.png"]
    expected = decompose(image, "retinex", mask=mask if used else None).shading
    np.testing.assert_allclose(read_image("out/a_shading.exr")[..., :1], expected, rtol=1e-5)


def test_tappens_options_reach_the_method_and_its_labels_are_saved(unshade):
    save_photo("a.png")
    unshade("decompose", "a.png", "--method", "tappen", "--out", "all", "--labels")
    unshade("decompose", "a.png", "--method", "tappen", "--out", "grey", "--no-colour", "--light", 0)
    assert read_image("all/a_labels.png").shape == (HEIGHT, WIDTH, 3)
    assert not np.allclose(read_image("all/a_shading.exr"), read_image("grey/a_shading.exr"), rtol=0.01)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("empty", "empty"),
        ("a.png --mask small.png", "small.png"),
        ("a.png --mask black.png", "black.png"),
        ("a.png --mask absent.png", "absent.png"),
        ("a.png b.png --model nowhere", "nowhere"),
        ("a.png b.png --method tappen --model nowhere", "nowhere"),
        ("a.png --device abacus", "abacus"),
        ("a.png --out b.png", "--out"),
        ("a.png --network my:Net", "--model"),
        ("a.png --method retinex --encoder none", "--encoder"),
        ("a.png --labels", "--labels"),
        ("a.png --light 0", "--light"),
        ("a.png --method retinex --model run", "--model"),
        ("a.png --method tappen --coloured", "--coloured"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(unshade, arguments, named):
    Path("empty").mkdir()
    save_photo("a.png")
    save_photo("b.png")
    save_mask("small.png", (30, 30))
    write_image("black.png", np.zeros((HEIGHT, WIDTH)))
    (line,) = unshade("decompose", "--out", "out", *arguments.split(), ok=False).err
    assert named in line
    assert not Path("out").exists()


def test_the_installed_command_ends_quietly_after_a_jpeg_xl_file(run, tmp_path):
    (tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode(scene().reflectance))
    assert run("unshade", "decompose", "a.jxl", *RETINEX).stderr == ""


def test_help_loads_nothing_heavy():
    script = "import sys, unshade.cli; sys.exit(bool({'torch', 'numpy', 'cv2', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
