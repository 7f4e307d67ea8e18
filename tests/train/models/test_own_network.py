import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from typer.testing import CliRunner

import unshade
from train.cli import app
from train.config.options import Options
from train.hybrid import train_hybrid
from train.models import ParameterGroup, Recipe, Trainable
from unshade import UnshadeError

PAGE = (Path(__file__).parents[3] / "docs" / "networks.md").read_text()


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def train(*line):
    done = CliRunner().invoke(app, list(map(str, line)))
    return done.exit_code, str(done.exception)


def test_the_documented_network_trains_and_scores_but_loads_only_by_name(
    shot, renders, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("tiny.py").write_text(example("python"))
    Path("mine.toml").write_text(example("toml") + "[network]\nwidth = 4")
    named = "--network", "tiny:Tiny"
    line = "hybrid", "--synthetic", renders, "--steps", 30, "--config", "mine.toml", "--out", "run"
    assert train(*line, *named)[0] == 0
    recipe = json.loads(Path("run/run.json").read_text())["schedule"]["recipe"]
    assert (recipe["crop"], recipe["loss_weights"]) == (48, {"synthetic": 1, "real": 1})

    del sys.modules["tiny"]
    for line in [
        ("evaluate", "--model", "run"),
        ("hybrid", "--out", "run", "--resume"),
        ("export", "--model", "run"),
    ]:
        code, said = train(*line)
        assert code and "--network" in said
    assert "tiny" not in sys.modules

    assert train("evaluate", "--model", "run", *named)[0] == 0
    assert unshade.load_model("run", network="tiny:Tiny").network.convolutions[0].out_channels == 4
    del sys.modules["tiny"]


class Unusual(Trainable):
    """It has frozen and unused parts, its own batches and terms, and coloured shading at a true scale."""

    default_recipe = Recipe(first_share=0.5, learning_rate=0.1, averaged=False, loss_weights={"ignored": 0})
    absolute_scale = True

    def __init__(self):
        super().__init__()
        self.frozen = torch.nn.Conv2d(16, 16, 1).requires_grad_(False)
        self.unused, self.tall = torch.nn.Linear(16, 16), torch.nn.Linear(16, 32)
        self.light, self.ignored = (torch.nn.Parameter(torch.zeros(3, 1, 1)) for _ in range(2))

    def layers(self, image, mask):
        shading = self.light.exp().expand_as(image)
        return image / shading, shading

    def parameter_groups(self):
        matrices = [self.frozen.weight, self.unused.weight, self.tall.weight]
        return [ParameterGroup([self.light, self.ignored]), ParameterGroup(matrices, "muon", 0.1)]

    def prepare_stage(self, stage):
        stage.folder.mkdir(exist_ok=True)
        np.save(stage.folder / f"{stage.number}.npy", stage.start().network.light.detach().numpy() + 5)

    def batches(self, stage):
        return lambda _: {"target": np.load(stage.folder / f"{stage.number}.npy"), "stage": stage.number}

    def losses(self, batch, recipe):
        miss = (self.light - batch["target"]).abs().mean() + self.tall.weight.square().mean()
        return {f"miss {batch['stage']}": miss, "ignored": self.ignored.sum()}


def test_a_network_chooses_its_batches_terms_optimisers_and_scale(shot, renders, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "unusual", sys.modules[__name__])
    options = Options(db=shot, synthetic=renders, steps=8, network="unusual:Unusual")
    training = train_hybrid(options, tmp_path / "run")
    folder = training.folder
    start, middle, end = map(load_file, (folder.start_model, folder.first_stage_model, folder.model))
    assert {name for name in start if not torch.equal(start[name], end[name])} == {"light", "tall.weight"}
    np.testing.assert_allclose(np.load(folder.prepared / "2.npy"), middle["light"].numpy() + 5)
    assert [list(terms) for _, terms in training.state.losses] == [
        ["miss 1", "ignored"],
        ["miss 2", "ignored"],
    ]
    image = np.ones((9, 7, 3), np.float32)
    layers = unshade.decompose(image, model=unshade.load_model(folder.path, network=Unusual), coloured=True)
    np.testing.assert_allclose(layers.shading[4, 4], end["light"].exp().flatten(), rtol=1e-5)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"config": {"crops": 64}}, "'crops', which is not a setting"),
        ({"config": {"crop": 8}}, "crop must be at least 32"),
        ({"config": {"first_batch": 0}}, "empty batch"),
        ({"config": {"loss_weights": {"rael": 1}}}, "'rael', which is not a loss weight"),
        ({"config": {"network": {"fine": 16}}}, "do not fit"),
        ({"config": {"network": {"girth": 1}}, "from_scratch": True}, "girth"),
        ({"network": "nowhere:Net"}, "cannot be imported"),
        ({"network": "pathlib:Path"}, "not a network"),
        ({"network": "resnet"}, "module:Class"),
    ],
)
def test_a_wrong_setting_is_named_before_anything_is_made(shot, renders, tmp_path, changes, said):
    with pytest.raises(UnshadeError, match=said):
        train_hybrid(replace(Options(db=shot, synthetic=renders, steps=2), **changes), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("crop", [75, 640])
def test_any_crop_trains(shot, renders, tmp_path, crop):
    config = {"crop": crop, "first_batch": 1, "synthetic_batch": 1, "real_batch": int(crop < 100)}
    options = Options(db=shot, synthetic=renders, steps=2, config=config, network="gates")
    assert train_hybrid(options, tmp_path / "run").state.step == 2
