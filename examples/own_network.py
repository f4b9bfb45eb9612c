"""A network for `jungle ppo --network examples/own_network.py:SharedSheets`."""

import torch
from torch import nn


class SharedSheets(nn.Module):
    """One encoder reads every seat's sheet, so that what is learnt of one holds for all."""

    def __init__(self, game):
        super().__init__()
        is_sheet = torch.tensor([name.startswith("sheet:") for name in game.observation_names])
        self.register_buffer("is_sheet", is_sheet)
        cells, others = int(is_sheet.sum()) // 4, int((~is_sheet).sum())
        self.sheet = nn.Sequential(nn.Linear(cells, 32), nn.ReLU())
        self.body = nn.Sequential(nn.Linear(4 * 32 + others, 128), nn.LayerNorm(128), nn.ReLU())

    def forward(self, observations):
        sheets = self.sheet(observations[:, self.is_sheet].unflatten(1, (4, -1))).flatten(1)
        return self.body(torch.cat([sheets, observations[:, ~self.is_sheet]], dim=1))
