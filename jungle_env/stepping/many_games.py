"""Stepping many games, each in its own slot: under the batched environments and tournaments."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jungle_env.errors import IllegalActionError, JungleError, whole_number
from jungle_env.game import Game
from jungle_env.internal import blank_states, illegal_action, state_of, tables_of
from jungle_env.kernels import many_games, schema
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.episodes import MOST_EMPTY_GAMES
from jungle_env.kernels.opponents import Seats
from jungle_env.kernels.schema import NONE, UNBUILT, Array
from jungle_env.state import State
from jungle_env.stepping.layout_rows import LayoutRows, drawn_seeds
from jungle_env.stepping.settings import Settings, no_decisions
from jungle_env.stepping.streams import Streams

MAX_SLOTS = 2**24

# Observations, masks, movers, rewards, terminated and truncated.
Outputs = tuple[Array, Array, Array, Array, Array, Array]


class BatchStepper:
    """Steps a batch of games. `indices` is always an int64 array of slots, and is unchecked."""

    def __init__(self, game: Game, count: int, settings: Settings) -> None:
        self.game = game
        self.settings = settings
        self.count = whole_number("num_envs", count, 1, MAX_SLOTS)
        self.all = np.arange(self.count)
        self.states = blank_states(game, self.count)
        self.episodes = np.zeros(self.count, schema.EPISODE)
        self.movers = np.full(self.count, NONE, np.int8)
        self.agent_rng: Streams | None = None
        self._rows = LayoutRows(game, self.count) if game.family else None

    @property
    def layouts(self) -> Array:
        """The compiled layouts, among which each state has its row."""
        return self._rows.compiled if self._rows else tables_of(self.game).compiled

    @property
    def layout_seeds(self) -> list[int]:
        """The seed of the layout in each slot. It is empty without a family."""
        rows = self._rows
        return [rows.seeds[row] for row in self.states["layout"].tolist()] if rows else []

    def seed(self, seed: int) -> None:
        """Make the next game of each slot its first under this seed."""
        self.settings.seed_dice(seed)
        self.episodes["number"] = -1

    def seed_agents(self, seed: int) -> None:
        """Seed the agents' random keys, which are independent of the dice."""
        self.agent_rng = Streams.numbered(stream_key(seed, "luck"), self.count)

    def start_next(self, indices: Array) -> None:
        self._start(indices)
        self.start_unbuilt(indices)

    def start_unbuilt(self, indices: Array) -> Array:
        """Build the layouts that any of these games wait for, and start those. Returns them."""
        if self._rows is None:
            return indices[:0]
        phases = self.states["phase"]
        late = waiting = indices[phases[indices] == UNBUILT]
        for _ in range(MOST_EMPTY_GAMES):
            if not len(waiting):
                return late
            rows, dice_keys = self.states["layout"][waiting], self.episodes["dice_key"][waiting]
            self._rows.build_drawn(rows, dice_keys)
            self._start(waiting)
            waiting = waiting[phases[waiting] == UNBUILT]
        raise no_decisions(self.game)

    def start_with(self, dice_keys: Array, layout_seeds: Sequence[int] | None = None) -> None:
        """Start every slot's game with the given dice, which draw its layout unless it is given."""
        if self._rows and self.game.family:
            seeds = layout_seeds or drawn_seeds(self.game.family, dice_keys)
            self.states["layout"] = self._rows.replace_all(seeds)
        self.episodes["dice_key"] = dice_keys
        self.episodes["paid_stars"] = 0
        many_games.start_games(self.layouts, self.states)
        self.find_movers(self.all)

    def play(self, indices: Array, actions: Array) -> None:
        """Play legal actions, run to the next decisions, and bring `movers` up to date."""
        many_games.play(*self._structs(), indices, actions, self.movers)

    def step_slice(
        self, actions: Array, outputs: Outputs, final_states: Array, part: slice
    ) -> None:
        """Step a slice of the batch with auto-reset, into `outputs`. The action NONE ends a game.

        In a family, call `start_unbuilt` next, and observe again the games that it returns.
        """
        bounds = part.start, part.stop
        if not many_games.step(*self._structs(), actions, outputs, final_states, *bounds):
            raise no_decisions(self.game)

    def seats(self, line_ups: Array, agent: int) -> Seats:
        assert self.agent_rng is not None
        return Seats(*self._structs(), self.movers, *self.agent_rng.arrays, line_ups, agent)

    def find_movers(self, indices: Array) -> None:
        self.play(indices, np.full(len(indices), NONE))

    def pay(self) -> Array:
        rewards = np.empty((self.count, self.game.players), np.float32)
        many_games.pay_all(self.settings.compiled, self.states, self.episodes, rewards)
        return rewards

    def observe(self, indices: Array, observers: Array | None = None) -> tuple[Array, Array]:
        """Return the observations, by default the movers', and the movers' action masks."""
        return observe(self.game, self.layouts, self.states, indices, observers)

    def position(self, slot: int) -> State:
        """Return a copy of one game's state."""
        own = self._rows.game_of(int(self.states["layout"][slot])) if self._rows else self.game
        return state_of(own, self.states[slot : slot + 1])

    def stars(self, indices: Array) -> Array:
        return self.states["stars"][indices, : self.game.players]

    def win_shares(self) -> Array:
        """Return each seat's share of the win, going by the stars so far."""
        shares = np.empty((self.count, self.game.players))
        many_games.win_shares(self.states, shares)
        return shares

    def illegal(self, indices: Array, actions: Array) -> Iterator[int]:
        """Yield the indices of the illegal actions."""
        start = 0
        while True:
            found = many_games.first_illegal(
                self.layouts, self.states, indices[start:], actions[start:]
            )
            if found == NONE:
                return
            yield start + found
            start += found + 1

    def read_actions(self, actions: Any) -> Array:
        """Check the caller's actions, one for each slot, and return them as int64."""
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

    def forfeits(self, indices: Array, actions: Array) -> dict[int, Array]:
        """Return the final rewards of each game with an illegal action, or raise if set to."""
        rewards = {}
        for index in self.illegal(indices, actions):
            slot = int(indices[index])
            state = self.position(slot)
            error = IllegalActionError(f"env {slot}: {illegal_action(state, int(actions[index]))}")
            self.settings.report_illegal(error)
            rewards[slot] = self.settings.forfeit_rewards(state, self.episodes[slot].paid_stars)
        return rewards

    def _start(self, indices: Array) -> None:
        if not many_games.start_episodes(*self._structs(), indices):
            raise no_decisions(self.game)

    def _structs(self) -> tuple[Array, Array, Array, Array]:
        return self.layouts, self.settings.compiled, self.states, self.episodes


def observe(
    game: Game, layouts: Array, states: Array, indices: Array, observers: Array | None = None
) -> tuple[Array, Array]:
    seats = (states["player"][indices] if observers is None else observers).astype(np.int8)
    observations = np.empty((len(indices), len(game.observation_names)), np.int8)
    masks = np.empty((len(indices), len(game.action_names)), np.int8)
    many_games.observe(layouts, states, indices, seats, observations, masks)
    return observations, masks
