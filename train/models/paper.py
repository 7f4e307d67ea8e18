"""The training of Bi, Kalantari and Ramamoorthi (2018), as published."""

import torch

from train.config.recipes import Recipe
from train.data.batches import Batch
from train.losses import paper
from train.models.trainable import Terms, Trainable
from unshade.devices import mixed_precision
from unshade.models.card import SolverSettings
from unshade.models.inference import smoothed
from unshade.models.logs import FLOOR
from unshade.models.paper import PaperNet


class TrainablePaperNet(PaperNet, Trainable):
    default_recipe = Recipe(
        name="paper",
        crop=256,
        first_batch=4,
        synthetic_batch=4,
        real_batch=4,
        first_share=0.2,
        learning_rate=2e-4,
        constant_rate=True,
        gradient_clip=0,
        augment=False,
        solver=SolverSettings(),
        averaged=False,
    )

    def losses(self, batch: Batch, recipe: Recipe) -> Terms:
        images, count = batch.stacked()
        with mixed_precision(images.device):
            reflectance, shading = self(images.contiguous(memory_format=torch.channels_last))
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
