"""How GateNet is trained."""

import torch
from torch import Tensor

from train.config.recipes import Recipe
from train.data.batches import Batch
from train.data.crops.real import RealPair
from train.data.crops.synthetic import Synthetic
from train.engine.optimisers import ParameterGroup, muon_and_adam
from train.losses import logarithmic
from train.models.trainable import Terms, Trainable
from unshade.devices import mixed_precision
from unshade.image.gradients import derivatives
from unshade.models.gates import GateNet
from unshade.models.gates.slopes import Slopes, log_shading
from unshade.models.inference import smoothed
from unshade.models.logs import floored_log, log_colour
from unshade.poisson import Pair

_SLOPE_WEIGHT, _TINT_WEIGHT, _PAIR_WEIGHT, _STEADY_WEIGHT = 4, 0.7, 1.6, 0.3


class TrainableGateNet(GateNet, Trainable):
    default_recipe = Recipe(learning_rate=3e-3)

    def parameter_groups(self) -> list[ParameterGroup]:
        return muon_and_adam(self.parameters())

    def losses(self, batch: Batch, recipe: Recipe) -> Terms:
        images, count = batch.stacked()
        mask = torch.ones_like(images[:, :1])
        if batch.synthetic:
            mask[:count] = batch.synthetic.mask
        logs = log_colour(images)
        with mixed_precision(images.device):
            slopes = self(logs, mask)
            reflectance = logs[:, :1] - log_shading(slopes)
        terms = {}
        if batch.synthetic:
            terms["synthetic"] = _against_truth(logs[:count], reflectance[:count], slopes, batch.synthetic)
        if batch.real:
            found = reflectance[count:]
            if recipe.solver:
                found = smoothed(found.exp(), images[count:], None, recipe.solver).clamp_min(1e-6).log()
            terms["real"] = _against_frames(found[:, 0].unflatten(0, (-1, 2)), batch.real)
        return terms


def _against_truth(logs: Tensor, reflectance: Tensor, slopes: Slopes, synthetic: Synthetic) -> Tensor:
    """Each derivative is taught directly, because its error is far less noisy than the whole layer's."""
    truth = log_colour(synthetic.reflectance)
    shading = logs - truth
    weight = synthetic.valid * logarithmic.brightness_weight(0.3 * shading[:, :1].exp())

    def slope_error(found: Pair, layer: Tensor) -> Tensor:
        true_x, true_y = derivatives(layer)
        return logarithmic.slope_error(
            (found[0][: len(layer)] - true_x, found[1][: len(layer)] - true_y), weight
        ).mean()

    return (
        logarithmic.layer_error(reflectance - truth[:, :1], weight)
        + _SLOPE_WEIGHT * slope_error(slopes.brightness, shading[:, :1])
        + _TINT_WEIGHT * slope_error(slopes.tint, shading[:, 1:])
    )


def _against_frames(pairs: Tensor, real: RealPair) -> Tensor:
    """Both log reflectances of a pair should match each other, and what the scene's frames agree on."""
    lit = real.valid * logarithmic.brightness_weight(real.images).amin(1)
    steady = logarithmic.steady_layer(floored_log(real.witnesses), real.valid)
    # Dark pixels count a little, or a black background would be anyone's guess.
    miss, known = pairs - steady, 0.7 * lit + 0.3 * real.valid
    accuracy = (
        logarithmic.layer_error(miss, known) + 2 * logarithmic.slope_error(derivatives(miss), known).mean()
    )
    return _PAIR_WEIGHT * logarithmic.inconsistency(pairs, steady, lit) + _STEADY_WEIGHT * accuracy
