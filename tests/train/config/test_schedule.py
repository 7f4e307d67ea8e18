import pytest
import torch

from train.config.options import Options
from train.config.recipes import Recipe
from train.config.schedule import make_schedule


@pytest.mark.parametrize("options", [Options(), Options(minutes=8)])
def test_a_few_scenes_keep_the_guards_against_forgetting_on_any_hardware(monkeypatch, options):
    on_a_cpu = make_schedule(options, Recipe(), 7)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert make_schedule(options, Recipe(), 7) == on_a_cpu
    assert on_a_cpu.recipe.kept_start > 0 and on_a_cpu.recipe.learning_rate < Recipe().learning_rate


def test_a_configured_learning_rate_is_used_as_it_is():
    assert make_schedule(Options(config={"learning_rate": 0.01}), Recipe(), 7).recipe.learning_rate == 0.01
