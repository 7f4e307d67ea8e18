"""Each recipe's losses on one batch, which goes through the network in a single pass."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from train.config.recipes import Recipe
from train.data.batches import Batch
from train.data.crops.real import RealPair
from train.data.crops.synthetic import Synthetic
from train.losses import logarithmic, paper
from unshade.devices import mixed_precision
from unshade.image.gradients import derivatives
from unshade.models.gates import FLOOR, Slopes, floored_log, log_colour, log_shading
from unshade.models.inference import smoothed
from unshade.poisson import Pair

Terms = dict[str, Tensor]
"""The "synthetic" and the "real" loss, for whichever the batch holds."""

_SLOPE_WEIGHT, _TINT_WEIGHT, _PAIR_WEIGHT, _STEADY_WEIGHT = 4, 0.7, 1.6, 0.3


def default_terms(network: nn.Module, batch: Batch, recipe: Recipe) -> Terms:
    images, count = _stacked(batch)
    mask = torch.ones_like(images[:, :1])
    if batch.synthetic:
        mask[:count] = batch.synthetic.mask
    logs = log_colour(images)
    with mixed_precision(images.device):
        slopes = network(logs, mask)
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
    """Each derivative is taught directly, which is a far less noisy lesson than the layer that they make."""
    truth = log_colour(synthetic.reflectance)
    shading = logs - truth
    weight = synthetic.valid * logarithmic.brightness_weight(0.3 * shading[:, :1].exp())

    def slope_error(found: Pair, layer: Tensor) -> Tensor:
        true_x, true_y = derivatives(layer)
        return logarithmic.slope_error(
            (found[0][: len(layer)] - true_x, found[1][: len(layer)] - true_y), weight
        )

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
    accuracy = logarithmic.layer_error(miss, known) + 2 * logarithmic.slope_error(derivatives(miss), known)
    return _PAIR_WEIGHT * logarithmic.inconsistency(pairs, steady, lit) + _STEADY_WEIGHT * accuracy


def paper_terms(network: nn.Module, batch: Batch, recipe: Recipe) -> Terms:
    images, count = _stacked(batch)
    with mixed_precision(images.device):
        reflectance, shading = network(images.contiguous(memory_format=torch.channels_last))
    terms = {}
    if synthetic := batch.synthetic:
        layers = reflectance[:count], shading[:count]
        terms["synthetic"] = paper.synthetic_loss(
            layers, synthetic.image, synthetic.reflectance, synthetic.valid
        )
    if real := batch.real:
        found = reflectance[count:]
        if recipe.solver:
            found = smoothed(found, images[count:], None, recipe.solver)
        valid = real.valid * (real.images.mean(2, keepdim=True).amin(1) > FLOOR)
        pairs, shadings = (x.unflatten(0, (-1, 2)) for x in (found, shading[count:]))
        terms["real"] = paper.real_loss(pairs, shadings, real.images, valid)
    return terms


OBJECTIVES: dict[str, Callable[[nn.Module, Batch, Recipe], Terms]] = {
    "default": default_terms,
    "paper": paper_terms,
}


def _stacked(batch: Batch) -> tuple[Tensor, int]:
    """All the images, and how many at the front are synthetic."""
    synthetic = [batch.synthetic.image] if batch.synthetic else []
    real = [batch.real.images.flatten(0, 1)] if batch.real else []
    return torch.cat(synthetic + real), sum(map(len, synthetic))
