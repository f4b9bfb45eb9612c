"""Stepping many games, each in its own slot: under the batched environments and tournaments."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jungle_env.errors import IllegalActionError, JungleError, whole_number
from jungle_env.game import Game
from jungle_env.internal import blank_states, illegal_action, tables_of
from jungle_env.kernels import many_games, schema
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.opponents import Seats
from jungle_env.kernels.schema import NONE, Array
from jungle_env.state import State
from jungle_env.stepping.settings import Settings, no_decisions
from jungle_env.stepping.streams import Streams

MAX_SLOTS = 2**24

# Observations, masks, movers, rewards, terminated and truncated.
Outputs = tuple[Array, Array, Array, Array, Array, Array]


class BatchStepper:
    """Methods take `games`, an int64 array of slot numbers, and trust it."""

    def __init__(self, game: Game, count: int, settings: Settings) -> None:
        self.game = game
        self.settings = settings
        self.count = whole_number("num_envs", count, 1, MAX_SLOTS)
        self.all = np.arange(self.count)
        self.states = blank_states(game, self.count)
        self.episodes = np.zeros(self.count, schema.EPISODE)
        self.movers = np.full(self.count, NONE, np.int8)
        self.luck: Streams | None = None

    @property
    def layouts(self) -> Array:
        return tables_of(self.game).compiled

    def seed(self, seed: int) -> None:
        """Make the next game of each slot its first under this seed."""
        self.settings.seed_dice(seed)
        self.episodes["number"] = -1

    def seed_luck(self, seed: int) -> None:
        self.luck = Streams.numbered(stream_key(seed, "luck"), self.count)

    def draw_luck(self, games: Array) -> Array:
        """A random word for each game's agent, from a key apart from the dice's."""
        assert self.luck is not None
        return self.luck.draw(games)

    def start_next(self, games: Array) -> None:
        if not many_games.start_episodes(*self._structs(), games):
            raise no_decisions(self.position(games[0]))

    def start_with(self, dice_keys: Array) -> None:
        """Start every slot's game with the given dice."""
        self.episodes["dice_key"] = dice_keys
        self.episodes["paid_stars"] = 0
        many_games.start_games(self.layouts, self.states)
        self.find_movers(self.all)

    def play(self, games: Array, actions: Array) -> None:
        """Play legal actions, run to the next decisions, and bring `movers` up to date."""
        many_games.play(*self._structs(), games, actions, self.movers)

    def step_slice(
        self, actions: Array, outputs: Outputs, final_states: Array, part: slice
    ) -> None:
        """Play, pay, replace the games that end, and observe. The action NONE ends a game."""
        bounds = part.start, part.stop
        if not many_games.step(*self._structs(), actions, outputs, final_states, *bounds):
            raise no_decisions(self.position(part.start))

    def seats(self, line_ups: Array, agent: int) -> Seats:
        assert self.luck is not None
        return Seats(*self._structs(), self.movers, *self.luck.arrays, line_ups, agent)

    def find_movers(self, games: Array) -> None:
        self.play(games, np.full(len(games), NONE))

    def pay(self) -> Array:
        rewards = np.empty((self.count, self.game.players), np.float32)
        many_games.pay_all(self.settings.compiled, self.states, self.episodes, rewards)
        return rewards

    def observe(self, games: Array, observers: Array | None = None) -> tuple[Array, Array]:
        """Observations, by default the movers', and the movers' masks."""
        return observe(self.game, self.states, games, observers)

    def position(self, game: int) -> State:
        """A copy of one game's state."""
        return State(self.game, self.states[game : game + 1]).clone()

    def stars(self, games: Array) -> Array:
        return self.states["stars"][games, : self.game.players]

    def win_shares(self) -> Array:
        """Each seat's share of the win, going by the stars so far."""
        shares = np.empty((self.count, self.game.players))
        many_games.win_shares(self.states, shares)
        return shares

    def illegal(self, games: Array, actions: Array) -> Iterator[int]:
        """The indexes of the illegal actions."""
        start = 0
        while True:
            found = many_games.first_illegal(
                self.layouts, self.states, games[start:], actions[start:]
            )
            if found == NONE:
                return
            yield start + found
            start += found + 1

    def read_actions(self, actions: Any) -> Array:
        """The caller's actions, one for each slot, as int64."""
        try:
            given = np.asarray(actions)
        except (TypeError, ValueError) as error:
            raise JungleError(f"actions must be an array of whole numbers: {error}") from None
        if given.shape != (self.count,) or given.dtype.kind not in "iu":
            raise JungleError(
                f"actions must be whole numbers of shape ({self.count},), "
                f"not {given.dtype} of shape {given.shape}"
            )
        return np.require(given, np.int64, ["C", "A", "W"])

    def forfeits(self, games: Array, actions: Array) -> dict[int, Array]:
        """The last rewards of each game with an illegal action, unless that must raise."""
        rewards = {}
        for index in self.illegal(games, actions):
            game = int(games[index])
            state = self.position(game)
            error = IllegalActionError(f"env {game}: {illegal_action(state, int(actions[index]))}")
            rewards[game] = self.settings.forfeit(state, self.episodes[game].paid_stars, error)
        return rewards

    def _structs(self) -> tuple[Array, Array, Array, Array]:
        return self.layouts, self.settings.compiled, self.states, self.episodes


def observe(
    game: Game, states: Array, games: Array, observers: Array | None = None
) -> tuple[Array, Array]:
    seats = (states["player"][games] if observers is None else observers).astype(np.int8)
    observations = np.empty((len(games), len(game.observation_names)), np.int8)
    masks = np.empty((len(games), len(game.action_names)), np.int8)
    many_games.observe(tables_of(game).compiled, states, games, seats, observations, masks)
    return observations, masks
