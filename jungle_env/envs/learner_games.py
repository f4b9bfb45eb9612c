"""Many games in which the caller has one seat and agents have the others."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from jungle_env.errors import JungleError, whole_number
from jungle_env.game import Game
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.episodes import MOST_EMPTY_GAMES
from jungle_env.kernels.schema import NONE, OVER, Array
from jungle_env.stepping.agents import AgentLike, SeatedAgent, as_mix
from jungle_env.stepping.many_games import BatchStepper, Streams
from jungle_env.stepping.settings import Settings, no_decisions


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
        self._sources = as_mix(opponents)
        self._opponents = [SeatedAgent(source, game, 0) for source in self._sources]
        self._draws: Streams | None = None
        # The last column stays NONE, so that a finished game's mover, -1, finds no agent.
        self._lineup = np.full((count, game.players + 1), NONE)
        self._own_copies: dict[tuple[int, int, int], SeatedAgent] = {}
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
        for index, source in enumerate(self._sources):
            if not hasattr(self._opponents[index].agent, "act_on_states"):
                agent_seed = stream_key(seed, f"opponent {index}") % 2**32
                self._opponents[index] = SeatedAgent(source, slots.game, agent_seed)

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
            self._let_opponents_play(games)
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
        self._let_opponents_play(played)
        self._ready = True

        rewards = slots.pay()[slots.all, self.seats]
        rewards[~running] = 0
        terminated = running & (slots.states["phase"] == OVER)
        for game, last_rewards in forfeits.items():
            rewards[game], terminated[game] = last_rewards[self.seats[game]], True
            slots.movers[game] = NONE
        return rewards, terminated, running & (slots.movers == NONE) & ~terminated

    def observe(self, games: Array) -> tuple[Array, Array]:
        observations, masks = self.slots.observe(games, self.seats[games])
        masks[self.slots.movers[games] == NONE] = 0
        return observations, masks

    def _draw(self, games: Array, bound: int) -> Array:
        assert self._draws is not None
        return self._draws.draw(games) % bound

    def _draw_seats(self, games: Array) -> None:
        players = self.slots.game.players
        for seat in range(players):
            self._lineup[games, seat] = self._draw(games, len(self._opponents))
        fixed = self._fixed_seat
        self.seats[games] = self._draw(games, players) if fixed is None else fixed
        self._lineup[games, self.seats[games]] = NONE
        for index, opponent in enumerate(self._opponents):
            if opponent.has_memory:
                for row, seat in np.argwhere(self._lineup[games] == index):
                    game = games[row]
                    seed = int(self._draw(games[row : row + 1], 2**32)[0])
                    self._own_copy(index, game, seat).reset(seed, self.slots.position(game))

    def _own_copy(self, index: int, game: int, seat: int) -> SeatedAgent:
        """An agent with a memory cannot share it between games."""
        if (key := (index, game, seat)) not in self._own_copies:
            source, name = self._sources[index], self._opponents[index].name
            try:
                # A factory makes a new agent itself, and may hold what cannot be copied.
                source = deepcopy(source) if source is self._opponents[index].agent else source
            except Exception as error:
                raise JungleError(
                    f"agent {name!r} has reset(), so each game needs its own copy, but copying "
                    f"failed ({error}); give a factory(game, seed) instead"
                ) from error
            self._own_copies[key] = SeatedAgent(source, self.slots.game, 0, name)
        return self._own_copies[key]

    def _let_opponents_play(self, games: Array) -> None:
        slots = self.slots
        while True:
            to_move = self._lineup[games, slots.movers[games]]
            waiting = to_move != NONE
            games, to_move = games[waiting], to_move[waiting]
            if not len(games):
                return
            for index, opponent in enumerate(self._opponents):
                theirs = games[to_move == index] if len(self._opponents) > 1 else games
                if opponent.has_memory:
                    for alone in theirs[:, None]:
                        copy = self._own_copy(index, alone[0], slots.movers[alone[0]])
                        slots.play(alone, copy.act_in(slots, alone))
                elif len(theirs):
                    slots.play(theirs, opponent.act_in(slots, theirs))
