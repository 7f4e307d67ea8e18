import pytest
import torch

from unshade.solver import layer
from unshade.solver.kernels import cpu, gpu


@pytest.fixture(params=["cpu", "accelerator kernels on the cpu", "cuda"])
def device(request, monkeypatch):
    if request.param == "cuda":
        if not torch.cuda.is_available():
            pytest.skip("no GPU")
        return "cuda"
    kernels = cpu if request.param == "cpu" else gpu
    monkeypatch.setattr(layer, "kernels_for", lambda device: kernels)
    return "cpu"


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Small operations shared between threads crawl when other tests have the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)
