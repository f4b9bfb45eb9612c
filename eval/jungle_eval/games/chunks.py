"""Playing one chunk of a plan. Its games depend on the plan and the chunk's number alone."""

import copy
from dataclasses import dataclass

import numpy as np

from jungle_env import JungleError
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import COLOR_COUNT, NONE, Array
from jungle_env.stepping.agents import SeatedAgent
from jungle_env.stepping.many_games import BatchStepper, Streams, words_of
from jungle_env.stepping.settings import Settings
from jungle_eval.games.global_seeds import seeded_globals
from jungle_eval.kernels.colors import count_colors
from jungle_eval.schedule.plan import Plan

# Some libraries take no larger seed.
_SEED_RANGE = 2**32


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


class _Moves:
    """Plays agents' moves in the slots, and keeps note of them."""

    def __init__(self, slots: BatchStepper, keeps_actions: bool) -> None:
        self.slots = slots
        self.colors = np.zeros((slots.count, slots.game.players, COLOR_COUNT), np.int32)
        self._moves: list[tuple[Array, Array]] | None = [] if keeps_actions else None

    def move(self, agent: SeatedAgent, games: Array) -> None:
        actions = agent.act_in(self.slots, games)
        count_colors(self.colors, self.slots.movers, games, actions)
        if self._moves is not None:
            self._moves.append((games.astype(np.int32), actions.astype(np.int16)))
        self.slots.play(games, actions)

    def actions(self) -> list[Array] | None:
        if self._moves is None:
            return None
        none = np.zeros(0, np.int32), np.zeros(0, np.int16)
        games, actions = map(np.concatenate, zip(none, *self._moves, strict=True))
        ends = np.bincount(games, minlength=self.slots.count).cumsum()
        return np.split(actions[games.argsort(kind="stable")], ends[:-1])


class Cast:
    """The agents of one chunk, freshly made and seeded."""

    def __init__(self, plan: Plan, chunk: int) -> None:
        self._plan, self._chunk = plan, chunk
        self._made: dict[tuple[int, int], SeatedAgent] = {}
        self.agents = [self._instance(entrant, 0) for entrant in range(len(plan.entrants))]

    def seated(self, seating: list[int]) -> list[SeatedAgent]:
        """An agent for each seat. One with memory never holds two."""
        return [
            self._instance(entrant, seating[:seat].count(entrant))
            if self.agents[entrant].has_memory
            else self.agents[entrant]
            for seat, entrant in enumerate(seating)
        ]

    def _instance(self, entrant: int, number: int) -> SeatedAgent:
        if (entrant, number) not in self._made:
            plan, entry = self._plan, self._plan.entrants[entrant]
            seed = plan.key(f"agent {entrant} {number} {self._chunk}") % _SEED_RANGE
            made = SeatedAgent(entry.source, plan.game, seed, entry.label)
            if made.has_memory and any(made.agent is other.agent for other in self._made.values()):
                try:
                    made.agent = copy.deepcopy(made.agent)
                except Exception as error:
                    raise JungleError(
                        f"agent {entry.label!r} needs a copy for each of its seats, but cannot be "
                        f"copied ({error}); give a factory(game, seed) in its place"
                    ) from error
            self._made[entrant, number] = made
        return self._made[entrant, number]


def play_chunk(
    plan: Plan, chunk: int, cast: Cast | None = None, keep_actions: bool = False
) -> Outcomes:
    """`cast` is the chunk's own, if that has been made already."""
    cast, blocks = cast or Cast(plan, chunk), plan.blocks_of(chunk)
    seatings = np.tile(plan.seatings, (len(blocks), 1))
    dice_keys, luck_keys = _keys(plan, blocks)
    slots = BatchStepper(plan.game, len(seatings), Settings(max_rounds=plan.max_rounds))
    slots.luck = Streams(luck_keys)
    slots.start_with(dice_keys)

    alone = np.array([agent.has_memory for agent in cast.agents])[seatings].any(axis=1)
    moves = _Moves(slots, keep_actions)
    with seeded_globals(plan.key(f"globals {chunk}") % _SEED_RANGE, cast.agents):
        _play_in_lockstep(moves, slots.all[~alone], seatings, cast.agents)
        for game in slots.all[alone]:
            _play_alone(moves, game, cast.seated(seatings[game].tolist()), int(luck_keys[game]))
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
    dice = words_of(plan.key("tournament dice"), blocks)
    orders = np.tile(np.arange(len(plan.orders)), len(plan.line_ups))
    numbers = blocks[:, None] * len(plan.orders) + orders
    luck = words_of(plan.key("tournament luck"), numbers.ravel())
    return dice.repeat(len(orders)), luck


def _play_in_lockstep(
    moves: _Moves, games: Array, seatings: Array, agents: list[SeatedAgent]
) -> None:
    slots = moves.slots
    # A finished game has NONE for its mover, which finds the first column, where nobody sits.
    owners = np.full((slots.count, seatings.shape[1] + 1), NONE, np.int8)
    owners[games, 1:] = seatings[games]
    after_none = slots.all * owners.shape[1] - NONE
    playing = True
    while playing:
        to_move, playing = owners.take(after_none + slots.movers), False
        for entrant, agent in enumerate(agents):
            if len(turns := (to_move == entrant).nonzero()[0]):
                moves.move(agent, turns)
                playing = True


def _play_alone(moves: _Moves, game: int, seated: list[SeatedAgent], luck_key: int) -> None:
    slots = moves.slots
    for seat, agent in enumerate(seated):
        if agent.has_memory:
            agent.reset(stream_key(luck_key, f"seat {seat}") % _SEED_RANGE, slots.position(game))
    games = slots.all[game : game + 1]
    while (seat := slots.movers[game]) != NONE:
        moves.move(seated[seat], games)
