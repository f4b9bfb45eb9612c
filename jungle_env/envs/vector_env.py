"""One seat against agents in many games at once, as a Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from jungle_env.envs import spaces
from jungle_env.envs.learner_games import LearnerGames
from jungle_env.envs.rendering import Renderer, render_metadata
from jungle_env.errors import JungleError, suggest
from jungle_env.game import Game, LayoutLike
from jungle_env.kernels.schema import Array
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.settings import MAX_ROUNDS, Reward, Settings, checked_seed

Info = dict[str, Any]


class VersusVectorEnv(VectorEnv):
    """What `gymnasium.make_vec` makes. It takes the single env's arguments."""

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
    ) -> None:
        self.game = Game(players, layout)
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.metadata = render_metadata(render_mode) | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        settings = Settings(reward, max_rounds, on_illegal)
        self._versus = LearnerGames(self.game, num_envs, opponents, seat, settings)
        self.num_envs = self._versus.slots.count
        self.single_observation_space = spaces.observation_box(self.game)
        self.single_action_space = spaces.action_space(self.game)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.zeros(self.num_envs, bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, Info]:
        """Start every env's next game, or only those in `options["reset_mask"]`."""
        seed = None if seed is None else checked_seed(seed)
        chosen = self._chosen(options)
        super().reset(seed=seed)
        if seed is not None or not self._versus.seeded:
            self._versus.seed(checked_seed(seed))
        self._restart(chosen)
        return self._observe(chosen)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Info]:
        waiting = self._ended.copy()
        if self.autoreset_mode == AutoresetMode.DISABLED and waiting.any():
            raise JungleError(
                f"env {waiting.argmax()}: the game is over: "
                'call reset(options={"reset_mask": terminated | truncated})'
            )
        rewards, terminated, truncated = self._versus.step(actions)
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
        """A row is all zeros while its finished game waits for a reset."""
        self._versus.require_games()
        return self._versus.observe(self._versus.slots.all)[1]

    def render(self) -> Any:
        self._versus.require_games()
        slots = self._versus.slots
        if self.render_mode == "human":  # one window, so one game
            return (self._renderer.render(slots.position(0)),) * slots.count
        return tuple(self._renderer.render(slots.position(game)) for game in range(slots.count))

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
            self._versus.require_games()
        return mask

    def _restart(self, chosen: Array) -> None:
        self._versus.restart(np.flatnonzero(chosen))
        self._ended = self._ended & ~chosen

    def _observe(self, told: Array) -> tuple[Array, Info]:
        observations, masks = self._versus.observe(self._versus.slots.all)
        if self.render_mode == "human":
            self.render()
        return observations, _with_masks(told, action_mask=masks, seat=self._seats())

    def _finals(self, ended: Array) -> Info:
        games = np.flatnonzero(ended)
        observations = np.full(self.num_envs, None, object)
        for game, observation in zip(games, self._versus.observe(games)[0], strict=True):
            observations[game] = observation
        no_actions = np.zeros((self.num_envs, len(self.game.action_names)), np.int8)
        info = _with_masks(ended, action_mask=no_actions, seat=self._seats() * ended)
        return _with_masks(ended, final_obs=observations, final_info=info)

    def _seats(self) -> Array:
        return self._versus.seats.astype(np.int64)


def _with_masks(told: Array, **values: Any) -> Info:
    """Gymnasium pairs each key with `_key`, which says for which envs it holds."""
    return values | {f"_{key}": told.copy() for key in values}


def _checked_mode(mode: object) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        hint = suggest(mode, [known.value for known in AutoresetMode])
        raise JungleError(f"unknown autoreset_mode {mode!r}: {hint}") from None
