"""Log derivatives of NumPy images, and the way back: what the classical methods share."""

import numpy as np

WHITE_PERCENTILE = 99.5
DARK_FRACTION = 0.015
"""Below this share of an image's white, a logarithm would show mostly noise."""

Pair = tuple[np.ndarray, np.ndarray]
"""One array for the x derivatives, (H, W-1, ...), and one for the y derivatives, (H-1, W, ...)."""


def white_level(image: np.ndarray, mask: np.ndarray) -> float:
    """The value that stands for white, so that no method depends on the exposure."""
    inside = image[mask]
    white = (
        float(np.percentile(inside[:: len(inside) // 50_000 + 1], WHITE_PERCENTILE)) if len(inside) else 0.0
    )
    return white if white > 0 else 1.0


def floored(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The image in units of its white, raised to where its logarithm means something."""
    return np.maximum(image / np.float32(white_level(image, mask)), np.float32(DARK_FRACTION))


def differences(image: np.ndarray) -> Pair:
    """Forward differences of (H, W, ...)."""
    return np.diff(image, axis=1), np.diff(image, axis=0)


def both_inside(mask: np.ndarray) -> Pair:
    """The derivatives whose two pixels are in the mask."""
    return mask[:, 1:] & mask[:, :-1], mask[1:] & mask[:-1]


def reintegrate(dx: np.ndarray, dy: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The (H, W) or (H, W, C) image whose derivatives inside `mask` are nearest to these."""
    import torch

    from unshade.poisson import integrate, mask_weights

    tensors = [torch.from_numpy(np.atleast_3d(d)).float().permute(2, 0, 1)[None] for d in (dx, dy)]
    weights = None if mask.all() else mask_weights(torch.tensor(mask)[None, None])
    image = integrate(tensors[0], tensors[1], weights)[0].permute(1, 2, 0).numpy()
    return image if dx.ndim == 3 else image[..., 0]


def shading_without(paint: Pair, log_grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Log shading from the derivatives that are not paint; `paint` is a label or a share from 0 to 1."""
    dx, dy = (d * (1 - np.asarray(p, np.float32)) for d, p in zip(differences(log_grey), paint, strict=True))
    return reintegrate(dx, dy, mask)
