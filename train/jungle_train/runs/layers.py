"""PyTorch's layers as the arrays of a weights file."""

from typing import Any

from torch import Tensor

from jungle_env.kernels.schema import Array


def to_numpy(tensor: Tensor) -> Array:
    return tensor.detach().cpu().numpy().copy()


def to_layer(linear: Any) -> tuple[Array, Array]:
    return to_numpy(linear.weight).T, to_numpy(linear.bias)
