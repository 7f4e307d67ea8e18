from types import SimpleNamespace

import pytest
import torch

from unshade import UnshadeError, devices


@pytest.fixture
def machine(monkeypatch):
    """Pretends that torch lists some GPUs, of which those that are too old fail at their first kernel."""

    def machine(cards, too_old=(), apple=False):
        def ones(size, device):
            if device in too_old:
                raise RuntimeError(
                    "CUDA error: no kernel image is available for execution on the device\nmore"
                )
            return SimpleNamespace(sum=torch.zeros(size).sum, device=torch.device(device))

        monkeypatch.setattr(torch, "ones", ones)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: apple)
        devices._best_device.cache_clear()

    yield machine
    devices._best_device.cache_clear()


@pytest.mark.parametrize(
    ("hardware", "chosen"),
    [
        ((0,), "cpu"),
        ((1,), "cuda:0"),
        ((1, ["cuda:0"]), "cpu"),
        ((2, ["cuda:0"]), "cuda:1"),
        ((0, [], True), "mps"),
    ],
)
def test_the_first_device_that_works_is_chosen(machine, caplog, hardware, chosen):
    machine(*hardware)
    assert devices.choose_device() == torch.device(chosen)
    assert ("cuda:0 is not used" in caplog.text) == (len(hardware) == 2)


def test_a_named_device_that_fails_is_refused_with_the_cause(machine):
    machine(1, ["cuda:0"])
    with pytest.raises(UnshadeError, match=r"no kernel image .* device\): choose"):
        devices.choose_device("cuda:0")


@pytest.mark.parametrize("name", ["gpu", "cuda:99", "meta"])
def test_a_device_that_does_not_exist_is_refused(name):
    with pytest.raises(UnshadeError, match=name):
        devices.choose_device(name)
