"""One seat against agents, as a Stable-Baselines3 `VecEnv`."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from jungle_env import Game, JungleError
from jungle_env.envs import spaces
from jungle_env.envs.learner_games import LearnerGames
from jungle_env.errors import whole_number
from jungle_env.game import LayoutLike
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import Array
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.many_games import MAX_SLOTS
from jungle_env.stepping.settings import MAX_ROUNDS, Reward, Settings, checked_seed


class VersusVecEnv(VecEnv):
    """The learner has one seat in each of `num_envs` games, and `opponents` fill the others.

    Each game draws its opponents from the mix. Several `players` counts share the envs equally;
    name a count or an opponent twice to double its share. A game that ends is restarted in the
    same step.

    Args:
        num_envs: How many games are played side by side.
        opponents: Anything that `jungle_agents.load` takes, or a list of such to draw from.
        players: The number of players, from 2 to 4, or a list of such numbers.
        layout: A shipped layout's name, the path of a layout file, or a `Layout`.
        reward: `"win"`, `"stars"` or `"margin"`, or a mapping from those to their weights.
        seed: Fixes the dice, the seats and the opponents. With None they differ in every run.
        seat: The learner's seat. By default it is drawn for each game.
        max_rounds: The number of rounds after which a game is truncated.
        on_illegal: Whether an illegal action should `"raise"` an error or `"forfeit"` the game.

    Raises:
        JungleError: If an argument is invalid or an opponent cannot be loaded.
    """

    render_mode = None

    def __init__(
        self,
        num_envs: int = 512,
        opponents: AgentLike | Sequence[AgentLike] = "greedy",
        players: int | Sequence[int] = 2,
        layout: LayoutLike = "standard",
        reward: Reward = "win",
        seed: int | None = 0,
        seat: int | None = None,
        max_rounds: int = MAX_ROUNDS,
        on_illegal: str = "raise",
    ) -> None:
        counts: list[Any] = list(players) if isinstance(players, list | tuple) else [players]
        if not counts:
            raise JungleError("players must hold at least one count")
        num_envs = whole_number("num_envs", num_envs, len(counts), MAX_SLOTS)
        games = [Game(count, layout) for count in counts]
        sizes = Counter(games[env % len(games)] for env in range(num_envs))
        self._groups = [
            LearnerGames(game, size, opponents, seat, Settings(reward, max_rounds, on_illegal))
            for game, size in sizes.items()
        ]
        self._splits = np.cumsum(list(sizes.values()))[:-1]
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, int)
        self._masks: Array | None = None
        super().__init__(num_envs, spaces.observation_box(games[0]), spaces.action_space(games[0]))
        self.seed(seed)

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Set the seed for the next reset.

        Args:
            seed: It is hashed, so neighbouring seeds share no games. None draws a fresh one.

        Returns:
            The seed, once for each env.

        Raises:
            JungleError: If the seed is not a whole number of at least 0.
        """
        self._next_seed: int | None = checked_seed(seed)
        return [self._next_seed] * self.num_envs

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """Refuse reset options, which only the Gymnasium environment takes.

        Args:
            options: Must be empty or None.

        Raises:
            JungleError: If there are any options.
        """
        if options:
            raise JungleError("a VersusVecEnv takes no reset options; use the Gymnasium env")

    def reset(self) -> Array:
        """Start a new game in every env.

        Returns:
            The learner's observations, of shape (num_envs, entries).
        """
        for group in self._groups:
            if self._next_seed is not None:
                purpose = f"training with {group.slots.game.players}"
                group.seed(stream_key(self._next_seed, purpose) % 2**64)
            group.restart(group.slots.all)
        self._next_seed = None
        self._returns[:] = self._lengths[:] = 0
        return self._observe()

    def step_async(self, actions: Array) -> None:
        """Note the actions that `step_wait` will play.

        Args:
            actions: One action for each env.

        Raises:
            JungleError: If there is not exactly one for each env.
        """
        self._actions = np.asarray(actions)
        if self._actions.shape != (self.num_envs,):
            raise JungleError(f"expected {self.num_envs} actions, not {self._actions.shape}")

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        """Play the actions, and let the opponents move until the learner has to decide again.

        Returns:
            The observations, rewards, done flags and infos. The info of a game that ended holds
            `terminal_observation`, `TimeLimit.truncated` and `episode`.

        Raises:
            IllegalActionError: If an action is illegal and `on_illegal` is `"raise"`.
            AgentError: If an opponent fails or plays illegally.
        """
        shares = list(zip(self._groups, np.split(self._actions, self._splits), strict=True))
        if len(shares) > 1:
            for group, actions in shares:
                group.check(actions)
        steps = [group.step(actions) for group, actions in shares]
        rewards, terminated, truncated = map(np.concatenate, zip(*steps, strict=True))
        self._returns += rewards
        self._lengths += 1

        final_observations: list[Array] = []
        for group, (_, ended, cut_short) in zip(self._groups, steps, strict=True):
            finished = np.flatnonzero(ended | cut_short)
            final_observations.extend(group.observe(finished)[0])
            group.restart(finished)
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for env, observation in zip(np.flatnonzero(dones), final_observations, strict=True):
            infos[env] = {
                "terminal_observation": observation,
                "TimeLimit.truncated": bool(truncated[env]),
                "episode": {"r": float(self._returns[env]), "l": int(self._lengths[env])},
            }
        self._returns[dones] = self._lengths[dones] = 0
        return self._observe(), rewards, dones, infos

    def action_masks(self) -> Array:
        """Tell which actions are legal now.

        Returns:
            An array of shape (num_envs, actions), which is zero for the illegal actions.

        Raises:
            JungleError: If `reset` has not been called.
        """
        if self._masks is None:
            raise JungleError("call reset() first")
        return self._masks.copy()

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """Answer the call by which sb3-contrib asks for masks.

        Args:
            method_name: Must be `"action_masks"`.
            *args: Ignored.
            indices: The envs to ask. By default all are asked.
            **kwargs: Ignored.

        Returns:
            The masks of those envs.

        Raises:
            AttributeError: If another method is named.
        """
        if method_name != "action_masks":
            raise AttributeError(f"the games in a VersusVecEnv have no method {method_name!r}")
        masks = self.action_masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """Read an attribute, which all the games share with this object.

        Args:
            attr_name: The attribute's name.
            indices: The envs to ask. By default all are asked.

        Returns:
            Its value, once for each of those envs.
        """
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Refuse to set an attribute, since the games have none of their own.

        Raises:
            AttributeError: Always.
        """
        raise AttributeError("the games in a VersusVecEnv have no attributes of their own")

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """Tell whether the games have a Gymnasium wrapper, which they never do.

        Args:
            wrapper_class: The wrapper to look for.
            indices: The envs to ask. By default all are asked.

        Returns:
            False for each of those envs.
        """
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """Do nothing, since there are no processes or files to release."""

    def _observe(self) -> Array:
        views = [group.observe(group.slots.all) for group in self._groups]
        observations, self._masks = map(np.concatenate, zip(*views, strict=True))
        return observations
