from dataclasses import replace

import pytest
import torch
from pydantic import TypeAdapter

from train.config.recipes import DEFAULT, Recipe
from train.engine.distributed import Cluster
from train.engine.learner import Learner
from unshade.models.card import ModelCard
from unshade.models.model import Model

CPU = torch.device("cpu")


def learner(recipe):
    return Learner(Model.untrained(ModelCard("default"), CPU), recipe, Cluster(CPU))


def bias_after(steps, learner):
    """The result's bias, when it starts at nothing and the trained one is the number of the step."""
    start = learner.result().network.head.bias.detach()
    for step in range(1, steps + 1):
        learner.model.network.head.bias.data.copy_(start + step)
        learner.update_average(step)
    return (learner.result().network.head.bias - start).mean().item()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [({}, 60 + 6 / 7), ({"averaged": False}, 70), ({"averaged": False, "kept_start": 0.25}, 52.5)],
)
def test_the_result_is_a_mean_of_late_steps_drawn_back_towards_the_start(changes, expected):
    assert bias_after(70, learner(replace(DEFAULT, **changes))) == pytest.approx(expected, abs=1e-3)


def test_a_run_stored_without_an_average_goes_on_from_its_weights():
    stored = {name: value for name, value in vars(DEFAULT).items() if name not in ("averaged", "kept_start")}
    earlier, resumed = learner(DEFAULT), learner(TypeAdapter(Recipe).validate_python(stored))
    resumed.restore({name: value for name, value in earlier.tensors().items() if "average" not in name})
    assert torch.equal(resumed.result().network.stem.weight, earlier.model.network.stem.weight)
