"""Tune the weights of `heuristic` against `greedy` with the cross-entropy method."""

from dataclasses import asdict

import numpy as np
import tyro

import jungle_agents
import jungle_eval
from jungle_agents.bots import HeuristicWeights
from jungle_env import Game

# Far from the seeds of the published scores.
FIRST_SEED = 1_000_000


def tune(rounds: int = 8, candidates: int = 24, games: int = 1500, spread: float = 0.4) -> None:
    """Start from the current weights. All the candidates of a round get the same dice."""
    start = asdict(HeuristicWeights())
    centre = np.array(list(start.values()))
    scale = spread * np.abs(centre)
    generator = np.random.default_rng(0)
    for number in range(rounds):
        noise = generator.normal(size=(candidates // 2, len(centre)))
        trials = centre + scale * np.vstack([noise, -noise])
        scores = []
        for trial in trials:
            bot = jungle_agents.load("heuristic", Game(), **dict(zip(start, trial, strict=True)))
            scores.append(jungle_eval.score(bot, "greedy", games, seed=FIRST_SEED + number).score)
        centre = trials[np.argsort(scores)[-candidates // 4 :]].mean(axis=0)
        scale *= 0.9
        weights = ",".join(f"{name}={w:.3f}" for name, w in zip(start, centre, strict=True))
        print(f"{np.mean(scores):.1%} on average; next: heuristic,{weights}", flush=True)


if __name__ == "__main__":
    tyro.cli(tune)
