"""The solver's innermost loops, which are all that differs between devices."""

import torch

from unshade.solver.kernels import gpu
from unshade.solver.kernels.interface import Kernels


def kernels_for(device: torch.device) -> Kernels:
    if device.type != "cpu":
        return gpu
    from unshade.solver.kernels import cpu  # Numba is slow to load, and a GPU machine may lack it

    return cpu
