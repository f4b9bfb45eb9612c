"""How soon PPO reaches 70% against `greedy`: our defaults, and stock MaskablePPO on 8 envs."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gymnasium
import numpy as np
import torch
import tyro
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv

import jungle_eval
from jungle_env import Game, State
from jungle_env.kernels.schema import Array
from jungle_train.ppo.settings import PpoSettings
from jungle_train.ppo.training import AfterEachUpdate, PpoLearner

GOAL = 0.7
GAMES = 4000


class Stop(Exception):
    pass


class Stopwatch:
    """Counts training time alone, and scores the agent at intervals."""

    def __init__(self, agent: Callable[[], Any], interval: float, limit: float = np.inf) -> None:
        self._agent, self._interval, self._limit = agent, interval, limit
        self.seconds = self._scored_at = 0.0
        self.scores: list[jungle_eval.Score] = []
        self._resumed = time.perf_counter()

    def check(self, *_: object) -> None:
        self.seconds += time.perf_counter() - self._resumed
        if self.seconds >= min(self._scored_at + self._interval, self._limit):
            self._scored_at = self.seconds
            self.scores.append(jungle_eval.score(self._agent(), "greedy", GAMES, seed=70))
            if self.scores[-1].score >= GOAL or self.seconds >= self._limit:
                raise Stop
        self._resumed = time.perf_counter()

    def __str__(self) -> str:
        last = self.scores[-1]
        verdict = "reached" if last.score >= GOAL else "did not reach"
        return (
            f"{verdict} {GOAL:.0%} in {self.seconds:.0f} s: "
            f"{last.score:.1%} ({last.low:.1%} to {last.high:.1%}, {last.games:,} games)"
        )


class StockAgent:
    def __init__(self, model: MaskablePPO) -> None:
        self._model = model

    def act_batch(self, observations: Array, masks: Array) -> Array:
        return self._model.predict(observations, action_masks=masks, deterministic=True)[0]

    def act(self, state: State) -> int:
        mask = np.isin(np.arange(len(state.game.action_names)), state.legal_actions())
        return int(self.act_batch(state.observation()[None], mask[None])[0])


def time_ours(seed: int) -> Stopwatch:
    game = Game()
    learner = PpoLearner(PpoSettings(seed=seed), [game])
    env, in_env = learner.env, [0.0]
    env.reset()
    env.step(env.action_masks().argmax(1))  # Compile before the clock starts.

    def timed(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = method(*arguments)
            in_env[0] += time.perf_counter() - start
            return result

        return call

    env.step, env.env_method = timed(env.step), timed(env.env_method)
    watch = Stopwatch(lambda: learner.agent(game), interval=10)
    with suppress(Stop):
        learner.learn(0, watch.check)
    print(f"train/ppo.py {watch}, after {learner.model.num_timesteps:,} steps")
    print(f"the env and the opponents took {in_env[0] / watch.seconds:.1%} of that time")
    return watch


def time_stock(seed: int, limit: float) -> None:
    # It gets our shaped reward too, which is much easier to learn from than the win alone.
    reward = {"margin": 0.3, "win": 0.5}
    env = DummyVecEnv([lambda: gymnasium.make("Junglefeest-v0", reward=reward)] * 8)
    model = MaskablePPO("MlpPolicy", env, seed=seed, device="cpu")
    env.reset()
    env.step(np.argmax(env.env_method("action_masks"), axis=1))
    watch = Stopwatch(lambda: StockAgent(model), interval=30, limit=limit)
    with suppress(Stop):
        model.learn(10**9, AfterEachUpdate(watch.check))
    print(f"stock MaskablePPO {watch}, after {model.num_timesteps:,} steps")


def main(seed: int = 0, patience: float = 3.0) -> None:
    """The stock run is stopped once it has taken `patience` times as long as ours."""
    torch.set_num_threads(1)
    time_stock(seed, patience * time_ours(seed).seconds)


if __name__ == "__main__":
    tyro.cli(main)
