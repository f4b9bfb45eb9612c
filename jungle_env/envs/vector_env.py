"""A vectorized Gymnasium environment, in which fixed opponents hold the other seats."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import DTypeLike

from jungle_env.envs import spaces
from jungle_env.envs.learner_games import LearnerGames
from jungle_env.envs.rendering import Renderer, render_metadata
from jungle_env.errors import JungleError, suggest, whole_number
from jungle_env.game import Game, LayoutLike
from jungle_env.kernels.schema import Array
from jungle_env.positions import Positions
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.settings import MAX_ROUNDS, Reward, Settings, checked_seed

Info = dict[str, Any]


class VersusVectorEnv(VectorEnv):
    """A vectorized environment against fixed opponents: what `gymnasium.make_vec` makes.

    Args:
        num_envs: The number of games that are played side by side.
        opponents: An agent in any form that `jungle_agents.load` takes, or a list to draw from.
        players: The number of seats, from 2 to 4.
        layout: A shipped layout's name, a layout file's path, a `Layout` or a `LayoutFamily`.
        reward: `"win"`, `"stars"`, `"margin"`, or a mapping of those to weights.
        seat: The learner's seat. By default each game draws one.
        max_rounds: A game is truncated after this many rounds.
        on_illegal: `"raise"` refuses an illegal action. With `"forfeit"` it loses the game.
        render_mode: `"ansi"`, `"human"`, `"rgb_array"` or None.
        autoreset_mode: When a finished game is replaced, as an `AutoresetMode` or its value.
        dtype: The type of the observations. `"int8"` is smaller, but does not suit wrappers that
            rescale them.
        max_episode_steps: A game is truncated after this many of the learner's steps, as by
            Gymnasium's `TimeLimit`. None and -1 set no limit.
        threads: How many threads share the games, if every opponent is built in or is a weights
            file. The results do not depend on it.

    Raises:
        JungleError: An argument is unknown or out of range, or the layout is refused.
    """

    def __init__(
        self,
        num_envs: int = 1,
        opponents: AgentLike | Sequence[AgentLike] = "greedy",
        players: int = 2,
        layout: LayoutLike = "standard",
        reward: Reward = "win",
        seat: int | None = None,
        max_rounds: int = MAX_ROUNDS,
        on_illegal: str = "raise",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        dtype: DTypeLike = "float32",
        max_episode_steps: int | None = None,
        threads: int = 1,
    ) -> None:
        self.game = Game(players, layout)
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.metadata = render_metadata(render_mode) | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        settings = Settings(reward, max_rounds, on_illegal)
        self._games = LearnerGames(self.game, num_envs, opponents, seat, settings, threads)
        self.num_envs = self._games.slots.count
        self.single_observation_space = spaces.observation_box(self.game, dtype)
        self.single_action_space = spaces.action_space(self.game)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.zeros(self.num_envs, bool)
        self._step_limit: int | None = None
        if not isinstance(max_episode_steps, int | None) or max_episode_steps not in (None, -1):
            self._step_limit = whole_number("max_episode_steps", max_episode_steps, 1)
        self._steps = np.zeros(self.num_envs, np.int64)
        self.last_action: Any = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, Info]:
        """Start each env's next game.

        Args:
            seed: One seed for the whole batch, which starts each env's first game under it.
            options: May hold a `reset_mask`, a bool array that says which envs to reset.

        Returns:
            The observations, and an info with each env's `action_mask` and `seat`.

        Raises:
            AgentError: An opponent raised or played illegally.
            JungleError: The seed or an option is refused.
        """
        if isinstance(seed, list | tuple):
            raise JungleError(
                "seed must be one number for the whole batch: "
                'a list of seeds needs vectorization_mode="sync"'
            )
        seed = None if seed is None else checked_seed(seed)
        chosen = self._chosen(options)
        super().reset(seed=seed)
        if seed is not None or not self._games.seeded:
            self._games.seed(checked_seed(seed))
        self._restart(chosen)
        return self._observe(chosen)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Info]:
        """Play an action in every env, and let the opponents play until the next decisions.

        Args:
            actions: An action id for each env. That of a finished game is ignored.

        Returns:
            The observations, the rewards, terminated, truncated, and an info as from `reset`.

        Raises:
            IllegalActionError: An action is illegal, and `on_illegal` is `"raise"`.
            AgentError: An opponent raised or played illegally.
            JungleError: No game is under way.
        """
        waiting = self._ended.copy()
        if self.autoreset_mode == AutoresetMode.DISABLED and waiting.any():
            raise JungleError(
                f"env {waiting.argmax()}: the game is over: "
                'call reset(options={"reset_mask": terminated | truncated})'
            )
        # A game that the step limit ended still has a mover, so that its last mask is a real one.
        self._games.abandon(waiting)
        rewards, terminated, truncated = self._games.step(actions)
        self.last_action = actions
        if self._step_limit:
            self._steps += 1
            truncated |= (self._steps >= self._step_limit) & ~waiting
        self._ended = terminated | truncated
        finals: Info = {}
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            self._restart(waiting)
        elif self.autoreset_mode == AutoresetMode.SAME_STEP and self._ended.any():
            finals = self._finals(self._ended)
            self._restart(self._ended)
        observations, info = self._observe(np.ones(self.num_envs, bool))
        return observations, rewards.astype(np.float64), terminated, truncated, info | finals

    def action_masks(self) -> Array:
        """Return the action masks.

        Returns:
            A row for each env, which is all zeros if its game has no decision left.
        """
        self._games.require_games()
        return self._games.observe(self._games.slots.all)[1]

    def positions(self) -> Positions:
        """Return the states of all the games, for example to search from.

        Returns:
            A copy of every env's position, which later steps leave as it is.
        """
        return self._games.positions()

    def render(self) -> Any:
        """Show the games in the `render_mode`. A window shows the first one alone.

        Returns:
            For each env, what the single env would return.
        """
        self._games.require_games()
        slots = self._games.slots
        if self.render_mode == "human":  # one window, so one game
            return (self._renderer.render(slots.position(0)),) * slots.count
        return tuple(self._renderer.render(slots.position(slot)) for slot in range(slots.count))

    def close_extras(self, **kwargs: Any) -> None:
        # Gymnasium 1.1 also closes an env whose arguments were refused.
        if hasattr(self, "_renderer"):
            self._renderer.close()

    def _chosen(self, options: object) -> Array:
        given = options if isinstance(options, Mapping) else {}
        for name in ("position", "rolls"):
            if given.get(name) is not None:
                raise JungleError(f'the option {name!r} needs vectorization_mode="sync"')
        if (mask := given.get("reset_mask")) is None:
            return np.ones(self.num_envs, bool)
        if not isinstance(mask, np.ndarray) or (mask.shape, mask.dtype) != ((self.num_envs,), bool):
            raise JungleError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        if not mask.all():
            self._games.require_games()
        return mask

    def _restart(self, chosen: Array) -> None:
        self._games.restart(chosen.nonzero()[0])
        self._ended = self._ended & ~chosen
        if self._step_limit:
            self._steps[chosen] = 0

    def _views(self, indices: Array) -> tuple[Array, Array]:
        observations, masks = self._games.observe(indices)
        return observations.astype(self.single_observation_space.dtype, copy=False), masks

    def _observe(self, valid: Array) -> tuple[Array, Info]:
        observations, masks = self._views(self._games.slots.all)
        if self.render_mode == "human":
            self.render()
        return observations, with_masks(valid, action_mask=masks, seat=self._seats())

    def _finals(self, ended: Array) -> Info:
        indices = np.flatnonzero(ended)
        observations = np.full(self.num_envs, None, object)
        masks = np.zeros((self.num_envs, len(self.game.action_names)), np.int8)
        for slot, observation, mask in zip(indices, *self._views(indices), strict=True):
            observations[slot], masks[slot] = observation, mask
        info = with_masks(ended, action_mask=masks, seat=self._seats() * ended)
        return with_masks(ended, final_obs=observations, final_info=info)

    def _seats(self) -> Array:
        return self._games.seats.astype(np.int64)


def with_masks(valid: Array, **values: Any) -> Info:
    """Add the `_key` masks by which Gymnasium says for which envs each info holds."""
    return values | {f"_{key}": valid.copy() for key in values}


def _checked_mode(mode: object) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        hint = suggest(mode, [known.value for known in AutoresetMode])
        raise JungleError(f"unknown autoreset_mode {mode!r}: {hint}") from None
