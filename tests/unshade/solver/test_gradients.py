import pytest
import torch

from tests.unshade.solver.problems import REQUIRED, error, oracle, problem
from unshade import bilateral_solve


@pytest.mark.parametrize("smoothness", [2, 12000])
def test_gradcheck(device, smoothness):
    target, guide, confidence = problem(5, 6, 1, dtype=torch.float64, device=device)

    def solve(target, confidence):
        return bilateral_solve(target, guide / 20, confidence, sigma_space=1.5, smoothness=smoothness)

    inputs = target.requires_grad_(), confidence.requires_grad_()
    assert torch.autograd.gradcheck(solve, inputs, fast_mode=True, nondet_tol=1e-9)


@pytest.mark.parametrize("unsure", [0, 45])
def test_gradients_match_the_exact_ones(device, unsure):
    target, guide, confidence = problem(device=device)
    confidence[..., :unsure] = 0
    upstream = problem(device=device, seed=1)[0] - 0.6
    solved = bilateral_solve(target.requires_grad_(), guide, confidence.requires_grad_())
    solved.backward(upstream)

    floored = confidence.detach().double().clamp_min(1e-6)
    adjoint = oracle(upstream / floored, guide, floored)
    misfit = target.detach().cpu() - oracle(target, guide, floored)
    for_confidence = (adjoint * misfit).sum(1, keepdim=True) * (confidence.cpu() > 0)
    assert error(target.grad, adjoint * floored.cpu()) < REQUIRED
    assert error(confidence.grad, for_confidence) < REQUIRED


def test_the_output_can_be_changed_in_place():
    target, guide, _ = problem(20, 20)
    bilateral_solve(target.requires_grad_(), guide.requires_grad_()).mul_(2).sum().backward()
    assert torch.allclose(target.grad, torch.tensor(2.0))
    assert guide.grad is None


def test_an_overflowed_gradient_is_passed_on_for_the_loss_scaler(device):
    target, guide, _ = problem(20, 20, device=device)
    bilateral_solve(target.requires_grad_(), guide).backward(torch.full_like(target, torch.inf))
    assert not target.grad.isfinite().any()


def test_a_compiled_function_can_call_it():
    target, guide, _ = problem(20, 20)
    doubled = torch.compile(lambda target: 2 * bilateral_solve(target + 1, guide), backend="eager")
    doubled(target.requires_grad_()).sum().backward()
    assert torch.allclose(target.grad, torch.tensor(2.0))
