from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

import unshade
from db import Store
from tests.db.stores import png, verdict
from train.config.options import Options
from train.data.views.synthetic import SyntheticViews
from train.hybrid import train_hybrid
from unshade.image.colour import to_display
from unshade.metrics import brightness_error

SIDE = 64


def wall(seed):
    """Blocks of colour behind a blind, whose shadows one photograph can hardly tell from stripes."""
    rng = np.random.default_rng(seed)
    paint = cv2.resize(rng.uniform(0.3, 0.9, (3, 3, 3)), (SIDE, SIDE), interpolation=cv2.INTER_NEAREST)
    y, x = np.indices((SIDE, SIDE))[..., None]
    slats = [np.sin(0.6 * (x * np.cos(angle) + y * np.sin(angle))) > 0 for angle in rng.uniform(0, np.pi, 6)]
    return paint, [np.float32(paint * (0.35 + 0.65 * lit)) for lit in slats]


def test_training_on_scenes_lowers_the_error_on_held_out_ones(tmp_path, renders):
    with Store.open(tmp_path / "scenes.db", create=True) as store:
        for seed in range(6):
            scene = store.add_scene(f"wall-{seed}")
            for number, frame in enumerate(wall(seed)[1]):
                store.add_frame(scene, png(to_display(frame)), f"{number}.png", size=(SIDE, SIDE))
            store.record_check(scene := store.reload(scene), verdict(scene))
    options = Options(db=tmp_path / "scenes.db", synthetic=renders, steps=30, config={"crop": 48})
    train_hybrid(options, tmp_path / "run")

    def error(model):
        walls = [wall(seed) for seed in range(100, 104)]
        return np.mean(
            [brightness_error(unshade.decompose(f[0], model=model).reflectance, p) for p, f in walls]
        )

    assert error(tmp_path / "run") < 0.9 * error(None)


@pytest.mark.parametrize("changes", [{}, {"solver": True}, {"config": {"crop": 33, "augment": False}}])
def test_it_trains_from_scratch_through_both_stages(shot, renders, tmp_path, changes):
    options = replace(Options(db=shot, synthetic=renders, steps=3, from_scratch=True), **changes)
    config = {"crop": 32, "network": {"grid": 2, "widths": [16, 16, 16, 16], "layers": 1, "fine": 16}}
    train_hybrid(replace(options, config=config | (options.config or {})), tmp_path / "run")
    model = unshade.load_model(tmp_path / "run")
    assert model.card.architecture == "context" and model.network.gate_head.weight.abs().max() > 0
    assert len(list((tmp_path / "run/prepared").iterdir())) == 2


@pytest.mark.parametrize("frames", [1, 3])
def test_a_plain_view_is_its_reflectance_times_a_smooth_light(renders, frames):
    view = SyntheticViews(sorted(renders.iterdir()), augment=False).draw(
        (96, 64), frames, np.random.default_rng(0)
    )
    shading = view.image / view.reflectance
    assert view.image.shape == (1, 3, 64, 96) and (view.differences is None) == (frames == 1)
    torch.testing.assert_close(shading[:, 0], shading[:, 2], rtol=1e-3, atol=0)
    assert shading.log().diff().abs().max() < 0.5 * view.reflectance.log().diff().abs().max()


def test_a_trained_model_takes_extra_blocks_without_changing_its_results(renders, tmp_path):
    extra = unshade.load_model().card.settings["extra"] + 1
    config = {"crop": 32, "network": {"extra": extra}}
    train_hybrid(Options(data="synthetic", synthetic=renders, steps=1, config=config), tmp_path / "run")
    grown, (image, *_) = unshade.load_model(tmp_path / "run/start.safetensors"), wall(0)[1]
    assert grown.card.settings["extra"] == extra
    np.testing.assert_allclose(*(unshade.decompose(image, model=m).shading for m in (grown, None)), rtol=1e-5)
