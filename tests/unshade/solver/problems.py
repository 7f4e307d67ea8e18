import torch
from torch.nn.functional import interpolate

from benchmarks.solver_baseline import exact, per_image

REQUIRED = 0.003


def problem(height=60, width=80, images=2, channels=3, dtype=torch.float32, device="cpu", noise=1.0, seed=0):
    """A target, a guide of smooth regions with hard edges between them, and an uneven confidence."""
    random = torch.Generator().manual_seed(seed)

    def field(count, side, mode):
        return interpolate(
            torch.rand(images, count, side, side, generator=random), (height, width), mode=mode
        )

    guide = 100 * field(3, 2, "nearest") + 25 * field(3, 4, "bilinear")
    guide += noise * torch.randn(guide.shape, generator=random)
    target = field(channels, 3, "bilinear") + 0.3 * torch.rand(
        images, channels, height, width, generator=random
    )
    confidence = 0.1 + torch.rand(images, 1, height, width, generator=random)
    return [tensor.to(device, dtype) for tensor in (target, guide, confidence)]


def oracle(*tensors, **settings):
    return per_image(exact, *tensors, **settings)


def error(result, truth):
    """The worst relative error of any image."""
    difference = result.detach().cpu().double() - truth
    return (difference.flatten(1).norm(dim=1) / truth.flatten(1).norm(dim=1)).max().item()
