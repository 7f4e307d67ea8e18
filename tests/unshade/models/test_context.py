import logging

import numpy as np
import pytest
import torch

import unshade
from unshade import UnshadeError, decompose
from unshade.image.colour import srgb_to_linear, to_display
from unshade.image.resize import shrink
from unshade.metrics import brightness_error, colour_error
from unshade.models.context import encoder
from unshade.models.context.inputs import blended
from unshade.render import render_scene


@pytest.fixture(scope="module")
def room():
    return render_scene(11, size=(240, 160), lights=2, kind="room")


def level(image, part=np.s_[:]):
    return np.median(decompose(image).reflectance[part].mean(2))


@pytest.mark.parametrize("brightness", [3, 1000])
def test_a_lamp_in_view_hardly_moves_the_level(room, with_encoder, brightness):
    image = room.images[1] / np.percentile(room.images[1], 99.5)
    lit = image.copy()
    lit[10:32, 110:132] = brightness
    assert level(lit, np.s_[40:]) == pytest.approx(level(image, np.s_[40:]), rel=0.1)


def test_a_white_border_hardly_moves_the_level(room, with_encoder):
    image = (room.images[1] / np.percentile(room.images[1], 99.5)).astype(np.float32)
    framed = np.pad(image, ((8, 8), (8, 8), (0, 0)), constant_values=1)
    assert level(framed, np.s_[8:-8, 8:-8]) == pytest.approx(level(image), rel=0.1)


@pytest.mark.parametrize(
    "summary", [np.mean, pytest.param(np.max, marks=pytest.mark.xfail(reason="some pans move it by 4 %"))]
)
def test_a_pan_hardly_moves_the_level(room, with_encoder, summary):
    levels = [level(room.images[1][:, x : x + 232], np.s_[:, 8 - x : 232 - x]) for x in range(9)]
    assert summary(np.abs(np.diff(np.log(levels)))) < 0.02


def test_the_noise_of_a_black_area_stays_dark(room):
    shown = to_display(room.images[1] / np.percentile(room.images[1], 99.5))
    shown[100:, :80] = np.random.default_rng(0).integers(0, 2, (60, 80, 3))
    assert decompose(srgb_to_linear(shown / 255)).reflectance[105:, :75].mean() < 0.05


def test_a_warm_light_goes_to_the_shading_unless_it_is_to_be_grey(room, with_encoder):
    image, everywhere = room.images[1] * np.float32([1.3, 1, 0.65]), np.ones((160, 240), bool)
    coloured, grey = (decompose(image, coloured=c) for c in (None, False))
    assert coloured.shading.shape[2] == 3 and grey.shading.shape[2] == 1
    found, left = (colour_error(each.reflectance, room.reflectance, everywhere) for each in (coloured, grey))
    assert found < 0.6 * left


def test_the_encoder_helps(with_encoder):
    errors, without_it = [], unshade.load_model(encoder="none")
    for seed in range(3):
        scene = render_scene(seed, size=(192, 128), lights=2, kind="room")
        found = [decompose(scene.images[1], model=model).reflectance for model in (None, without_it)]
        errors.append([brightness_error(f, scene.reflectance, np.ones((128, 192), bool)) for f in found])
    with_it, without = np.mean(errors, 0)
    assert with_it < without


def test_the_patches_of_a_colour_chart_stay_as_distinct_as_in_the_photograph(data, with_encoder):
    photograph = shrink(unshade.read_image(data / "files/raw/colorchart.dng"), 1000)

    def gaps(image):
        """Between the 18 coloured patches, in log colour, on which the light's own colour has no effect."""
        corners = [(350 + 58 * row, 402 + 62 * column) for row in range(3) for column in range(6)]
        logs = np.log([image[y : y + 20, x : x + 20].mean((0, 1)) for y, x in corners])
        logs -= logs.mean(1, keepdims=True)
        return np.linalg.norm(logs[:, None] - logs, axis=2)[np.triu_indices(18, 1)]

    kept = gaps(decompose(photograph).reflectance) / gaps(photograph)
    assert np.median(kept) > 0.95 and kept.min() > 0.6


def test_with_no_network_it_says_so_once_and_still_decomposes(room, monkeypatch, caplog):
    import huggingface_hub

    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.delenv(encoder.VARIABLE)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", unreachable)
    encoder.encoder_file.cache_clear()
    with caplog.at_level(logging.WARNING):
        found = [decompose(image).reflectance for image in room.images]
    encoder.encoder_file.cache_clear()
    assert len(caplog.records) == 1 and "could not be downloaded" in caplog.text
    np.testing.assert_array_equal(
        found[0], decompose(room.images[0], model=unshade.load_model(encoder="none")).reflectance
    )


def test_a_wrong_encoder_folder_is_named(tmp_path, room):
    with pytest.raises(UnshadeError, match=r"has no model\.safetensors"):
        unshade.load_model(encoder=tmp_path)
    (tmp_path / encoder.FILE).write_bytes(b"cut short")
    with pytest.raises(UnshadeError, match="damaged"):
        decompose(room.images[0], model=unshade.load_model(encoder=tmp_path))


def test_how_frames_differ_owes_nothing_to_their_paint_or_exposure():
    torch.manual_seed(0)
    shading, valid = torch.rand(3, 1, 24, 24) + 0.5, torch.ones(3, 1, 24, 24)
    plain = blended(shading.expand(-1, 3, -1, -1), valid)[2]
    painted = blended(
        shading * (torch.rand(3, 24, 24) + 0.5) * torch.tensor([1, 9, 0.1])[:, None, None, None], valid
    )[2]
    torch.testing.assert_close(
        painted[:, [1, 2, 4, 5, 6, 7, 8]], plain[:, [1, 2, 4, 5, 6, 7, 8]], atol=0.03, rtol=0
    )
    assert (
        plain.abs().max() > 0.3
        and blended(torch.rand(1, 3, 8, 8), valid[:1, :, :8, :8])[2].abs().max() < 1e-5
    )
