"""What each of PPO's defaults is worth: short runs that each take one of them back."""

from pathlib import Path
from typing import Any

import tyro

import jungle_eval
import jungle_train

SEED = 20_000
CHANGES: dict[str, dict[str, Any]] = {
    "nothing": {},
    "opponents greedy": {"opponents": "greedy"},
    "no-features": {"features": False},
    "optimizer adam": {"optimizer": "adam"},
    "learning-rate 0.002": {"learning_rate": 0.002},
    "entropy-bonus 0.01": {"entropy_bonus": 0.01},
    "value-weight 0.5": {"value_weight": 0.5},
    "gae-lambda 0.5": {"gae_lambda": 0.5},
}


def main(
    out: Path = Path("runs/ablations"),
    steps: int = 1_500_000,
    seeds: tuple[int, ...] = (0, 1),
    games: int = 10_000,
) -> None:
    """Print a row for each change. Runs that are already in `out` are taken up."""
    for name, change in CHANGES.items():
        cells = []
        for seed in seeds:
            run = out / f"{name.replace(' ', '-')}-{seed}"
            settings = {"steps": steps, "seed": seed, "evaluations": 1, "final_games": 2}
            jungle_train.train_ppo(out=run, resume=run.exists(), **settings, **change)
            result = jungle_eval.score(run, "greedy", games, seed=SEED)
            cells.append(f"{result.score:.1%} ({100 * result.low:.1f} to {100 * result.high:.1f})")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    tyro.cli(main)
