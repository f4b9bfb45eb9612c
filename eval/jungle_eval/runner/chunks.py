"""Playing one chunk of a plan. Its games depend on the plan and the chunk's number alone."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

import numpy as np

from jungle_agents.loading.global_seeds import seeded_globals
from jungle_agents.text.usage import metered
from jungle_env.internal import tables_of
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import COLOR_COUNT, NONE, Array
from jungle_env.stepping.many_games import BatchStepper
from jungle_env.stepping.seating import BatchObserver, Seating
from jungle_env.stepping.settings import Settings
from jungle_env.stepping.streams import Streams, words_of
from jungle_eval.kernels.colors import count_colors
from jungle_eval.runner.exploration import exploring
from jungle_eval.runner.plan import Plan
from jungle_eval.runner.prize_stars import prize_stars

# Some libraries take no larger seed.
_SEED_RANGE = 2**32

# It is shown the batch, the games in which one entrant is about to move, and its actions.
# A forfeit is shown as the action NONE.
Watcher = Callable[[BatchStepper, Array, Array], object]


@dataclass(frozen=True)
class Outcomes:
    """The final results of games: a row for each game, block by block, and a column for each seat.

    In a forfeited game, all the offender's seats have no stars and no share of the win, and every
    other seat has the most stars that the layout allows. No game that is played out ends worse.
    """

    stars: Array
    win_shares: Array
    truncated: Array
    sheets: Array
    rounds: Array
    colors: Array
    """How often each seat picked each colour when it had a choice."""
    forfeited: Array
    """The seat that forfeited each game, or NONE."""
    dice_keys: Array | None = None
    moves: list[Array] | None = None
    """If asked for, each game's real choices in order, as rows of (action, is explored)."""
    layout_seeds: Sequence[int] = ()
    """In a family, the seed of the layout that each game was played on."""
    prize_stars: Array | None = None
    """In a family, each seat's stars by colour, which its sheet alone does not tell."""
    calls: Sequence[tuple[int, list[int]]] = ()
    """The entrant and the usage counts of each call to a language model."""


class _MoveLog:
    """An observer that counts the colours chosen, and keeps the actions if it is asked to."""

    def __init__(self, slots: BatchStepper, keeps_actions: bool, watcher: Watcher | None) -> None:
        self.slots, self._watcher = slots, watcher
        self.colors = np.zeros((slots.count, slots.game.players, COLOR_COUNT), np.int32)
        self._moves: list[tuple[Array, Array]] | None = [] if keeps_actions else None

    def __call__(self, rows: Array, actions: Array, is_explored: Array | bool = False) -> None:
        count_colors(self.colors, self.slots.movers, rows, actions)
        if self._watcher:
            self._watcher(self.slots, rows, actions)
        if self._moves is not None:
            moves = np.empty((len(rows), 2), np.int16)
            moves[:, 0], moves[:, 1] = actions, is_explored
            self._moves.append((rows.astype(np.int32), moves))

    def split_by_game(self) -> list[Array] | None:
        if self._moves is None:
            return None
        none = np.zeros(0, np.int32), np.zeros((0, 2), np.int16)
        rows, moves = map(np.concatenate, zip(none, *self._moves, strict=True))
        ends = np.bincount(rows, minlength=self.slots.count).cumsum()
        return np.split(moves[rows.argsort(kind="stable")], ends[:-1])


def seat_agents(plan: Plan, chunk: int, entrants: Sequence[int], size: int = 1) -> Seating:
    """Make and seed these entrants for one chunk, with a batch for their games."""
    with _seeded(plan, f"factories {chunk}"):
        return Seating(
            BatchStepper(plan.game, size, Settings(max_rounds=plan.max_rounds)),
            [plan.entrants[entrant].source for entrant in entrants],
            [_agent_seed(plan, chunk, entrant, 0) for entrant in entrants],
            [plan.entrants[entrant].label for entrant in entrants],
            forfeits=plan.forfeits,
        )


def _seeded(plan: Plan, purpose: str) -> AbstractContextManager[None]:
    if any(entrant.is_outside for entrant in plan.entrants):
        return seeded_globals(plan.key(purpose) % _SEED_RANGE)
    return nullcontext()


def play_chunk(
    plan: Plan,
    chunk: int,
    keep_actions: bool = False,
    watcher: Watcher | None = None,
) -> Outcomes:
    # Games on several threads may share an agent, so they overlap only while they wait.
    with metered() as calls:
        outcomes = _play_chunk(plan, chunk, keep_actions, watcher)
    # Only a chunk of one game has calls.
    seated = plan.seatings[plan.first_game(chunk) % len(plan.seatings)].tolist()
    return replace(outcomes, calls=[(seated[seat], counts) for seat, counts in calls])


def _play_chunk(plan: Plan, chunk: int, keep_actions: bool, watcher: Watcher | None) -> Outcomes:
    numbers = plan.games_of(chunk)
    seated = plan.seatings_of(numbers)
    entrants = np.unique(seated[: len(plan.seatings)])  # Only those who play are made.
    line_ups = entrants.searchsorted(seated)
    seating = seat_agents(plan, chunk, entrants.tolist(), len(numbers))
    seating.line_ups[:, : plan.game.players] = line_ups
    slots, (dice_keys, agent_keys) = seating.slots, _keys(plan, numbers)
    slots.agent_rng = Streams(agent_keys)
    slots.start_with(dice_keys, plan.layout_seeds(numbers, dice_keys))

    # Games with an agent that has a memory are played one by one, so that few instances will do.
    alone = np.array([agent.has_memory for agent in seating.agents])[line_ups].any(axis=1)
    moves = _MoveLog(slots, keep_actions, watcher)
    observer: BatchObserver = moves
    if plan.explore:
        observer = exploring(moves, slots, plan.explore, words_of(plan.key("exploration"), numbers))
    with _seeded(plan, f"globals {chunk}"):
        seating.play(slots.all[~alone], observer)
        for game in slots.all[alone]:
            _seat_memories(plan, chunk, seating, game, int(agent_keys[game]))
            seating.play(slots.all[game : game + 1], observer)
    rounds = slots.states["round"].astype(np.int64)
    stars, win_shares = slots.stars(slots.all), slots.win_shares()
    for game in np.flatnonzero(seating.forfeited != NONE):
        others = line_ups[game] != line_ups[game, seating.forfeited[game]]
        stars[game], win_shares[game] = (
            others * tables_of(plan.game).layout.most_stars,
            others / others.sum(),
        )
        if watcher:
            watcher(slots, np.array([game]), np.array([NONE]))
    sheets, rows = slots.states["sheets"][:, : plan.game.players].copy(), slots.states["layout"]
    return Outcomes(
        stars=stars,
        win_shares=win_shares,
        truncated=rounds > plan.max_rounds,
        sheets=sheets,
        rounds=np.minimum(rounds, plan.max_rounds),
        colors=moves.colors,
        forfeited=seating.forfeited,
        dice_keys=dice_keys,
        moves=moves.split_by_game(),
        layout_seeds=slots.layout_seeds,
        prize_stars=prize_stars(slots.layouts, rows, sheets) if plan.game.family else None,
    )


def _keys(plan: Plan, numbers: Array) -> tuple[Array, Array]:
    """Derive each game's random keys for dice and agents, which ignore the other entrants."""
    if plan.data_set:
        # No two games are alike, because a stream never repeats a word.
        return words_of(plan.key("dice"), numbers), words_of(plan.key("luck"), numbers)
    blocks, orders = numbers // len(plan.seatings), len(plan.orders)
    agent_keys = words_of(plan.key("tournament luck"), blocks * orders + numbers % orders)
    return words_of(plan.key("tournament dice"), blocks), agent_keys


def _agent_seed(plan: Plan, chunk: int, entrant: int, instance: int) -> int:
    return plan.key(f"agent {entrant} {instance} {chunk}") % _SEED_RANGE


def _seat_memories(plan: Plan, chunk: int, seating: Seating, game: int, agent_key: int) -> None:
    """Seat the stateful agents, with a separate instance for each seat that one holds."""
    line_up = seating.line_ups[game, : plan.game.players].tolist()
    for seat, entrant in enumerate(line_up):
        if (agent := seating.agents[entrant]).has_memory:
            if number := line_up[:seat].count(entrant):
                agent = seating.instance(entrant, number, _agent_seed(plan, chunk, entrant, number))
            seed = stream_key(agent_key, f"seat {seat}") % _SEED_RANGE
            seating.seat_with_memory(game, seat, agent, seed)
