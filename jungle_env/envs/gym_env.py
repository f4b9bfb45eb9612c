"""A single-agent Gymnasium environment, in which fixed opponents hold the other seats."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import gymnasium
from numpy.typing import DTypeLike

from jungle_env.envs import spaces
from jungle_env.envs.learner_games import checked_seat
from jungle_env.envs.rendering import Renderer, render_metadata
from jungle_env.errors import JungleError
from jungle_env.game import Game, LayoutLike
from jungle_env.internal import action_number
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.episodes import MOST_EMPTY_GAMES
from jungle_env.kernels.schema import NONE, Array
from jungle_env.state import State
from jungle_env.stepping.agents import AgentLike, SeatedAgent, as_mix
from jungle_env.stepping.one_game import GameStepper
from jungle_env.stepping.settings import MAX_ROUNDS, Reward, Settings, checked_seed, no_decisions


class VersusEnv(gymnasium.Env):
    """A single-agent environment against fixed opponents: `gymnasium.make("Junglefeest-v0")`.

    Each game draws an opponent for every other seat. `gymnasium.make` changes the default of
    `on_illegal` to `"forfeit"`, because Gymnasium's checkers ignore masks.

    Args:
        opponents: An agent in any form that `jungle_agents.load` takes, or a list to draw from.
        players: The number of seats, from 2 to 4.
        layout: A shipped layout's name, a layout file's path, a `Layout` or a `LayoutFamily`.
        reward: `"win"`, `"stars"`, `"margin"`, or a mapping of those to weights.
        seat: The learner's seat. By default each game draws one.
        max_rounds: A game is truncated after this many rounds.
        on_illegal: `"raise"` refuses an illegal action. With `"forfeit"` it loses the game.
        render_mode: `"ansi"`, `"human"`, `"rgb_array"` or None.
        dtype: The type of the observations. `"int8"` is smaller, but does not suit wrappers that
            rescale them.

    Raises:
        JungleError: An argument is unknown or out of range, or the layout is refused.
    """

    metadata: ClassVar[dict[str, Any]] = render_metadata()  # type: ignore[misc]

    def __init__(
        self,
        opponents: AgentLike | Sequence[AgentLike] = "greedy",
        players: int = 2,
        layout: LayoutLike = "standard",
        reward: Reward = "win",
        seat: int | None = None,
        max_rounds: int = MAX_ROUNDS,
        on_illegal: str = "raise",
        render_mode: str | None = None,
        dtype: DTypeLike = "float32",
    ) -> None:
        self.game = Game(players, layout)
        self.observation_space = spaces.observation_box(self.game, dtype)
        self.action_space = spaces.action_space(self.game)
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self.metadata = self.metadata | render_metadata(render_mode)  # type: ignore[misc]
        settings = Settings(reward, max_rounds, on_illegal)
        self._episode = GameStepper(self.game, settings, self._renderer.new_log())
        self._fixed_seat = checked_seat(seat, self.game)
        self._sources, self._folder = as_mix(opponents), Path.cwd()
        self._make_opponents(0)
        self._seat = 0
        self._seated: dict[int, SeatedAgent] = {}
        self._unpaid = 0.0
        self.last_action = NONE

    @property
    def position(self) -> State:
        """The live state of the game. Search on its `clone()`."""
        self._require_reset()
        return self._episode.position

    @property
    def seat(self) -> int:
        """The learner's seat in this game."""
        return self._seat

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a game, and run it to the learner's first decision.

        Args:
            seed: Starts this seed's first game. With None, the next game starts.
            options: May hold a `position` to start from, as a `State` or its JSON, and `rolls`,
                the face indexes that the next dice are to show.

        Returns:
            The observation, and an info with the `action_mask` and the `seat`.

        Raises:
            AgentError: An opponent raised or played illegally.
            JungleError: The seed or an option is refused.
        """
        seed = None if seed is None else checked_seed(seed)
        super().reset(seed=seed)
        if seed is not None:
            self._make_opponents(seed)
        from_position = isinstance(options, Mapping) and options.get("position") is not None
        for _ in range(MOST_EMPTY_GAMES):
            self._episode.reset(seed, options)
            self.game = self.position.game
            self._draw_seats(self.position.turn_player if from_position else None)
            self._unpaid = 0.0
            self._let_opponents_play()
            if not self._episode.ended:
                return self._observe()
            if from_position:
                raise JungleError("position: the game ends before the learner has a choice")
            seed = None
        raise no_decisions(self._episode.game)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play the learner's action, and let the opponents play until its next decision.

        Args:
            action: The id or name of a legal action.

        Returns:
            The observation, the reward, terminated, truncated, and an info as from `reset`.

        Raises:
            IllegalActionError: An action is illegal, and `on_illegal` is `"raise"`.
            AgentError: An opponent raised or played illegally.
            JungleError: No game is under way.
        """
        self._begin_step()
        self.last_action = action_number(self._episode.position, action)
        return self._finish_step(self._episode.step(action))

    def action_masks(self) -> Array:
        """Return the action mask, under the name that `MaskablePPO` calls.

        Returns:
            A 1 for each legal action, and a 0 for every other.
        """
        self._require_reset()
        return self._episode.observe(self._seat)[1]

    def render(self) -> Any:
        """Show the game in the environment's `render_mode`.

        Returns:
            Text for `"ansi"`, an array of height × width × RGB for `"rgb_array"`, and else None.
        """
        self._require_reset()
        return self._renderer.render_episode(self._episode)

    def close(self) -> None:
        """Close the window, if one was opened."""
        self._renderer.close()

    def _make_opponents(self, seed: int) -> None:
        game, seated = self._episode.game, partial(SeatedAgent, folder=self._folder)
        self._opponents = [
            [
                seated(source, game, stream_key(seed, f"opponent {seat} {index}") % 2**32)
                for index, source in enumerate(self._sources)
            ]
            for seat in range(self.game.players)
        ]

    def _draw_seats(self, natural_seat: int | None) -> None:
        drawn = int(self.np_random.integers(self.game.players))
        self._seat = next(s for s in (self._fixed_seat, natural_seat, drawn) if s is not None)
        self._seated = {}
        for seat, choices in enumerate(self._opponents):
            if seat != self._seat:
                opponent = choices[self.np_random.integers(len(choices))]
                opponent.keep_apart_from(self._seated.values())
                self._seated[seat] = opponent
        for opponent in self._seated.values():
            opponent.reset(int(self.np_random.integers(2**32)), self.position)

    def _begin_step(self) -> None:
        self._require_reset()
        if self._episode.ended:
            raise JungleError("the game is over: call reset()")
        if self._episode.position.turn_player != self._seat:
            raise JungleError("an opponent failed in this game: call reset()")
        self._episode.clear_log()

    def _finish_step(self, rewards: list[float]) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Finish a step after the learner's move, which paid each seat these rewards."""
        self._unpaid += rewards[self._seat]
        self._let_opponents_play()
        reward, self._unpaid = self._unpaid, 0.0
        observation, info = self._observe()
        return observation, reward, self._episode.terminated, self._episode.truncated, info

    def _let_opponents_play(self) -> None:
        for rewards in self._episode.let_agents_play(self._seated):
            self._unpaid += rewards[self._seat]

    def _observe(self) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return self._view()

    def _view(self) -> tuple[Any, dict[str, Any]]:
        observation, mask = self._episode.observe(self._seat)
        observation = observation.astype(self.observation_space.dtype, copy=False)
        return observation, {"action_mask": mask, "seat": self._seat}

    def _require_reset(self) -> None:
        if not self._episode.started:
            raise JungleError("call reset() first")
