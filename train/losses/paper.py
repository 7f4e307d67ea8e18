"""The losses of Bi et al., on linear layers (B, C, H, W) with masks (B, 1, H, W) of 0 and 1."""

from torch import Tensor

_TINY = 1e-12


def scale_invariant(prediction: Tensor, target: Tensor, valid: Tensor) -> Tensor:
    """The MSE left after each prediction is scaled onto its fixed target.

    The paper's equation scales the target, and so is minimised by predicting zero.
    """
    scale = _mean(prediction * target, valid) / _mean(prediction * prediction, valid).clamp_min(_TINY)
    return _mean((scale * prediction - target) ** 2, valid).mean()


def disagreement(one: Tensor, other: Tensor, valid: Tensor) -> Tensor:
    """The same between two predictions. With neither fixed, both count as of unit energy."""
    energy = _mean(one * one, valid) * _mean(other * other, valid)
    alike = _mean(one * other, valid) ** 2 / energy.clamp_min(_TINY**2)
    return ((1 - alike) * _mean(valid, valid)).mean()


def synthetic_loss(layers: tuple[Tensor, Tensor], image: Tensor, truth: Tensor, valid: Tensor) -> Tensor:
    """Equation 2, given the true reflectance of an image whose shading is grey."""
    reflectance, shading = layers
    true_shading = image.mean(1, keepdim=True) / truth.mean(1, keepdim=True).clamp_min(1e-4)
    return (
        scale_invariant(reflectance, truth, valid)
        + scale_invariant(shading, true_shading * _mean(truth, valid), valid)
        + scale_invariant(reflectance * shading, image, valid)
    )


def real_loss(reflectances: Tensor, shadings: Tensor, images: Tensor, valid: Tensor) -> Tensor:
    """Equation 5, on pairs (B, 2, C, H, W)."""
    return (
        disagreement(reflectances[:, 0], reflectances[:, 1], valid)
        + scale_invariant(reflectances[:, 0] * shadings[:, 1], images[:, 1], valid)
        + scale_invariant(reflectances[:, 1] * shadings[:, 0], images[:, 0], valid)
    )


def _mean(values: Tensor, valid: Tensor) -> Tensor:
    axes = (1, 2, 3)
    return (values * valid).mean(axes, keepdim=True) / valid.mean(axes, keepdim=True).clamp_min(_TINY)
