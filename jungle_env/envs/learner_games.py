"""Many games in which the caller has one seat and agents have the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jungle_env.errors import JungleError, whole_number
from jungle_env.game import Game
from jungle_env.kernels import learner
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.episodes import MOST_EMPTY_GAMES
from jungle_env.kernels.opponents import Seats
from jungle_env.kernels.schema import NONE, Array
from jungle_env.layout import MAX_PLAYERS
from jungle_env.positions import Positions, positions_of
from jungle_env.stepping.agents import AgentLike, as_mix
from jungle_env.stepping.many_games import BatchStepper
from jungle_env.stepping.seating import Seating
from jungle_env.stepping.settings import Settings, no_decisions
from jungle_env.stepping.streams import Streams


def checked_seat(seat: int | None, game: Game) -> int | None:
    return None if seat is None else whole_number("seat", seat, 0, game.players - 1)


class LearnerGames:
    """Steps games in which the caller's seat, unless it is given, and the opponents are drawn."""

    def __init__(
        self,
        game: Game,
        count: int,
        opponents: AgentLike | Sequence[AgentLike],
        seat: int | None,
        settings: Settings,
        threads: int = 1,
    ) -> None:
        self.slots = BatchStepper(game, count, settings)
        self.seats = np.zeros(count, np.int8)
        self._fixed_seat = checked_seat(seat, game)
        sources = as_mix(opponents)
        self._seating = Seating(self.slots, sources, [0] * len(sources), threads=threads)
        self._draws: Streams | None = None
        self._ready = False

    @property
    def seeded(self) -> bool:
        return self._draws is not None

    def require_games(self) -> None:
        if not self._ready:
            reason = "an opponent failed or a step was interrupted: " if self.seeded else ""
            raise JungleError(f"{reason}call reset() first")

    def seed(self, seed: int) -> None:
        slots = self.slots
        slots.seed(seed)
        slots.seed_agents(seed)
        self._draws = Streams.numbered(stream_key(seed, "seats"), slots.count)
        indexes = range(len(self._seating.agents))
        self._seating.reseed([stream_key(seed, f"opponent {index}") % 2**32 for index in indexes])

    def restart(self, indices: Array) -> None:
        """Start the next game in which the caller has a decision, in each of these slots."""
        slots, seating, draws = self.slots, self._seating, self._draws
        assert draws is not None
        fixed = NONE if self._fixed_seat is None else self._fixed_seat
        lots = draws.arrays, len(seating.agents), fixed, self.seats
        self._ready = False
        for _ in range(MOST_EMPTY_GAMES):
            if not len(indices):
                self._ready = True
                return
            slots.start_next(indices)
            learner.deal(self._batch, indices, *lots)
            seating.begin(indices, lambda slot: int(draws.draw(np.array([slot]))[0]) % 2**32)
            seating.play(indices)
            indices = indices[slots.movers[indices] == NONE]
        raise no_decisions(slots.game)

    def check(self, actions: Any) -> None:
        """Raise now what `step` would raise for these actions."""
        slots = self.slots
        self.require_games()
        if not slots.settings.forfeits:
            indices = np.flatnonzero(slots.movers != NONE)
            slots.forfeits(indices, slots.read_actions(actions)[indices])

    def step(self, actions: Any) -> tuple[Array, Array, Array]:
        """Play in every unfinished game. Returns this step's rewards, terminated and truncated."""
        slots = self.slots
        self.require_games()
        running, actions = slots.movers != NONE, slots.read_actions(actions)
        forfeits = {}
        if not learner.try_actions(self._batch, actions):
            forfeits = slots.forfeits(slots.all[running], actions[running])
            slots.movers[list(forfeits)] = NONE
            learner.try_actions(self._batch, actions)
        # If an opponent fails, the caller's next action must not be played in its seat.
        self._ready = False
        self._seating.play(slots.all)
        self._ready = True

        rewards, by_seat = np.zeros(slots.count, np.float32), np.empty(MAX_PLAYERS, np.float32)
        terminated, truncated = np.zeros(slots.count, bool), np.zeros(slots.count, bool)
        learner.report(self._batch, self.seats, running, by_seat, (rewards, terminated, truncated))
        for slot, last_rewards in forfeits.items():
            rewards[slot] = last_rewards[self.seats[slot]]
            terminated[slot], truncated[slot] = True, False
        return rewards, terminated, truncated

    def abandon(self, indices: Array) -> None:
        """Have `step` pass over these games, or a mask of them, until they are restarted."""
        self.slots.movers[indices] = NONE

    def observe(self, indices: Array) -> tuple[Array, Array]:
        game = self.slots.game
        observations = np.empty((len(indices), len(game.observation_names)), np.int8)
        masks = np.zeros((len(indices), len(game.action_names)), np.int8)
        learner.observe(self._batch, self.seats, indices, observations, masks)
        return observations, masks

    def positions(self) -> Positions:
        self.require_games()
        return positions_of(self.slots.game, self.slots.layouts, self.slots.states)

    @property
    def _batch(self) -> Seats:
        return self.slots.seats(self._seating.line_ups, NONE)
