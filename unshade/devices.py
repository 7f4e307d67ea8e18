"""Where networks run, and in what precision."""

import logging
import warnings
from functools import cache

import torch

from unshade.errors import UnshadeError


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else the first GPU that works, NVIDIA's or Apple's, or else the CPU."""
    if name is None:
        return _best_device()
    try:
        return _tried(name)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UnshadeError(
            f"the device {str(name)!r} cannot be used ({_cause(error)}): choose another, such as cpu"
        ) from error


@cache
def _best_device() -> torch.device:
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    for name in gpus + ["mps"] * torch.backends.mps.is_available():
        try:
            return _tried(name)
        except RuntimeError as error:
            logging.getLogger("unshade").warning(
                "warning: the GPU %s is not used, because this build of torch fails on it (%s)",
                name,
                _cause(error),
            )
    return torch.device("cpu")


def _tried(name: str | torch.device) -> torch.device:
    """Run a kernel, because torch also lists cards that are too old for any of its kernels."""
    with warnings.catch_warnings(action="ignore"):
        probe = torch.ones(2, device=name)
        probe.sum().item()
    return probe.device


def _cause(error: Exception) -> str:
    return str(error).partition("\n")[0][:160]


def training_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is many times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device, enabled: bool = True) -> torch.autocast:
    return torch.autocast(
        device.type, torch.bfloat16, enabled=enabled and training_dtype(device) == torch.bfloat16
    )
