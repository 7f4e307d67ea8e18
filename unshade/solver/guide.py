"""The colour coordinates in which the solver compares the pixels of a photograph."""

import math

import torch
from torch import Tensor

WHITE_QUANTILE = 0.99
_SAMPLES = 4096
_WHITE_U, _WHITE_V = 0.19793943, 0.46831096  # D65


@torch.no_grad()
def photo_guide(image: Tensor) -> Tensor:
    """The guide for a linear RGB `image` (B, 3, H, W): OpenCV's 8-bit Luv of it as displayed.

    Each image is first exposed so that 1 % of its pixels, black ones aside, clip in some channel.
    The result is float32 of the same shape, with each value in the middle of its 8-bit step.
    """
    image = image.float()
    red, green, blue = (image / _white(image)).clamp_(0, 1).unbind(1)
    # OpenCV undoes the display encoding before it converts, so linear values go straight to XYZ.
    x = (0.412453 * red).add_(green, alpha=0.357580).add_(blue, alpha=0.180423)
    y = (0.212671 * red).add_(green, alpha=0.715160).add_(blue, alpha=0.072169)
    z = (0.019334 * red).add_(green, alpha=0.119193).add_(blue, alpha=0.950227)
    cube_root = y.clamp_min(0.008856).log_().div_(3).exp_()
    lightness = torch.minimum(cube_root.mul_(116).sub_(16), 903.3 * y)
    total = z.mul_(3).add_(x).add_(y, alpha=15).clamp_min_(1e-12)
    u = x.div_(total).mul_(4).sub_(_WHITE_U).mul_(lightness).mul_(13)
    v = y.div_(total).mul_(9).sub_(_WHITE_V).mul_(lightness).mul_(13)
    levels = [lightness.mul_(255 / 100), u.add_(134).mul_(255 / 354), v.add_(140).mul_(255 / 262)]
    return torch.stack(levels, 1).round_().add_(0.5)


def _white(image: Tensor) -> Tensor:
    step = math.ceil(math.sqrt(image.shape[2] * image.shape[3] / _SAMPLES))
    brightest = image[:, :, ::step, ::step].amax(1).flatten(1)
    white = brightest.where(brightest > 0, torch.nan).nanquantile(WHITE_QUANTILE, dim=1)
    return white.nan_to_num(1.0).view(-1, 1, 1, 1)
