"""Stepping one game: under the AEC and Gymnasium environments, records and a person's match."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from jungle_env.errors import JungleError, listed, whole_number
from jungle_env.game import Game
from jungle_env.internal import (
    action_number,
    as_state_of,
    events_of,
    illegal_action,
    is_legal,
    struct_of,
    tables_of,
)
from jungle_env.kernels import one_game, schema
from jungle_env.kernels.episodes import MOST_EMPTY_GAMES
from jungle_env.kernels.schema import NONE, Array
from jungle_env.layout import FACES
from jungle_env.state import State
from jungle_env.stepping.agents import SeatedAgent
from jungle_env.stepping.layout_rows import drawn_game
from jungle_env.stepping.settings import Settings, checked_seed, no_decisions
from jungle_env.words.log import log_line

MAX_FORCED_ROLLS = 100_000
_NO_REWARDS = np.zeros(0)

# It is shown each position with the face or action that is about to be played in it.
Observer = Callable[[State, int], object]


class EventLog(list[str]):
    """An observer that keeps a line for each event."""

    def __call__(self, state: State, step: int) -> None:
        self.extend(map(log_line, events_of(state, step)))


class GameStepper:
    """Steps one game. It rolls dice and plays forced moves, up to a real choice or the end.

    With an `observer` it takes one step at a time, which is slower. It then also stops at the
    forced moves for which `must_ask` is true.
    """

    def __init__(
        self,
        game: Game,
        settings: Settings,
        observer: Observer | None = None,
        must_ask: Callable[[State], bool] | None = None,
    ) -> None:
        self.game, self.settings = game, settings
        self.observer, self._must_ask = observer, must_ask
        self.position = game.new_state()
        self.started = self.terminated = self.truncated = self.forfeited = False
        self._episodes = np.zeros(1, schema.EPISODE)
        self._forced_faces: deque[int] = deque()

    @property
    def ended(self) -> bool:
        return self.terminated or self.truncated

    @property
    def early_ending(self) -> str | None:
        """The headline of a game that was forfeited or cut short, and None for any other."""
        if self.forfeited:
            return f"Game over: player {self.position.turn_player} forfeits by an illegal action"
        return f"Game cut short after round {self.settings.max_rounds}" if self.truncated else None

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        """Start the seed's first game, or with no seed the next one. See `_read_options`."""
        start, faces = self._read_options({} if options is None else options)
        if seed is not None or not self.started:
            self.settings.seed_dice(checked_seed(seed))
            self._episodes["number"] = -1
        self._forced_faces = deque(faces)
        # A game that was asked for stands. Otherwise one with nothing to decide is passed over.
        for _ in range(MOST_EMPTY_GAMES):
            self.clear_log()
            one_game.draw_new_dice(self.settings.compiled, self._episodes)
            self._start_from(start)
            if not self.ended or start is not None or faces:
                return
        self.started = False
        raise no_decisions(self.game)

    def start_with(self, dice_key: int, position: State | None = None) -> None:
        """Start a game with the given dice, or take it up at a copy of `position`."""
        self._episodes["dice_key"] = dice_key
        self._start_from(position)

    def step(self, action: Any) -> list[float]:
        """Play the mover's action and run to the next decision. Returns each seat's reward."""
        position = self.position
        number = action if type(action) is int else action_number(position, action)
        if not is_legal(position, number):
            self.settings.report_illegal(illegal_action(position, action))
            return self.forfeit()
        return self._run(number, np.zeros(self.game.players))

    def forfeit(self) -> list[float]:
        """End the game as a loss for the mover. Returns each seat's reward."""
        self.terminated = self.forfeited = True
        paid_stars = self._episodes["paid_stars"][0]
        return self.settings.forfeit_rewards(self.position, paid_stars).tolist()

    def let_agents_play(self, agents: Mapping[int, SeatedAgent]) -> list[list[float]]:
        """Play on while a seat in `agents` is to move. Returns the rewards of each step."""
        rewards = []
        while not self.ended and (agent := agents.get(self.position.turn_player)):
            rewards.append(self.step(agent.act(self.position)))
        return rewards

    def pay(self) -> list[float]:
        """Return the rewards of a game that ended before anyone had a choice."""
        return self._run(NONE, np.zeros(self.game.players))

    def observe(self, player: int) -> tuple[Array, Array]:
        tables = tables_of(self.position)
        observation = np.empty(len(tables.observation_names), np.int8)
        mask = np.zeros(len(tables.action_names), np.int8)
        one_game.observe(tables.compiled, struct_of(self.position), player, observation, mask)
        if self.forfeited:
            mask[:] = 0
        return observation, mask

    def clear_log(self) -> None:
        if type(self.observer) is EventLog:
            self.observer.clear()

    def _structs(self) -> tuple[Array, Array, Array, Array]:
        layouts = tables_of(self.position).compiled
        return layouts, self.settings.compiled, struct_of(self.position), self._episodes

    def _start_from(self, position: State | None) -> None:
        game = drawn_game(self.game, self._episodes["dice_key"].item())
        self.position = position.clone() if position else game.new_state()
        self.started, self.terminated, self.truncated, self.forfeited = True, False, False, False
        self._episodes["paid_stars"] = struct_of(self.position)["stars"]
        self._run(NONE, _NO_REWARDS)

    def _run(self, step: int, rewards: Array) -> list[float]:
        if self._forced_faces or self.observer is not None:
            if not self._run_step_by_step(step):
                return rewards.tolist()
            step = NONE
        layouts, states = tables_of(self.position).compiled, struct_of(self.position)
        self.terminated, self.truncated = one_game.step_game(
            layouts, self.settings.compiled, states, self._episodes, step, rewards
        )
        return rewards.tolist()

    def _run_step_by_step(self, step: int) -> bool:
        """Run to the next decision. Return False on stopping early, because of `must_ask`."""
        structs, position, faces = self._structs(), self.position, self._forced_faces
        if step != NONE:
            self._apply(step)
        while (step := one_game.automatic_step(*structs)) != NONE:
            if self._must_ask and not position.is_chance and self._must_ask(position):
                return False
            self._apply(faces.popleft() if faces and position.is_chance else step)
        return True

    def _apply(self, step: int) -> None:
        if self.observer is not None:
            self.observer(self.position, step)
        self.position.apply(step)

    def _read_options(self, options: Mapping[str, Any]) -> tuple[State | None, list[int]]:
        """Check the reset options: `position`, a State or its JSON, and `rolls`, the next faces."""
        if not isinstance(options, Mapping):
            raise JungleError(f"options must be a mapping, not {type(options).__name__}")
        start, rolls = options.get("position"), options.get("rolls")
        if isinstance(start, State):
            theirs, start = start.game, as_state_of(self.game, start)
            if start is None:
                raise JungleError(f"position: belongs to {theirs}, not to {self.game}")
        elif start is not None:
            start = self.game.state_from_json(start)
        if start is not None and (start.is_terminal or start.round > self.settings.max_rounds):
            raise JungleError("position: the game is over or past max_rounds")
        faces = () if rolls is None else listed("rolls", rolls, MAX_FORCED_ROLLS)
        return start, [whole_number("each of rolls", face, 0, FACES - 1) for face in faces]
