"""Choosing the device that trains, and using only what PyTorch offers there."""

import warnings
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

from jungle_env import JungleError


def checked_device(name: str, bfloat16: bool) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        probe = torch.zeros(1, 1, device=name)
        probe.cpu()  # Some devices, such as meta, hold no numbers.
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0][:200]
        raise JungleError(f"--device {name} cannot be used: {reason}") from None
    if bfloat16 and not _has_bfloat16(probe):
        raise JungleError(
            f"--bfloat16 does not work on --device {name} with PyTorch {torch.__version__}"
        )
    return probe.device


def precision(device: torch.device, bfloat16: bool) -> AbstractContextManager[Any]:
    """Autocast to bfloat16 if asked. PyTorch 2.4 refuses even a disabled autocast on `mps`."""
    return torch.autocast(device.type, torch.bfloat16) if bfloat16 else nullcontext()


def can_fuse(device: torch.device) -> bool:
    """Tell whether every supported PyTorch has a fused Adam for the device."""
    return device.type in ("cpu", "cuda")


def _has_bfloat16(probe: torch.Tensor) -> bool:
    # Where it cannot work, autocast either raises, or warns and stays in float32.
    try:
        with warnings.catch_warnings(action="ignore"), precision(probe.device, bfloat16=True):
            return torch.nn.functional.linear(probe, probe).dtype == torch.bfloat16
    except (RuntimeError, TypeError, AssertionError):
        return False
