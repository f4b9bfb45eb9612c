"""Clone an agent from arrays of its games: `clone_expert.py GAMES.npz CLONE.safetensors`."""

import argparse

import numpy as np
import torch
from torch import nn

import jungle_agents
from jungle_env import Game

BATCH = 512
# An action that costs this much win chance is made e times less likely than the best one.
TEMPERATURE = 0.01

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("arrays", help="a file from `jungle records arrays --judge`")
parser.add_argument("out", help="the weights file to write")
parser.add_argument("--layout", default="standard", help="the layout or family of the games")
parser.add_argument("--epochs", type=int, default=4)
options = parser.parse_args()

with np.load(options.arrays) as arrays:
    game = Game(int((arrays["stars"][0] >= 0).sum()), options.layout)
    if arrays["fingerprint"] != (game.family or game.layout).fingerprint:
        parser.error(f"the games are on {arrays['layout']}: give it as --layout")
    if "action_values" not in arrays:
        parser.error("the arrays have no action values: make them with --judge")
    observations, values = arrays["observations"], torch.from_numpy(arrays["action_values"])

# Entries that are always zero, such as those of empty seats, would only cost time.
used = torch.from_numpy(observations.any(axis=0))
observations = torch.from_numpy(observations.compress(used.numpy(), axis=1))

torch.manual_seed(0)
torch.set_num_threads(1)
linears = nn.Linear(int(used.sum()), 256), nn.Linear(256, 128), nn.Linear(128, values.shape[1])
network = nn.Sequential(linears[0], nn.ReLU(), linears[1], nn.ReLU(), linears[2])
optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
steps = options.epochs * -(-len(values) // BATCH)
schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.005, steps, pct_start=0.1)

for epoch in range(1, options.epochs + 1):
    lost = 0.0
    for rows in torch.randperm(len(values)).split(BATCH):
        chances = values[rows]
        illegal = chances.isnan()
        costs = chances.nan_to_num(0).amax(1, keepdim=True) - chances.nan_to_num(0)
        targets = (-costs / TEMPERATURE).clamp(min=-20).masked_fill(illegal, -torch.inf).softmax(1)
        logits = network(observations[rows].float()).masked_fill(illegal, -1e9)
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits, targets).backward()
        optimizer.step()
        schedule.step()
        lost += costs.gather(1, logits.argmax(1, keepdim=True)).sum().item()
    print(f"epoch {epoch}: a decision costs the clone {lost / len(values):.2%} of win chance")

first = torch.zeros(len(used), linears[0].out_features)
first[used] = linears[0].weight.T
weights = [first, *(linear.weight.T for linear in linears[1:])]
biases = [linear.bias for linear in linears]
jungle_agents.save_policy(options.out, zip(weights, biases, strict=True), game)
