"""Where networks run, and in what precision."""

import torch

from unshade.errors import UnshadeError


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device, or else a CUDA GPU if there is one."""
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise UnshadeError(f"this machine has no device {str(name)!r}: try cpu, cuda or cuda:1") from error


def training_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it; emulated, it is many times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=training_dtype(device) == torch.bfloat16)
