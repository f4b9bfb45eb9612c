"""A linear layer for sparse binary inputs, which only adds up rows of its weight."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from jungle_env.kernels.schema import Array
from jungle_train.kernels.sparse import list_by_column, list_by_row


def sparse_product(inputs: Array, weight: Tensor) -> Tensor:
    """Compute `inputs @ weight`, for sparse int8 inputs of zeros and ones."""
    if weight.device.type != "cpu":
        return torch.as_tensor(inputs, device=weight.device).float() @ weight
    columns = np.empty(np.count_nonzero(inputs) + 1, np.int32)
    starts = np.empty(len(inputs) + 1, np.int32)
    list_by_row(inputs, columns, starts)
    return sum_of_rows(weight, columns[:-1], starts)


def sum_of_rows(weight: Tensor, columns: Array, starts: Array) -> Tensor:
    """Multiply `weight` by inputs that are given as the `columns` and `starts` of a CSR matrix."""
    if weight.device.type != "cpu":
        return _sums(weight, columns, starts[:-1])
    return _SumOfRows.apply(weight, columns, starts)


class _SumOfRows(torch.autograd.Function):
    """An embedding bag with a faster backward pass than PyTorch's, which sorts the indices."""

    @staticmethod
    def forward(context: Any, weight: Tensor, columns: Array, starts: Array) -> Tensor:
        context.lists = columns, starts, len(weight)
        return _sums(weight.detach(), columns, starts[:-1])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        columns, starts, width = context.lists
        lengths = np.bincount(columns, minlength=width)
        column_starts, rows = (lengths.cumsum() - lengths).astype(np.int32), np.empty_like(columns)
        list_by_column(columns, starts, rows, column_starts.copy())
        return _sums(gradient, rows, column_starts), None, None


def _sums(matrix: Tensor, rows: Array, starts: Array) -> Tensor:
    indexes, offsets = (torch.as_tensor(array, device=matrix.device) for array in (rows, starts))
    return embedding_bag(indexes, matrix, offsets, mode="sum")
