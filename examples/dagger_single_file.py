"""DAgger with the judge as the teacher, in one file that is meant to be copied and changed.

A policy plays itself, the judge labels each position with the cost of every legal action, and the
policy learns from all the labels so far. It never sees a reward. The result is a weights file:

    python examples/dagger_single_file.py --out runs/dagger.safetensors
    jungle tournament runs/dagger.safetensors greedy heuristic
"""

import sys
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
    out: Path | None = (
        None  # The weights file. By default, the next free runs/dagger-N.safetensors.
    )
    seed: int = 0
    players: int = 2
    layout: str = "standard"
    judge: str = "judge"
    steps: int = 100_000  # Decisions, of all seats together. Each is labelled and kept.
    envs: int = 256
    reuse: int = 8  # Labels are dear, so each new one pays for learning from this many.
    minibatch: int = 256
    hidden: tuple[int, int] = (256, 128)
    learning_rate: float = 0.003
    temperature: float = 0.015  # An action that costs this much is made e times less likely.
    cost_weight: float = 50  # Of the policy's expected cost, beside the cross-entropy.
    threads: int = 1
    final_games: int = 10_000


def masked_logits(network, observations, costs):
    return network(observations.float()).masked_fill(costs.isnan(), -1e9)


def loss_of(logits, costs, settings):
    """Cross-entropy to a policy that prefers cheap actions, plus the expected cost of our own."""
    targets = (-costs / settings.temperature).nan_to_num(-torch.inf).softmax(1)
    # Cross-entropy alone cares no more about a blunder than about a slip.
    expected_cost = (logits.softmax(1) * costs.nan_to_num(0)).sum(1).mean()
    return nn.functional.cross_entropy(logits, targets) + settings.cost_weight * expected_cost


def train(batch, settings):
    """Returns the linear layers of the trained policy."""
    torch.manual_seed(settings.seed)
    torch.set_num_threads(settings.threads)
    sizes = len(batch.game.observation_names), *settings.hidden, len(batch.game.action_names)
    linears = list(map(nn.Linear, sizes, sizes[1:]))
    network = nn.Sequential(linears[0], nn.ReLU(), linears[1], nn.ReLU(), linears[2])
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)
    judge = jungle_agents.load(settings.judge, batch.game)

    updates = -(-settings.steps // settings.envs)
    minibatches = -(-settings.reuse * settings.envs // settings.minibatch)
    observations = torch.zeros(updates * settings.envs, sizes[0], dtype=torch.int8)
    costs = torch.zeros(updates * settings.envs, sizes[-1])  # NaN marks an illegal action.
    step, recent = batch.reset(), []
    for update in range(updates):
        new = slice(update * settings.envs, (update + 1) * settings.envs)
        chances = jungle_agents.win_chances(batch.positions(), judge, threads=settings.threads)
        chances = torch.tensor(chances)
        observations[new] = torch.tensor(step.observation)
        costs[new] = chances.nan_to_num(0).amax(1, keepdim=True) - chances

        # The policy moves, and not the judge, so it is taught where its own mistakes lead.
        with torch.no_grad():
            actions = (
                masked_logits(network, observations[new], costs[new]).softmax(1).multinomial(1)
            )
        step = batch.step(actions[:, 0].numpy())
        recent.append(costs[new].gather(1, actions).mean().item())

        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - update / updates)
        for rows in torch.randint(new.stop, (minibatches, settings.minibatch)):
            logits = masked_logits(network, observations[rows], costs[rows])
            optimizer.zero_grad()
            loss_of(logits, costs[rows], settings).backward()
            optimizer.step()

        if len(recent) == 50:
            print(f"{new.stop:,} decisions: each costs {sum(recent) / 50:.2%}", flush=True)
            recent.clear()
    return linears


def main(settings):
    names = (Path(f"runs/dagger-{number}.safetensors") for number in range(1, sys.maxsize))
    out = settings.out or next(name for name in names if not name.exists())
    if out.exists():
        sys.exit(f"{out} exists: choose another --out")
    game = {"players": settings.players, "layout": settings.layout}
    batch = jungle_env.BatchEnv(settings.envs, seed=settings.seed, **game)
    layers = [(linear.weight.T, linear.bias) for linear in train(batch, settings)]
    jungle_agents.save_policy(out, layers, batch.game)
    result = jungle_eval.score(out, "greedy", games=settings.final_games, **game)
    interval = f"{result.low:.1%} to {result.high:.1%}"
    print(f"{out} scores {result.score:.1%} ({interval}) against greedy in {result.games:,} games")


if __name__ == "__main__":
    try:
        main(tyro.cli(Settings, description=__doc__))
    except jungle_env.JungleError as error:
        sys.exit(str(error))
