"""How soon PPO reaches 70% against `greedy`: our defaults, and stock MaskablePPO on 8 envs."""

import tempfile
import time
from typing import Any

import gymnasium
import numpy as np
import torch
import tyro
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

import jungle_eval
import jungle_train
from jungle_env import State
from jungle_env.kernels.schema import Array

GOAL = 0.7
GAMES = 4000
_STOCK_STEPS_A_CHECK = 32_768


class StockAgent:
    def __init__(self, model: MaskablePPO) -> None:
        self._model = model

    def act_batch(self, observations: Array, masks: Array) -> Array:
        return self._model.predict(observations, action_masks=masks, deterministic=True)[0]

    def act(self, state: State) -> int:
        mask = np.isin(np.arange(len(state.game.action_names)), state.legal_actions())
        return int(self.act_batch(state.observation()[None], mask[None])[0])


def show(name: str, seconds: float, steps: int, score: float, low: float, high: float) -> None:
    verdict = "reached" if score >= GOAL else "did not reach"
    print(
        f"{name} {verdict} {GOAL:.0%} in {seconds:.0f} s and {steps:,} steps: "
        f"{score:.1%} ({low:.1%} to {high:.1%}, {GAMES:,} games)"
    )


def time_ours(seed: int) -> float:
    rows: list[dict[str, Any]] = []

    def until_the_goal(row: dict[str, Any]) -> bool:
        rows.append(row)
        return row["greedy/2p/score"] < GOAL

    with tempfile.TemporaryDirectory() as folder:
        jungle_train.train_ppo(
            seed=seed, evaluations=40, evaluation_games=GAMES, out=folder, callback=until_the_goal
        )
    scores = (rows[-1][f"greedy/2p/{name}"] for name in ("score", "low", "high"))
    show("jungle ppo", rows[-1]["seconds"], rows[-1]["steps"], *scores)
    return rows[-1]["seconds"]


def time_stock(seed: int, limit: float) -> None:
    # It gets our shaped reward too, which is much easier to learn from than the win alone.
    reward = {"margin": 0.3, "win": 0.5}
    env = DummyVecEnv([lambda: gymnasium.make("Junglefeest-v0", reward=reward)] * 8)
    env.reset()
    env.step(np.argmax(env.env_method("action_masks"), axis=1))  # Compile before the clock starts.
    torch.set_num_threads(1)
    model, seconds = MaskablePPO("MlpPolicy", env, seed=seed, device="cpu"), 0.0
    while True:
        start = time.perf_counter()
        model.learn(_STOCK_STEPS_A_CHECK, reset_num_timesteps=False)
        seconds += time.perf_counter() - start
        result = jungle_eval.score(StockAgent(model), "greedy", GAMES, seed=70)
        if result.score >= GOAL or seconds >= limit:
            break
    show("stock MaskablePPO", seconds, model.num_timesteps, result.score, result.low, result.high)


def main(seed: int = 0, patience: float = 3.0) -> None:
    """Evaluations are not timed. The stock run stops once it has taken `patience` times as long."""
    time_stock(seed, patience * time_ours(seed))


if __name__ == "__main__":
    tyro.cli(main)
