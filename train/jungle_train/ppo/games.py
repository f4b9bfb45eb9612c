"""The games that PPO learns from, in which the learner can hold any number of seats."""

from collections.abc import Sequence

import numpy as np

from jungle_env import Game, Positions
from jungle_env.kernels.episodes import MOST_EMPTY_GAMES
from jungle_env.kernels.schema import NONE, Array
from jungle_env.positions import positions_of
from jungle_env.runtime.interrupts import stop_if_cancelled
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.many_games import BatchStepper
from jungle_env.stepping.seating import Seating
from jungle_env.stepping.settings import MAX_ROUNDS, Reward, Settings, no_decisions


class TrainingGames:
    """A vectorized environment in which the learner always holds one seat.

    Every other seat is drawn from `opponents`, where None stands for the learner too.
    """

    def __init__(
        self, game: Game, count: int, opponents: Sequence[AgentLike | None], reward: Reward
    ) -> None:
        # A long game is cut at the learner's next decision, as the critic knows no other position.
        self.slots = BatchStepper(game, count, Settings(reward, max_rounds=2 * MAX_ROUNDS))
        sources = [source for source in opponents if source is not None]
        self.seating = Seating(self.slots, sources, [0] * len(sources))
        self._mix = np.array([*range(len(sources)), *[NONE] * (len(opponents) - len(sources))])
        self._own_seats, self._returns = np.zeros(count, np.int64), np.zeros(count)
        self.finished_returns: list[float] = []
        """Returns of finished games, for the seat that the learner always holds."""
        self.positions: list[Positions] | None = None
        """If this is a list, each step adds the positions in which it is played."""

    def start(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.slots.seed(seed)
        self.slots.seed_agents(seed)
        self.seating.reseed(self.rng.integers(2**32, size=len(self.seating.agents)).tolist())
        self.restart(self.slots.all)

    def step(self, actions: Array) -> tuple[Array, Array, Array]:
        """Play the actions, and return every seat's rewards, the done flags and the truncations.

        A game that has ended stays as it is until `restart`.
        """
        stop_if_cancelled()
        slots = self.slots
        if self.positions is not None:
            self.positions.append(positions_of(slots.game, slots.layouts, slots.states))
        slots.play(slots.all, actions)
        self.seating.play(slots.all)
        rewards, is_over = slots.pay(), slots.movers == NONE
        truncated = ~is_over & (slots.states["round"] > MAX_ROUNDS)
        ended = is_over | truncated
        self._returns += rewards[slots.all, self._own_seats]
        self.finished_returns += self._returns[ended].tolist()
        return rewards, ended, truncated

    def restart(self, envs: Array) -> None:
        slots, rng, players = self.slots, self.rng, self.slots.game.players
        self._returns[envs] = 0
        for _ in range(MOST_EMPTY_GAMES):
            slots.start_next(envs)
            slots.find_movers(envs)
            self._own_seats[envs] = rng.integers(players, size=len(envs))
            line_ups = rng.choice(self._mix, (len(envs), players))
            line_ups[np.arange(len(envs)), self._own_seats[envs]] = NONE
            self.seating.line_ups[envs, :players] = line_ups
            self.seating.begin(envs, lambda _: int(rng.integers(2**32)))
            self.seating.play(envs)
            if not len(envs := envs[slots.movers[envs] == NONE]):
                return
        raise no_decisions(slots.game)
