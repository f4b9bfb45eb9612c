"""One game at a time with its own dice: the heart of the AEC and Gymnasium environments."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from jungle_env.errors import JungleError, listed, whole_number
from jungle_env.game import Game
from jungle_env.internal import (
    action_number,
    blank_states,
    illegal_action,
    is_legal,
    struct_of,
    tables_of,
)
from jungle_env.kernels import one_game, schema
from jungle_env.kernels.schema import NONE, Array
from jungle_env.layout import FACES
from jungle_env.state import State
from jungle_env.stepping.settings import Settings, checked_seed, no_decisions
from jungle_env.text import Scene, narrate

MAX_FORCED_ROLLS = 100_000
_NO_REWARDS = np.zeros(0)


class GameStepper:
    """If `narrated`, it takes one step at a time, which is slower, and tells each in `events`."""

    def __init__(self, game: Game, settings: Settings, narrated: bool = False) -> None:
        self.game = game
        self.settings = settings
        self.position = State(game, blank_states(game, 1))
        self.started = self.terminated = self.truncated = self.forfeited = False
        self.events: list[str] = []
        self._narrated = narrated
        self._record = np.zeros(1, schema.EPISODE)
        self._forced_faces: deque[int] = deque()

    @property
    def ended(self) -> bool:
        return self.terminated or self.truncated

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        """Start the seed's first game, or with no seed the next one. See `_read_options`."""
        start, faces = self._read_options({} if options is None else options)
        if seed is not None or not self.started:
            self.settings.seed_dice(checked_seed(seed))
            self._record["number"] = -1
        layouts, settings = tables_of(self.game).compiled, self.settings.compiled
        self._forced_faces = deque(faces)
        self.started, self.forfeited = True, False
        self.events.clear()
        if start is None and not faces:
            self.position = State(self.game, blank_states(self.game, 1))
            if not one_game.begin_episode(
                layouts, settings, struct_of(self.position), self._record
            ):
                self.started = False
                raise no_decisions(self.position)
            self.terminated = self.truncated = False
            if self._narrated:
                self.position = self.game.new_state()
                self._run_step_by_step(NONE)
            return
        self.position = start or self.game.new_state()
        one_game.draw_new_dice(settings, self._record)
        self._record["paid_stars"] = struct_of(self.position)["stars"]
        self._run(NONE, _NO_REWARDS)

    def step(self, action: Any) -> list[float]:
        """Play the mover's action and run to the next decision. Returns each seat's reward."""
        position = self.position
        number = action if type(action) is int else action_number(position, action)
        if not is_legal(position, number):
            paid_stars = self._record["paid_stars"][0]
            rewards = self.settings.forfeit(position, paid_stars, illegal_action(position, action))
            self.terminated = self.forfeited = True
            return rewards.tolist()
        rewards = np.empty(self.game._players)
        self._run(number, rewards)
        return rewards.tolist()

    def settle_up(self) -> list[float]:
        """The rewards of a game that ended before anyone had a choice."""
        rewards = np.empty(self.game.players)
        self._run(NONE, rewards)
        return rewards.tolist()

    def observe(self, player: int) -> tuple[Array, Array]:
        tables = tables_of(self.game)
        observation = np.empty(len(tables.observation_names), np.int8)
        mask = np.zeros(len(tables.action_names), np.int8)
        one_game.observe(tables.compiled, struct_of(self.position), player, observation, mask)
        if self.forfeited:
            mask[:] = 0
        return observation, mask

    def scene(self) -> State:
        """The position to render, with what led to it."""
        ending = None
        if self.forfeited:
            ending = f"Game over: player {self.position.turn_player} forfeits by an illegal action"
        elif self.truncated:
            ending = f"Game cut short after round {self.settings.max_rounds}"
        return Scene(self.position, self.events, ending)

    def _run(self, action: int, rewards: Array) -> None:
        position, layouts = self.position, tables_of(self.game).compiled
        if self._forced_faces or self._narrated:
            self._run_step_by_step(action)
            action = NONE
        self.terminated, self.truncated = one_game.play_on(
            layouts, self.settings.compiled, struct_of(position), self._record, action, rewards
        )

    def _run_step_by_step(self, action: int) -> None:
        position, faces = self.position, self._forced_faces
        if action != NONE:
            self._apply(action)
        while position.round <= self.settings.max_rounds:
            if position.is_chance:
                keyed_face = one_game.next_face(struct_of(position), self._record)
                self._apply(faces.popleft() if faces else keyed_face)
            elif len(actions := position.legal_actions()) == 1:
                self._apply(actions[0])
            else:
                return

    def _apply(self, action: int) -> None:
        if self._narrated:
            self.events += narrate(self.position, action)
        self.position.apply(action)

    def _read_options(self, options: Mapping[str, Any]) -> tuple[State | None, list[int]]:
        """`position` is a State or its JSON; `rolls` are the face indexes of the next dice."""
        if not isinstance(options, Mapping):
            raise JungleError(f"options must be a mapping, not {type(options).__name__}")
        start, rolls = options.get("position"), options.get("rolls")
        if isinstance(start, State):
            if start.game != self.game:
                raise JungleError(f"position: belongs to {start.game}, not to {self.game}")
            start = start.clone()
        elif start is not None:
            start = self.game.state_from_json(start)
        if start is not None and (start.is_terminal or start.round > self.settings.max_rounds):
            raise JungleError("position: the game is over or past max_rounds")
        faces = () if rolls is None else listed("rolls", rolls, MAX_FORCED_ROLLS)
        return start, [whole_number("each of rolls", face, 0, FACES - 1) for face in faces]
