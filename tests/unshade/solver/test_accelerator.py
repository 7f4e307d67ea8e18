"""What makes the accelerator's path quick can be counted without one."""

from collections import Counter

import torch
from torch.overrides import TorchFunctionMode

from tests.unshade.solver.problems import problem
from unshade import bilateral_solve
from unshade.solver import layer
from unshade.solver.kernels import gpu


class Calls(TorchFunctionMode):
    """Calls that compute, calls that make the host wait, and the most numbers that one brings back."""

    def __init__(self):
        self.launches, self.waits, self.largest = 0, Counter(), 0

    def __torch_function__(self, function, types, arguments=(), options=None):
        name, result = function.__name__, function(*arguments, **options or {})
        if name in ("tolist", "item", "numpy", "cpu", "__bool__", "__float__", "__int__"):
            self.waits[name] += 1
            self.largest = max(self.largest, arguments[0].numel())
        elif name in ("unique", "nonzero"):
            self.waits[name] += 1
        elif isinstance(result, torch.Tensor):
            self.launches += name.endswith("_") != name.endswith("__") or not result._is_view()
        return result


def test_a_batch_takes_few_launches_and_nothing_large_goes_to_the_host(monkeypatch):
    monkeypatch.setattr(layer, "kernels_for", lambda device: gpu)
    tensors = problem(64, 64, images=8)
    with Calls() as calls:
        bilateral_solve(*tensors)
    assert 100 < calls.launches < 1200
    assert calls.waits["unique"] == 1
    assert calls.waits.total() < 16
    assert calls.largest <= 6


def test_tensors_are_made_on_the_inputs_device(monkeypatch):
    monkeypatch.setattr(layer, "kernels_for", lambda device: gpu)
    target, guide, confidence = problem(20, 20)
    expected = bilateral_solve(target, guide, confidence)
    with torch.device("meta"):
        assert torch.equal(bilateral_solve(target, guide, confidence), expected)
