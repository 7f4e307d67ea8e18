"""How ContextNet is trained."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import avg_pool2d

from train.config.recipes import Recipe
from train.data.batches import Stage
from train.data.views import ViewBatches, Views
from train.data.views.real import write_targets
from train.engine.optimisers import ParameterGroup, muon_and_adam
from train.losses.logarithmic import (
    brightness_weight,
    contrast_error,
    inconsistency,
    level_change,
    level_error,
    pyramid_error,
    slope_error,
    vector_error,
)
from train.models.trainable import Terms, Trainable
from unshade.devices import mixed_precision
from unshade.image.gradients import derivatives
from unshade.models.context import ContextNet
from unshade.models.context.inputs import exposed
from unshade.models.context.network import CELL
from unshade.models.inference import smoothed
from unshade.models.logs import chromaticity, linear_colour, log_colour

_FEWEST_TOKENS = 7
"""Along a side. With fewer, the encoder would not know what it is looking at."""


class TrainableContextNet(ContextNet, Trainable):
    default_recipe = Recipe(
        crop=224,
        first_batch=4,
        synthetic_batch=3,
        real_batch=1,
        first_share=0.6,
        learning_rate=3e-3,
        loss_weights={"synthetic": 1, "colour": 0.7, "level": 0.25, "steady": 1, "real": 0.5, "pair": 1.5},
    )
    # A trained model has more to learn from the real scenes, and finds better targets for them.
    fine_tuning_recipe = replace(
        default_recipe,
        synthetic_batch=2,
        real_batch=2,
        learning_rate=4.5e-3,
        loss_weights=default_recipe.loss_weights | {"real": 1.5},
    )

    def parameter_groups(self) -> list[ParameterGroup]:
        # Muon would even out the steps of these, of which some should stay near zero.
        heads = [self.get_parameter(f"{name}.weight") for name in ("gate_head", "stem.set", "fine_stem.set")]
        rest = [parameter for parameter in self.parameters() if not any(parameter is head for head in heads)]
        return [*muon_and_adam(rest), ParameterGroup(heads, rate=3)]

    def prepare_stage(self, stage: Stage) -> None:
        if stage.sizes[1]:
            write_targets(stage)

    def batches(self, stage: Stage) -> Callable[[Generator], Any]:
        return ViewBatches(stage)

    def losses(self, batch: Views, recipe: Recipe) -> Terms:
        views, count = batch.stacked, batch.synthetic
        image, whole = exposed(views.image, views.mask)[0], round(recipe.crop / CELL)
        grid = min(self.grid, max(round(batch.zoom * whole), min(whole, _FEWEST_TOKENS)))
        with mixed_precision(image.device):
            found = self.estimate(image, views.mask, views.differences, grid, batch.encoded)
        reflectance, truth = found.reflectance, log_colour(views.reflectance)
        if recipe.solver and count < len(image):
            flattened = smoothed(linear_colour(reflectance[count:]), image[count:], None, recipe.solver)
            reflectance = torch.cat([reflectance[:count], log_colour(flattened)])
        weight = views.weight * (0.15 + 0.85 * brightness_weight(image))
        error = reflectance[:, :1] - truth[:, :1]
        # Each derivative is taught directly too, because its error is far less noisy than the layer's.
        slopes = [own - true for own, true in zip(found.slopes, derivatives(truth[:, :1]), strict=True)]
        grey = 3 * slope_error((slopes[0], slopes[1]), weight) + pyramid_error(error, weight)
        half = avg_pool2d(weight, 2)
        grey = grey + 0.15 * pyramid_error(avg_pool2d(found.rough - truth[:, :1], 2), half)
        hues, true_hues = (avg_pool2d(logs[:, 1:], 2) for logs in (reflectance, truth))
        miss = _unit_colours(hues) - _unit_colours(true_hues)
        colour = 4 * vector_error(miss, half) + 0.6 * pyramid_error(3 * miss, half)
        colour = colour + 0.8 * contrast_error(hues - true_hues, true_hues, half)
        terms = {}
        if count:
            terms["synthetic"], terms["colour"] = grey[:count].mean(), colour[:count].mean()
            terms["level"] = level_error(error[:count], weight[:count]).mean()
        if batch.twin:
            terms["steady"] = level_change(error[count - 2 : count], weight[count - 2 : count])
        if count < len(image):
            terms["real"] = (grey + 0.5 * colour)[count:].mean()
            both = weight[count::2].minimum(weight[count + 1 :: 2])
            pairs = reflectance[count:, 0].unflatten(0, (-1, 2))
            terms["pair"] = inconsistency(pairs, truth[count::2, :1], both)
        return terms


def _unit_colours(axes: Tensor) -> Tensor:
    """Unit RGB vectors, whose difference is the angle between two colours."""
    shares = chromaticity(axes)
    return shares * shares.square().sum(1, keepdim=True).rsqrt()
