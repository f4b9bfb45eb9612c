"""A vectorized single-agent environment against other agents, for Stable-Baselines3."""

import inspect
import time
import warnings
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from jungle_agents.loading.built_in import most_players_first
from jungle_env import Game, JungleError, Positions
from jungle_env.envs import spaces
from jungle_env.envs.learner_games import LearnerGames
from jungle_env.envs.rendering import Renderer, render_metadata
from jungle_env.errors import whole_number
from jungle_env.game import LayoutLike
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import Array
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.many_games import MAX_SLOTS
from jungle_env.stepping.settings import MAX_ROUNDS, Reward, Settings, checked_seed

_OWN_ATTRIBUTES = ("game", "seat", "position", "get_wrapper_attr")


class VersusVecEnv(VecEnv):
    """A vectorized environment in which the learner has one seat, and `opponents` fill the others.

    Each game draws its opponents from the mix. Several `players` counts share the envs equally;
    name a count or an opponent twice to double its share. A game that ends is restarted in the
    same step. The games count as wrapped in a `Monitor`, since they report their own returns.

    Args:
        num_envs: How many games are played side by side.
        opponents: Anything that `jungle_agents.load` takes, or a list of such to draw from.
        players: The number of players, from 2 to 4, or a list of such numbers.
        layout: A shipped layout's name, a layout file's path, a `Layout` or a `LayoutFamily`.
        reward: `"win"`, `"stars"` or `"margin"`, or a mapping from those to their weights.
        seed: Fixes the dice, the seats and the opponents. With None they differ in every run.
        seat: The learner's seat. By default it is drawn for each game.
        max_rounds: The number of rounds after which a game is truncated.
        on_illegal: Whether an illegal action should `"raise"` an error or `"forfeit"` the game.
        render_mode: `"ansi"`, `"human"`, `"rgb_array"` or None.
        dtype: The type of the observations. `"int8"` is smaller, but does not suit `VecNormalize`.
        threads: How many threads share the games, if every opponent is built in or is a weights
            file. The results do not depend on it.

    Raises:
        JungleError: If an argument is invalid or an opponent cannot be loaded.
    """

    render_mode: str | None = None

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
        render_mode: str | None = None,
        dtype: DTypeLike = "float32",
        threads: int = 1,
    ) -> None:
        counts: list[Any] = list(players) if isinstance(players, list | tuple) else [players]
        if not counts:
            raise JungleError("players must hold at least one count")
        num_envs = whole_number("num_envs", num_envs, len(counts), MAX_SLOTS)
        games = [Game(count, layout) for count in counts]
        sizes = Counter(games[env % len(games)] for env in range(num_envs))
        groups = {
            game: LearnerGames(
                game,
                sizes[game],
                opponents,
                seat,
                Settings(reward, max_rounds, on_illegal),
                threads,
            )
            for game in most_players_first(sizes)
        }
        self._groups = [groups[game] for game in sizes]
        self._splits = np.cumsum(list(sizes.values()))[:-1]
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, int)
        self._masks: Array | None = None
        self._places = [
            (group, slot) for group in self._groups for slot in range(group.slots.count)
        ]
        self._labels: dict[tuple[int, str], Any] = {}
        self._started = time.time()
        self._renderer = Renderer(render_mode)
        self.render_mode = render_mode
        observations = spaces.observation_box(games[0], dtype)
        super().__init__(num_envs, observations, spaces.action_space(games[0]))
        self.metadata["render_fps"] = render_metadata()["render_fps"]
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
            options: Must be None, empty, or a list of empty ones.

        Raises:
            JungleError: If there are any options.
        """
        if any(options) if isinstance(options, list) else options:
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
        return self._observe(restarted=np.arange(self.num_envs))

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
            `terminal_observation`, `TimeLimit.truncated`, `episode` and `seat`.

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

        endings: list[tuple[Array, int]] = []
        for group, (_, ended, cut_short) in zip(self._groups, steps, strict=True):
            finished = np.flatnonzero(ended | cut_short)
            last = group.observe(finished)[0].astype(self.observation_space.dtype, copy=False)
            endings.extend(zip(last, group.seats[finished].tolist(), strict=True))
            group.restart(finished)
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        restarted, seconds = np.flatnonzero(dones), round(time.time() - self._started, 6)
        for env, (observation, seat) in zip(restarted, endings, strict=True):
            infos[env] = {
                "terminal_observation": observation,
                "TimeLimit.truncated": bool(truncated[env]),
                "episode": {
                    "r": float(self._returns[env]),
                    "l": int(self._lengths[env]),
                    "t": seconds,
                },
                "seat": seat,
            }
        self._returns[dones] = self._lengths[dones] = 0
        return self._observe(restarted), rewards, dones, infos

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

    def positions(self) -> Positions:
        """Return the states of all the games, for example for `win_chances`.

        Returns:
            A copy of every env's position, which later steps leave as it is.

        Raises:
            JungleError: If `reset` has not been called, or the games differ in their `players`.
        """
        if len(self._groups) > 1:
            raise JungleError('positions() needs one number of players: use get_attr("position")')
        return self._groups[0].positions()

    def get_images(self) -> list[Array | None]:
        """Draw every game. `render` tiles these pictures into one.

        Returns:
            An array of height × width × RGB for each env, or None for each, with a warning, if
            `render_mode` is not `"rgb_array"`.

        Raises:
            JungleError: If `reset` has not been called.
        """
        if self.render_mode != "rgb_array":
            warnings.warn('get_images() needs render_mode="rgb_array"', stacklevel=2)
            return [None] * self.num_envs
        return [self._render(env) for env in range(self.num_envs)]

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """Call a method that each game shares with the Gymnasium environment.

        Args:
            method_name: `"action_masks"`, `"render"` or `"get_wrapper_attr"`.
            *args: The method's arguments.
            indices: The envs to ask. By default all are asked.
            **kwargs: The method's keyword arguments.

        Returns:
            The answer of each of those envs.

        Raises:
            AttributeError: If another method is named.
        """
        if method_name == "action_masks":  # sb3-contrib asks at every step
            masks = self.action_masks()
            return masks if indices is None else masks[self._chosen(indices)]
        if method_name not in ("render", "get_wrapper_attr"):
            raise AttributeError(f"the games in a VersusVecEnv have no method {method_name!r}")
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """Read an attribute of the games.

        Each has its own `game`, `seat` and `position`, which is a copy, the methods of
        `env_method`, and whatever `set_attr` gave it. It shares all others with this object.

        Args:
            attr_name: The attribute's name.
            indices: The envs to ask. By default all are asked.

        Returns:
            Its value in each of those envs.

        Raises:
            AttributeError: If there is no such attribute.
        """
        return [self._attribute(env, attr_name) for env in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Keep a value of your own with some games, for `get_attr` to read.

        Args:
            attr_name: The attribute's name.
            value: Its value.
            indices: The envs to give it to. By default all get it.

        Raises:
            AttributeError: If the name is that of a setting or of an attribute that the games
                have already, since setting it would not change them.
        """
        taken = {*inspect.signature(VersusVecEnv).parameters, *dir(self), *_OWN_ATTRIBUTES}
        if attr_name in taken:
            raise AttributeError(f"{attr_name!r} cannot be set: make a new VersusVecEnv instead")
        self._labels |= {(env, attr_name): value for env in self._chosen(indices)}

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        """Tell whether the games do the work of a Gymnasium wrapper.

        They do that of `Monitor`, so `evaluate_policy` reports their own returns, whatever other
        wrappers make of the rewards.

        Args:
            wrapper_class: The wrapper to look for.
            indices: The envs to ask. By default all are asked.

        Returns:
            For each of those envs, whether the wrapper is `Monitor`.
        """
        return [wrapper_class is Monitor] * len(self._chosen(indices))

    def close(self) -> None:
        """Close the window, if one was opened."""
        self._renderer.close()

    def _chosen(self, indices: Any) -> list[int]:
        envs = range(self.num_envs)
        given = [indices] if isinstance(indices, np.integer) else self._get_indices(indices)
        return [envs[index] for index in given]

    def _attribute(self, env: int, name: str) -> Any:
        group, slot = self._places[env]
        match name:
            case "game":
                return group.slots.game
            case "seat":
                return int(group.seats[slot])
            case "position":
                group.require_games()
                return group.slots.position(slot)
            case "action_masks":
                return lambda: self.action_masks()[env]
            case "render":
                return partial(self._render, env)
            case "get_wrapper_attr":
                return partial(self._attribute, env)
        return self._labels[env, name] if (env, name) in self._labels else getattr(self, name)

    def _render(self, env: int) -> Any:
        if self.render_mode == "human" and env > 0:  # one window, so one game
            return None
        return self._renderer.render(self._attribute(env, "position"))

    def _observe(self, restarted: Array) -> Array:
        views = [group.observe(group.slots.all) for group in self._groups]
        observations, masks = map(np.concatenate, zip(*views, strict=True))
        self._masks = masks
        for env, mask in zip(restarted.tolist(), masks[restarted], strict=True):
            self.reset_infos[env] = {"action_mask": mask, "seat": self._attribute(env, "seat")}
        if self.render_mode == "human":
            self._render(0)
        return observations.astype(self.observation_space.dtype, copy=False)
