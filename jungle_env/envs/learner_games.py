"""Many games in which the caller has one seat and agents have the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jungle_env.errors import JungleError, whole_number
from jungle_env.game import Game
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.episodes import MOST_EMPTY_GAMES
from jungle_env.kernels.schema import NONE, OVER, Array
from jungle_env.stepping.agents import AgentLike, as_mix
from jungle_env.stepping.many_games import BatchStepper
from jungle_env.stepping.seating import Seating
from jungle_env.stepping.settings import Settings, no_decisions
from jungle_env.stepping.streams import Streams


def checked_seat(seat: int | None, game: Game) -> int | None:
    return None if seat is None else whole_number("seat", seat, 0, game.players - 1)


class LearnerGames:
    """Each game draws the caller's seat, unless it is given, and an agent for every other seat."""

    def __init__(
        self,
        game: Game,
        count: int,
        opponents: AgentLike | Sequence[AgentLike],
        seat: int | None,
        settings: Settings,
    ) -> None:
        self.slots = BatchStepper(game, count, settings)
        self.seats = np.zeros(count, np.int8)
        self._fixed_seat = checked_seat(seat, game)
        sources = as_mix(opponents)
        self._seating = Seating(self.slots, sources, [0] * len(sources))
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
        slots.seed_luck(seed)
        self._draws = Streams.numbered(stream_key(seed, "seats"), slots.count)
        indexes = range(len(self._seating.agents))
        self._seating.reseed([stream_key(seed, f"opponent {index}") % 2**32 for index in indexes])

    def restart(self, games: Array) -> None:
        """Start the next game in which the caller has a decision, in each of these slots."""
        self._ready = False
        for _ in range(MOST_EMPTY_GAMES):
            if not len(games):
                self._ready = True
                return
            self.slots.start_next(games)
            self.slots.find_movers(games)
            self._draw_seats(games)
            self._seating.play(games)
            games = games[self.slots.movers[games] == NONE]
        raise no_decisions(self.slots.position(games[0]))

    def check(self, actions: Any) -> None:
        """Raise now what `step` would raise for these actions."""
        slots = self.slots
        self.require_games()
        if not slots.settings.forfeits:
            games = np.flatnonzero(slots.movers != NONE)
            slots.forfeits(games, slots.read_actions(actions)[games])

    def step(self, actions: Any) -> tuple[Array, Array, Array]:
        """Play in every unfinished game. Returns this step's rewards, terminated and truncated."""
        slots = self.slots
        self.require_games()
        running = slots.movers != NONE
        games = np.flatnonzero(running)
        actions = slots.read_actions(actions)
        forfeits = slots.forfeits(games, actions[games])
        played = np.setdiff1d(games, list(forfeits)).astype(np.int64) if forfeits else games
        # If an opponent fails, the caller's next action must not be played in its seat.
        self._ready = False
        slots.play(played, actions[played])
        self._seating.play(played)
        self._ready = True

        rewards = slots.pay()[slots.all, self.seats]
        rewards[~running] = 0
        terminated = running & (slots.states["phase"] == OVER)
        for game, last_rewards in forfeits.items():
            rewards[game], terminated[game] = last_rewards[self.seats[game]], True
            slots.movers[game] = NONE
        return rewards, terminated, running & (slots.movers == NONE) & ~terminated

    def abandon(self, games: Array) -> None:
        """Have `step` pass over these games until they are restarted."""
        self.slots.movers[games] = NONE

    def observe(self, games: Array) -> tuple[Array, Array]:
        observations, masks = self.slots.observe(games, self.seats[games])
        masks[self.slots.movers[games] == NONE] = 0
        return observations, masks

    def _draw(self, games: Array, bound: int) -> Array:
        assert self._draws is not None
        return self._draws.draw(games) % bound

    def _draw_seats(self, games: Array) -> None:
        players, seating = self.slots.game.players, self._seating
        line_ups = np.stack([self._draw(games, len(seating.agents)) for _ in range(players)], 1)
        fixed = self._fixed_seat
        self.seats[games] = self._draw(games, players) if fixed is None else fixed
        line_ups[np.arange(len(games)), self.seats[games]] = NONE
        seating.seat(games, line_ups, lambda game: int(self._draw(np.array([game]), 2**32)[0]))
