"""Gymnasium wrappers that add a judge's cost of each action to the info."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv, VectorWrapper

from jungle_agents.judges.chances import costs_of, load_judge, win_chances
from jungle_env import JungleError, Positions
from jungle_env.envs.gym_env import VersusEnv
from jungle_env.envs.vector_env import Info, VersusVectorEnv, with_masks
from jungle_env.kernels.schema import Array


def with_costs(env: Any, judge: Any = None, as_reward: bool = False, *, threads: int = 1) -> Any:
    """Wrap a Gymnasium environment, so that its info has each action's regret.

    `info["action_costs"]` has the cost of each action in the decision that is waiting, as a
    fraction of a win, or NaN if it is illegal. `info["cost"]` is that of the action just taken,
    and 0 after a reset. A forfeit costs the whole win probability of the best action.

    Args:
        env: A single or vector env of this game, or a `TextEnv`, which may be wrapped already.
        judge: The agent that estimates regret, as for `win_chances`.
        as_reward: Whether to pay minus `cost` in place of the reward. Use a discount of 0 then.
        threads: How many threads share the judging of a vector env's games.

    Returns:
        A `gymnasium.Wrapper`, or a `VectorWrapper` that judges all its games in one call.

    Raises:
        JungleError: If the env is of another kind, the judge is refused, or the game has none.
    """
    if not isinstance(as_reward, bool):
        raise JungleError(f"as_reward must be True or False, not {as_reward!r}")
    wrapper = VectorCosts if isinstance(env, VectorEnv) else Costs
    return wrapper(env, judge, as_reward, threads)


class _Labels:
    """Keeps the win probabilities of the decision that waits in each game of an env."""

    def __init__(self, env: Any, judge: Any, threads: int) -> None:
        self._base: Any = getattr(env, "unwrapped", env)
        self._has_sub_envs = isinstance(self._base, SyncVectorEnv | AsyncVectorEnv)
        if not isinstance(self._base, VersusEnv | VersusVectorEnv) and not (
            self._has_sub_envs and all(self._base.call("has_wrapper_attr", "last_action"))
        ):
            raise JungleError(
                f"with_costs needs a Gymnasium env of this game, not {env!r:.80}. For "
                "Stable-Baselines3, use make_vec_env(..., wrapper_class=with_costs)"
            )
        # After a reset, a family's env shows the game on one layout. This is the whole family's.
        game = Positions([game.new_state() for game in self._read("game")]).game
        self._judge, self._threads = load_judge(judge, game), threads
        count = env.num_envs if isinstance(env, VectorEnv) else 1
        self._chances = np.full((count, len(game.action_names)), np.nan)
        self._ended: Array | None = None

    def reset(self, rows: Array) -> Array:
        """Label the new games in this mask. Return the action costs of all games."""
        self._ended = ~rows if self._ended is None else self._ended & ~rows
        return self._label(rows)

    def step(self, terminated: Array, truncated: Array) -> tuple[Array, Array]:
        """Return the costs of the actions just played, and the action costs of what follows."""
        if self._ended is None:
            raise JungleError("call reset() after with_costs")
        # Asking the env what it played also holds under wrappers that change or parse actions.
        played = np.reshape(self._read("last_action"), (-1, 1)) == np.arange(self._chances.shape[1])
        lost = np.fmax.reduce(self._chances, axis=1) - np.nansum(self._chances, 1, where=played)
        # The step after an ending is an autoreset, which ignores its action.
        costs, self._ended = np.where(self._ended, 0.0, lost), terminated | truncated
        self._chances[:] = np.nan
        return costs, self._label(~terminated)

    def _label(self, rows: Array) -> Array:
        is_batch = isinstance(self._base, VersusVectorEnv)
        positions = self._base.positions() if is_batch else Positions(self._read("position"))
        self._chances[rows] = win_chances(positions[rows], self._judge, threads=self._threads)
        return costs_of(self._chances)

    def _read(self, name: str) -> Any:
        return self._base.get_attr(name) if self._has_sub_envs else [getattr(self._base, name)]


class Costs(gymnasium.Wrapper, RecordConstructorArgs):
    """The wrapper that `with_costs` puts around a single env."""

    def __init__(self, env: Any, judge: Any, as_reward: bool, threads: int) -> None:
        self._labels, self._as_reward = _Labels(env, judge, threads), as_reward
        RecordConstructorArgs.__init__(
            self, judge=judge, as_reward=as_reward, threads=threads, _disable_deepcopy=True
        )
        super().__init__(env)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        action_costs = self._labels.reset(np.ones(1, bool))
        return observation, info | {"action_costs": action_costs[0], "cost": 0.0}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        costs, action_costs = self._labels.step(np.array([terminated]), np.array([truncated]))
        info = info | {"action_costs": action_costs[0], "cost": costs.item()}
        reward = 0.0 - costs.item() if self._as_reward else reward
        return observation, reward, terminated, truncated, info


class VectorCosts(VectorWrapper):
    """The wrapper that `with_costs` puts around a vector env."""

    def __init__(self, env: Any, judge: Any, as_reward: bool, threads: int) -> None:
        self._labels, self._as_reward = _Labels(env, judge, threads), as_reward
        self._resets_in_same_step = env.unwrapped.autoreset_mode == AutoresetMode.SAME_STEP
        super().__init__(env)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Any, Info]:
        # Gymnasium's own vector envs take the mask out of the options.
        mask = options.get("reset_mask") if isinstance(options, Mapping) else None
        observations, info = self.env.reset(seed=seed, options=options)
        rows = np.ones(self.num_envs, bool) if mask is None else mask
        added = with_masks(rows, action_costs=self._labels.reset(rows), cost=np.zeros(len(rows)))
        return observations, info | added

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        replaced = (terminated | truncated) & self._resets_in_same_step
        costs, action_costs = self._labels.step(terminated & ~replaced, truncated & ~replaced)
        info = info | with_masks(np.ones_like(replaced), action_costs=action_costs, cost=costs)
        if replaced.any():
            info["final_info"] = info["final_info"] | with_masks(replaced, cost=costs * replaced)
        rewards = 0.0 - costs if self._as_reward else rewards
        return observations, rewards, terminated, truncated, info
