"""The value network in PyTorch. The kernels of `jungle_agents` play by its layers."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from jungle_agents.kernels.evaluation import OUTPUTS
from jungle_agents.kernels.self_play import Examples
from jungle_agents.networks.weights_file import Layers
from jungle_agents.search.agents import value_inputs
from jungle_agents.search.sheet_lines import sheet_lines
from jungle_env import Game
from jungle_env.internal import tables_of
from jungle_train.runs.devices import precision
from jungle_train.runs.layers import to_layer, to_numpy
from jungle_train.runs.sparse_layer import sum_of_rows

# Small, because a feature that is rarely on keeps most of what it starts with.
_FEATURE_SCALE = 0.01


class SheetLayers(nn.Module):
    """Reads each seat's sheet with the same layers. An empty seat gives zeros."""

    def __init__(self, features: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.weight = nn.Parameter(_FEATURE_SCALE * torch.randn(features, widths[0]))
        self.bias = nn.Parameter(torch.zeros(widths[0]))
        self.later = nn.ModuleList(nn.Linear(*size) for size in pairwise(widths))

    def forward(self, lists: np.ndarray, counts: np.ndarray) -> Tensor:
        columns = lists[np.arange(lists.shape[2], dtype=counts.dtype) < counts[..., None]]
        seated = np.flatnonzero(counts)
        starts = np.concatenate([[0], counts.flat[seated].cumsum()]).astype(np.int32)
        hidden = sum_of_rows(self.weight, columns.astype(np.int32), starts).add(self.bias).relu_()
        for linear in self.later:
            hidden = linear(hidden).relu_()
        seats = hidden.new_zeros(counts.size, hidden.shape[1])
        rows = torch.as_tensor(seated, device=hidden.device)
        return seats.index_copy(0, rows, hidden).view(len(counts), -1)


class ValueNetwork(nn.Module):
    """Values an afterstate for each seat. Without `sheet_widths`, it is of the kind `value`."""

    def __init__(self, game: Game, sheet_widths: Sequence[int], widths: Sequence[int]) -> None:
        super().__init__()
        sizes = pairwise((value_inputs(game, sheet_widths), *widths, OUTPUTS))
        self._linears = [nn.Linear(*size) for size in sizes]
        for index, linear in enumerate(self._linears):
            self.add_module(str(2 * index), linear)  # Stored checkpoints have these names.
        features = sheet_lines(tables_of(game)).feature_count
        self.sheet = SheetLayers(features, sheet_widths) if sheet_widths else None

    def forward(self, examples: Examples, bfloat16: bool) -> Tensor:
        *hidden_layers, last = self._linears
        hidden = torch.as_tensor(examples.features, device=last.weight.device).float()
        with precision(hidden.device, bfloat16):
            if self.sheet:
                sheets = self.sheet(examples.sheet_features, examples.sheet_counts)
                hidden = torch.cat([hidden, sheets], dim=1)
            for linear in hidden_layers:
                hidden = linear(hidden).relu_()
        return last(hidden.float())

    def hidden_matrices(self) -> list[Any]:
        """List the weights for Muon: those of the hidden layers with dense inputs."""
        later: Any = self.sheet.later if self.sheet else []
        return [linear.weight for linear in (*later, *self._linears[:-1])]

    def layers(self) -> Layers:
        return [to_layer(linear) for linear in self._linears]

    def sheet_layers(self) -> Layers:
        if not self.sheet:
            return []
        first = to_numpy(self.sheet.weight), to_numpy(self.sheet.bias)
        return [first, *map(to_layer, self.sheet.later)]

    @torch.no_grad()
    def load_layers(self, sheet_layers: Layers, layers: Layers) -> None:
        """Load layers that have the shapes of this network's own."""
        later = list(self.sheet.later) if self.sheet else []
        for linear, (weight, bias) in zip(
            [*later, *self._linears], [*sheet_layers[1:], *layers], strict=True
        ):
            linear.load_state_dict({"weight": torch.tensor(weight.T), "bias": torch.tensor(bias)})
        if self.sheet:
            self.sheet.weight.copy_(torch.tensor(sheet_layers[0][0]))
            self.sheet.bias.copy_(torch.tensor(sheet_layers[0][1]))
