"""Masked self-play PPO on `BatchEnv`, in one file that is meant to be copied and changed.

One network moves for every seat and learns from all of them. The result is a weights file:

    python examples/ppo_single_file.py --out runs/single.safetensors
    jungle tournament runs/single.safetensors greedy heuristic
"""

import re
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import torch
import tyro
from torch import nn

import jungle_agents
import jungle_env
import jungle_eval


@dataclass
class Settings:
    out: Path | None = None  # By default, the next free runs/single-N.safetensors.
    seed: int = 0
    players: int = 2
    steps: int = 6_000_000  # Decisions, of all seats together.
    envs: int = 512
    rollout_steps: int = 64
    minibatch: int = 4096
    hidden: tuple[int, int] = (192, 128)
    muon_rate: float = 0.02  # For the weights of the hidden layers.
    adam_rate: float = 0.003  # For all else.
    gae_lambda: float = 0.8
    clip_range: float = 0.2
    entropy_bonus: float = 0.03
    threads: int = 2
    final_games: int = 10_000


def input_matrix(game):
    """A fixed linear map from an observation to about half as many inputs.

    It drops the empty seats, and adds up the dice, whose order means nothing. Being linear, it
    can be folded into the first layer when the policy is saved.
    """
    names, inputs = game.observation_names, {}
    for entry, name in enumerate(names):
        seat = re.match(r"(?:sheet|stars|seated|turn|active):(\d)", name)
        if not seat or int(seat[1]) < game.players:
            pooled = re.sub(r"^(table|rolling|joker|spent|hand):\d", r"\1", name)
            column = inputs.setdefault(pooled, torch.zeros(len(names)))
            column[entry] = 0.2 if name.startswith("stars") else 1.0
    return torch.stack(list(inputs.values()), dim=1)


class Network(nn.Module):
    def __init__(self, inputs, hidden, actions):
        super().__init__()
        self.first, self.second = nn.Linear(inputs, hidden[0]), nn.Linear(*hidden)
        self.policy, self.value = nn.Linear(hidden[1], actions), nn.Linear(hidden[1], 1)
        gains = {self.first: 1.4, self.second: 1.4, self.policy: 0.01, self.value: 0.1}
        for layer, gain in gains.items():
            nn.init.orthogonal_(layer.weight, gain)
            nn.init.zeros_(layer.bias)

    def forward(self, inputs, masks):
        """Logits, in which an illegal action has no chance, and the value for the mover."""
        features = self.second(self.first(inputs).relu_()).relu_()
        return torch.where(masks, self.policy(features), -1e9), self.value(features)[:, 0]


class Muon(torch.optim.Optimizer):
    """Momentum whose step is made orthogonal, so that rare directions are learnt as fast."""

    def __init__(self, matrices, lr):
        super().__init__(matrices, {"lr": lr})

    @torch.no_grad()
    def step(self):
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            step = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.1), 0.9)
            step /= step.norm() + 1e-7
            for _ in range(5):  # Newton-Schulz steps take every singular value towards 1.
                square = step @ step.T
                step = 3.4445 * step + (-4.775 * square + 2.0315 * square @ square) @ step
            matrix -= group["lr"] * step


@torch.no_grad()
def play(batch, step, network, to_inputs, length):
    """Play on from `step`. Returns the last step, and tensors of shape (length, envs, ...)."""
    rows, pooling = [], to_inputs.T.to_sparse()
    for _ in range(length):
        inputs = (pooling @ torch.from_numpy(step.observation.T.copy()).float()).T
        masks, player = torch.from_numpy(step.action_mask != 0), torch.tensor(step.player).long()
        logits, value = network(inputs, masks)
        # The action is the first whose running total of chances reaches a number in (0, 1].
        totals = logits.softmax(1).cumsum(1)
        action = (totals < (1 - torch.rand(len(totals), 1)) * totals[:, -1:]).sum(1, keepdim=True)
        log_chance = logits.log_softmax(1).gather(1, action)[:, 0]
        step = batch.step(action[:, 0].numpy())
        rewards, ended = torch.tensor(step.rewards), torch.tensor(step.terminated | step.truncated)
        rows.append((inputs, masks, action, log_chance, value, player, rewards, ended))
    return step, [torch.stack(column) for column in zip(*rows, strict=True)]


def seat_advantages(values, players, rewards, ended, gae_lambda):
    """Generalised advantages, in which a decision's successor is the same seat's next one.

    A player often moves several times in a row, and can be paid in another's step. So we go
    backwards with an estimate, for each seat, of all that it is still to earn in its game.
    A seat's last decision in the rollout has no successor, and gets an advantage of zero.
    """
    envs, advantages = torch.arange(values.shape[1]), torch.zeros_like(values)
    future = torch.full_like(rewards[0], torch.nan)
    for now in reversed(range(len(values))):
        future[ended[now]] = 0  # What follows belongs to the slot's next game.
        future += rewards[now]
        advantages[now] = (future[envs, players[now]] - values[now]).nan_to_num()
        future[envs, players[now]] = values[now] + gae_lambda * advantages[now]
    return advantages


def ppo_loss(network, settings, inputs, masks, actions, old_log_chances, advantages, returns):
    logits, values = network(inputs, masks)
    log_chances = logits.log_softmax(1)
    ratio = (log_chances.gather(1, actions)[:, 0] - old_log_chances).exp()
    clipped = ratio.clamp(1 - settings.clip_range, 1 + settings.clip_range)
    advantages = (advantages - advantages.mean()) / (advantages.std(correction=0) + 1e-8)
    gain = torch.minimum(ratio * advantages, clipped * advantages).mean()
    # A second softmax is much faster than `exp` of the masked logits.
    entropy = -(logits.softmax(1) * log_chances).sum(1).mean()
    return 0.5 * (values - returns).square().mean() - gain - settings.entropy_bonus * entropy


def train(settings):
    """Returns the game, and the policy's layers as `save_policy` takes them."""
    torch.manual_seed(settings.seed)
    torch.set_num_threads(settings.threads)
    # Stars pay at once, which teaches much sooner than the win alone.
    reward = {"margin": 0.3, "win": 0.5}
    batch = jungle_env.BatchEnv(settings.envs, settings.players, settings.seed, reward=reward)
    to_inputs = input_matrix(batch.game)
    network = Network(to_inputs.shape[1], settings.hidden, len(batch.game.action_names))
    matrices = [network.first.weight, network.second.weight]
    others = [tensor for tensor in network.parameters() if tensor not in set(matrices)]
    optimizers = Muon(matrices, settings.muon_rate), torch.optim.Adam(others, settings.adam_rate)

    rollout_size = settings.envs * settings.rollout_steps
    updates, step, start = -(-settings.steps // rollout_size), batch.reset(), time.monotonic()
    for update in range(updates):
        step, rollout = play(batch, step, network, to_inputs, settings.rollout_steps)
        *decisions, values, players, rewards, ended = rollout
        advantages = seat_advantages(values, players, rewards, ended, settings.gae_lambda)
        samples = [part.flatten(0, 1) for part in (*decisions, advantages, values + advantages)]

        # The rates fall to zero. Games are so cheap that each is learnt from only once.
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * (1 - update / updates)
        for rows in torch.randperm(rollout_size).split(settings.minibatch):
            network.zero_grad()
            ppo_loss(network, settings, *(part[rows] for part in samples)).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            for optimizer in optimizers:
                optimizer.step()

        if (update + 1) % 10 == 0:
            length = ended.numel() / max(ended.sum().item(), 1)
            done, seconds = (update + 1) * rollout_size, time.monotonic() - start
            print(f"{done:,} steps, {seconds:.0f} s, {length:.0f} decisions a game", flush=True)

    first = to_inputs @ network.first.weight.T, network.first.bias
    rest = [(layer.weight.T, layer.bias) for layer in (network.second, network.policy)]
    return batch.game, [first, *rest]


def main(settings):
    numbered = (Path(f"runs/single-{number}.safetensors") for number in range(1, sys.maxsize))
    if settings.out and settings.out.exists():
        sys.exit(f"{settings.out} exists already; choose another --out")
    game, layers = train(settings)
    out = settings.out or next(path for path in numbered if not path.exists())
    jungle_agents.save_policy(out, layers, game)
    result = jungle_eval.score(out, "greedy", games=settings.final_games, players=game.players)
    interval = f"{result.low:.1%} to {result.high:.1%}"
    print(f"{out}: {result.score:.1%} ({interval}) against greedy in {result.games:,} games")


if __name__ == "__main__":
    main(tyro.cli(Settings, description=__doc__))
