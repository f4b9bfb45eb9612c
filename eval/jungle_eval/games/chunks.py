"""Playing one chunk of a plan. Its games depend on the plan and the chunk's number alone."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np

from jungle_agents.global_seeds import seeded_globals
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import COLOR_COUNT, Array
from jungle_env.stepping.many_games import BatchStepper
from jungle_env.stepping.seating import BatchObserver, Seating
from jungle_env.stepping.settings import Settings
from jungle_env.stepping.streams import Streams, words_of
from jungle_eval.games.exploration import exploring
from jungle_eval.kernels.colors import count_colors
from jungle_eval.schedule.plan import Plan

# Some libraries take no larger seed.
_SEED_RANGE = 2**32

# It is shown all states, the games in which one entrant is about to move, and its actions.
Watcher = Callable[[Array, Array, Array], object]


@dataclass(frozen=True)
class Outcomes:
    """How games ended: a row for each game, block by block, and a column for each seat."""

    stars: Array
    win_shares: Array
    truncated: Array
    sheets: Array
    rounds: Array
    colors: Array
    """How often each seat picked each colour when it had a choice."""
    dice_keys: Array | None = None
    actions: list[Array] | None = None
    """Each game's real choices in order, if they were asked for."""


class _MoveLog:
    """An observer that counts the colours chosen, and keeps the actions if it is asked to."""

    def __init__(self, slots: BatchStepper, keeps_actions: bool, watcher: Watcher | None) -> None:
        self.slots, self._watcher = slots, watcher
        self.colors = np.zeros((slots.count, slots.game.players, COLOR_COUNT), np.int32)
        self._moves: list[tuple[Array, Array]] | None = [] if keeps_actions else None

    def __call__(self, games: Array, actions: Array) -> None:
        count_colors(self.colors, self.slots.movers, games, actions)
        if self._watcher:
            self._watcher(self.slots.states, games, actions)
        if self._moves is not None:
            self._moves.append((games.astype(np.int32), actions.astype(np.int16)))

    def actions(self) -> list[Array] | None:
        if self._moves is None:
            return None
        none = np.zeros(0, np.int32), np.zeros(0, np.int16)
        games, actions = map(np.concatenate, zip(none, *self._moves, strict=True))
        ends = np.bincount(games, minlength=self.slots.count).cumsum()
        return np.split(actions[games.argsort(kind="stable")], ends[:-1])


def seat_agents(plan: Plan, chunk: int, games: int = 1) -> Seating:
    """The agents of one chunk, freshly made and seeded, with slots for their games."""
    with _seeded(plan, f"factories {chunk}"):
        return Seating(
            BatchStepper(plan.game, games, Settings(max_rounds=plan.max_rounds)),
            [entrant.source for entrant in plan.entrants],
            [_agent_seed(plan, chunk, entrant, 0) for entrant in range(len(plan.entrants))],
            [entrant.label for entrant in plan.entrants],
        )


def _seeded(plan: Plan, purpose: str) -> AbstractContextManager[None]:
    if any(entrant.is_outside for entrant in plan.entrants):
        return seeded_globals(plan.key(purpose) % _SEED_RANGE)
    return nullcontext()


def play_chunk(
    plan: Plan, chunk: int, keep_actions: bool = False, watcher: Watcher | None = None
) -> Outcomes:
    blocks = plan.blocks_of(chunk)
    line_ups = np.tile(plan.seatings, (len(blocks), 1))
    seating = seat_agents(plan, chunk, len(line_ups))
    seating.line_ups[:, : plan.game.players] = line_ups
    slots, (dice_keys, luck_keys) = seating.slots, _keys(plan, blocks)
    slots.luck = Streams(luck_keys)
    slots.start_with(dice_keys)

    # Games with an agent that has a memory are played one by one, so that few instances will do.
    alone = np.array([agent.has_memory for agent in seating.agents])[line_ups].any(axis=1)
    moves = _MoveLog(slots, keep_actions, watcher)
    observer: BatchObserver = moves
    if plan.explore:
        observer = exploring(moves, slots, plan.explore, _own_keys(plan, blocks, "exploration"))
    with _seeded(plan, f"globals {chunk}"):
        seating.play(slots.all[~alone], observer)
        for game in slots.all[alone]:
            _seat_memories(plan, chunk, seating, game, int(luck_keys[game]))
            seating.play(slots.all[game : game + 1], observer)
    rounds = slots.states["round"].astype(np.int64)
    return Outcomes(
        stars=slots.stars(slots.all),
        win_shares=slots.win_shares(),
        truncated=rounds > plan.max_rounds,
        sheets=slots.states["sheets"][:, : plan.game.players].copy(),
        rounds=np.minimum(rounds, plan.max_rounds),
        colors=moves.colors,
        dice_keys=dice_keys,
        actions=moves.actions(),
    )


def _keys(plan: Plan, blocks: Array) -> tuple[Array, Array]:
    """Each game's keys for dice and luck. Neither depends on who else is in the tournament."""
    if plan.data_set:
        return _own_keys(plan, blocks, "dice"), _own_keys(plan, blocks, "luck")
    dice = words_of(plan.key("tournament dice"), blocks)
    orders = np.tile(np.arange(len(plan.orders)), len(plan.line_ups))
    numbers = blocks[:, None] * len(plan.orders) + orders
    luck = words_of(plan.key("tournament luck"), numbers.ravel())
    return dice.repeat(len(orders)), luck


def _own_keys(plan: Plan, blocks: Array, purpose: str) -> Array:
    """A key for each game. No two are alike, because a stream never repeats a word."""
    numbers = blocks[:, None] * len(plan.seatings) + np.arange(len(plan.seatings))
    return words_of(plan.key(purpose), numbers.ravel())


def _agent_seed(plan: Plan, chunk: int, entrant: int, instance: int) -> int:
    return plan.key(f"agent {entrant} {instance} {chunk}") % _SEED_RANGE


def _seat_memories(plan: Plan, chunk: int, seating: Seating, game: int, luck_key: int) -> None:
    """An agent with a memory never holds two seats with one instance."""
    line_up = seating.line_ups[game, : plan.game.players].tolist()
    for seat, entrant in enumerate(line_up):
        if (agent := seating.agents[entrant]).has_memory:
            if number := line_up[:seat].count(entrant):
                agent = seating.instance(entrant, number, _agent_seed(plan, chunk, entrant, number))
            seed = stream_key(luck_key, f"seat {seat}") % _SEED_RANGE
            seating.seat_with_memory(game, seat, agent, seed)
