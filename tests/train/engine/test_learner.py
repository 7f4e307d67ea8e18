from dataclasses import replace

import pytest
import torch

from train.engine.distributed import Cluster
from train.engine.learner import Learner
from train.models.gates import TrainableGateNet
from unshade.models.card import ModelCard
from unshade.models.model import Model

CPU = torch.device("cpu")


def learner(recipe):
    return Learner(
        Model.untrained(ModelCard("default", "gates"), CPU, TrainableGateNet), recipe, Cluster(CPU)
    )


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
    assert bias_after(70, learner(replace(TrainableGateNet.default_recipe, **changes))) == pytest.approx(
        expected, abs=1e-3
    )
