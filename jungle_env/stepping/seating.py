"""Which agent holds which seat in the games of a batch, for environments and tournaments."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jungle_env.errors import whole_number
from jungle_env.kernels.schema import NONE, Array
from jungle_env.runtime.threads import MAX_THREADS, in_slices
from jungle_env.stepping.agents import AgentLike, SeatedAgent
from jungle_env.stepping.many_games import BatchStepper

# It is called with the indices of games and the actions that are about to be played in them.
# It may replace those with other legal actions.
BatchObserver = Callable[[Array, Array], object]


class Seating:
    """Plays the agents' moves in a batch. A stateful agent has an instance for each of its seats.

    `line_ups[game, seat]` is an index into `agents`, or NONE where the caller moves. With
    `forfeits`, an agent's illegal move ends its game there, and `forfeited[game]` is then its seat.
    """

    def __init__(
        self,
        slots: BatchStepper,
        sources: Sequence[AgentLike],
        seeds: Sequence[int],
        names: Sequence[str] | None = None,
        threads: int = 1,
        forfeits: bool = False,
    ) -> None:
        self._forfeits, self.forfeited = forfeits, np.full(slots.count, NONE, np.int8)
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.slots, self._sources = slots, sources
        self._names = names or [str(source) for source in sources]
        self._folder = Path.cwd()  # A bot may change it.
        self._memories: set[SeatedAgent] = set()
        self.agents = [self._make(index, seed) for index, seed in enumerate(seeds)]
        # The last column stays NONE, so that a finished game's mover, -1, finds no agent.
        self.line_ups = np.full((slots.count, slots.game.players + 1), NONE, np.int16)
        self._instances: dict[tuple[int, Hashable], SeatedAgent] = {}
        self._with_memory: dict[tuple[int, int], SeatedAgent] = {}

    def reseed(self, seeds: Sequence[int]) -> None:
        """Make the agents anew, but for compiled ones, whose random numbers come from the games."""
        for index, seed in enumerate(seeds):
            if not self.agents[index].is_compiled:
                source, name = self._sources[index], self._names[index]
                self.agents[index] = SeatedAgent(source, self.slots.game, seed, name, self._folder)

    def instance(self, index: int, key: Hashable, seed: int) -> SeatedAgent:
        """Return another instance of a stateful agent, which is made when `key` is first used."""
        if (index, key) not in self._instances:
            self._instances[index, key] = self._make(index, seed)
        return self._instances[index, key]

    def seat_with_memory(self, slot: int, seat: int, agent: SeatedAgent, seed: int) -> None:
        """Give the instance this seat, and tell it that a game begins."""
        self._with_memory[slot, seat] = agent
        agent.reset(seed, self.slots.position(slot))

    def begin(self, indices: Array, seed_of: Callable[[int], int]) -> None:
        """Tell the stateful agents that these games begin, each with `seed_of(slot)`."""
        for index, agent in enumerate(self.agents):
            if agent.has_memory:
                for row, seat in np.argwhere(self.line_ups[indices] == index):
                    instance = self.instance(index, (indices[row], seat), seed=0)
                    self.seat_with_memory(indices[row], seat, instance, seed_of(indices[row]))

    def play(self, indices: Array, observer: BatchObserver | None = None) -> None:
        """Let the agents move in these games, until each has ended or waits for the caller."""
        # A user's agent may draw from a generator of its own, so the order of its calls matters.
        if observer is None and all(agent.plays_on for agent in self.agents):
            self._play_in_compiled_code(indices)
            return
        movers, playing = self.slots.movers, True
        rows = indices * self.line_ups.shape[1]
        while playing:
            to_move, playing = self.line_ups.take(rows + movers.take(indices)), False
            for index, agent in enumerate(self.agents):
                if not len(theirs := indices.take((to_move == index).nonzero()[0])):
                    continue
                playing = True
                if agent.has_memory:
                    for alone in theirs[:, None]:
                        self._move(self._with_memory[alone[0], movers[alone[0]]], alone, observer)
                else:
                    self._move(agent, theirs, observer)

    def _play_in_compiled_code(self, indices: Array) -> None:
        agents: list[Any] = [seated.agent for seated in self.agents]
        seats = [self.slots.seats(self.line_ups, index) for index in range(len(agents))]

        def play_part(part: slice) -> None:
            waiting = indices[part]
            while len(waiting):
                for agent, its_seats in zip(agents, seats, strict=True):
                    agent.play_on(its_seats, waiting)
                if len(agents) == 1:
                    return
                waiting = waiting[self.line_ups[waiting, self.slots.movers[waiting]] != NONE]

        if agents:
            enough = min(agent.games_worth_a_thread for agent in agents)
            in_slices(play_part, len(indices), self._threads, enough)

    def _move(self, agent: SeatedAgent, indices: Array, observer: BatchObserver | None) -> None:
        actions = agent.act_in(self.slots, indices, self._forfeits)
        if self._forfeits and (is_illegal := actions == NONE).any():
            lost, movers = indices[is_illegal], self.slots.movers
            self.forfeited[lost], movers[lost] = movers[lost], NONE
            indices, actions = indices[~is_illegal], actions[~is_illegal]
            if not len(indices):
                return
        if observer:
            observer(indices, actions)
        self.slots.play(indices, actions)

    def _make(self, index: int, seed: int) -> SeatedAgent:
        source, name = self._sources[index], self._names[index]
        made = SeatedAgent(source, self.slots.game, seed, name, self._folder)
        if made.has_memory:
            made.keep_apart_from(self._memories)
            self._memories.add(made)
        return made
