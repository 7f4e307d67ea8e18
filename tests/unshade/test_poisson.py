import numpy as np
import pytest
import torch

from unshade import poisson
from unshade.image.gradients import both_inside, derivatives
from unshade.poisson import Anchor, integrate


def noise(*shape, seed=0):
    return torch.rand(*shape, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (33, 50)])
@pytest.mark.parametrize("weighted", [False, True])
def test_recovers_an_image_from_its_derivatives(shape, weighted):
    image = noise(2, 3, *shape).float()
    weights = both_inside(torch.ones(2, 1, *shape)) if weighted else None
    found = integrate(*derivatives(image), weights)
    torch.testing.assert_close(found, image - image.mean((2, 3), keepdim=True), atol=1e-4, rtol=0)


def test_weighted_answer_is_the_least_squares_one():
    dx, dy, wx, wy = noise(6, 7), noise(5, 8, seed=1), noise(6, 7, seed=2), noise(5, 8, seed=3)
    operator = torch.cat([d.flatten(1) for d in derivatives(torch.eye(48).reshape(48, 6, 8))], 1).T
    root = torch.cat([wx.flatten(), wy.flatten()]).sqrt()
    exact = np.linalg.lstsq(root[:, None] * operator, root * torch.cat([dx.flatten(), dy.flatten()]))[0]
    np.testing.assert_allclose(integrate(dx, dy, (wx, wy)).flatten(), exact, atol=5e-3)


def test_derivatives_outside_the_mask_have_no_say():
    image, mask = noise(1, 1, 40, 40), torch.zeros(1, 1, 40, 40, dtype=torch.bool)
    mask[..., 5:30, 8:20] = mask[..., 25:30, 8:38] = True
    found = integrate(*derivatives(torch.where(mask, image, 99)), both_inside(mask))
    assert (found - image)[mask].std() < 2e-3


def test_gradients_for_derivatives_and_weights(monkeypatch):
    monkeypatch.setattr(poisson, "TOLERANCE", 1e-12)
    shapes = [(1, 2, 3, 3), (1, 2, 2, 4), (1, 1, 3, 3), (1, 1, 2, 4), (1, 2, 3, 4), (1, 1, 3, 4)]
    inputs = [(noise(*shape, seed=i) + 0.1).requires_grad_() for i, shape in enumerate(shapes)]
    assert torch.autograd.gradcheck(lambda *x: integrate(*x[:2], x[2:4], anchor=Anchor(*x[4:])), inputs)


def test_an_anchor_sets_what_the_derivatives_leave_open():
    image = noise(1, 1, 20, 20)
    mask = torch.ones_like(image)
    mask[..., 10] = 0
    level = torch.where(torch.arange(20) < 10, 3.0, -2.0)
    found = integrate(*derivatives(image), both_inside(mask), anchor=Anchor(image + level, 0.01 * mask))
    assert ((found - image - level) * mask).abs().max() < 5e-3
