"""Choosing the positions of a dataset of prompts.

Papers compare on the test split, so any change to its positions needs a new `SPLIT_VERSION`.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np

from jungle_agents import Agent, load, win_chances
from jungle_agents.agent import BuiltInAgent, JudgingAgent
from jungle_agents.judges.chances import costs_of
from jungle_env import Game, JungleError, Positions, State, load_layout
from jungle_env.internal import layouts_of, snapshot_of
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import NONE, Array
from jungle_env.layouts.family import difference
from jungle_env.positions import arrays_in
from jungle_env.snapshot.data import Snapshot
from jungle_env.stepping.streams import words_of

SPLIT_VERSION = 1
TEST_ROWS = 1000
# The worst move costs at least this share of a win. Exact values are made of halves and thirds,
# so none lies on this line, where rounding would decide.
LEAST_SPREAD = 0.02

# A seat draws one for each game. They do not search, so no judge's rounding steers a game.
_PLAYERS = ("random", "greedy", "heuristic", "heuristic")
_GAMES, _MOST_ROUNDS = 256, 200
_ONE_IN = 8  # of the moves is random, of the decisions is looked at, and of positions is for tests
_MOST_DRY_BATCHES = 4
# Two ways to the same end can differ by rounding.
_SAME_COST = 1e-5


def picking_judge(game: Game) -> str:
    """Name the judge that picks the positions. Unlike the default judge, it never changes."""
    standard = load_layout("standard")
    if game == Game(2, "mini"):
        return "perfect"
    if game == Game(game.players, standard):
        return "expert-v2"
    like = game.family.like if game.family else game.layout
    return "mcts" if difference(standard, like) else "expert-general"


def position_key(state: State) -> bytes:
    """Hash a position, ignoring the round, the seat numbers, the dice's order and past re-rolls."""
    step = snapshot_of(state)
    roles = dict(step.hand)
    dice = [
        (face or "", roles.get(die, ""), die in step.spent, step.fountain_roll[die] or "")
        for die, face in enumerate(step.table)
    ]
    content = [
        *_sheets_and_roller(step),
        sorted(dice),
        [step.phase, step.color, step.bonus, step.waiting_bonuses],
    ]
    return hashlib.blake2b(json.dumps(content).encode(), digest_size=16).digest()


def split_of(key: bytes) -> str:
    """Name the only split that a position with this key may be in."""
    return "train" if key[0] % _ONE_IN else "test"


class HeldOut:
    """Remembers the test split's decisions, so that none leaks into training with other dice.

    Two decisions are duplicates if they have the same sheets, roller and phase, and the same moves
    at the same costs. So the judge decides which dice still matter.
    """

    def __init__(self) -> None:
        self._costs: dict[object, list[Array]] = defaultdict(list)

    def add(self, state: State, chances: Array) -> None:
        self._costs[_decision_key(state)].append(costs_of(chances))

    def has_copy_of(self, state: State, chances: Array) -> bool:
        others, costs = self._costs.get(_decision_key(state), ()), costs_of(chances)
        return any(np.nanmax(abs(other - costs)) <= _SAME_COST for other in others)


def _decision_key(state: State) -> object:
    step = snapshot_of(state)
    return *_sheets_and_roller(step), step.phase, step.legal_actions


def _sheets_and_roller(step: Snapshot) -> tuple[object, ...]:
    """Return the layout, the sheets and who rolled, with the seats counted from the mover's."""
    seat = step.turn_player
    roller = (step.active_player - seat) % step.players
    return step.layout.fingerprint, step.sheets[seat:] + step.sheets[:seat], roller


def picked_positions(
    game: Game, judge: JudgingAgent, split: str, wanted: int, seed: int, held_out: HeldOut
) -> Iterator[tuple[list[State], Array]]:
    """Yield batches of distinct positions in which the move matters, with win probabilities.

    The test split comes first and fills `held_out`, whose duplicates training then leaves out.
    """
    players = [load(name, game) for name in _PLAYERS]
    seen: set[bytes] = set()
    found = dry_batches = 0
    for batch in count():
        states = []
        for state in _some_decisions(game, players, stream_key(seed, f"prompts {split} {batch}")):
            if split_of(key := position_key(state)) == split and key not in seen:
                seen.add(key)
                states.append(state)
        rows: list[int] = []
        if states:
            chances = win_chances(Positions(states), judge)
            spreads = np.nanmax(chances, axis=1) - np.nanmin(chances, axis=1)
            rows = np.flatnonzero(spreads >= LEAST_SPREAD).tolist()
            if split == "train":
                rows = [row for row in rows if not held_out.has_copy_of(states[row], chances[row])]
            rows = rows[: wanted - found]
            for row in rows if split == "test" else ():
                held_out.add(states[row], chances[row])
            yield [states[row] for row in rows], chances[rows]
        if (found := found + len(rows)) == wanted:
            return
        dry_batches = 0 if len(rows) > 1 else dry_batches + 1
        if dry_batches == _MOST_DRY_BATCHES:
            advice = "a lower --count or a larger layout" if split == "train" else "a larger layout"
            raise JungleError(
                f"the layout {layouts_of(game).name!r} cannot supply {wanted:,} distinct {split} "
                f"positions with a move that matters: new ones ran out at {found:,}; use {advice}"
            )


def _some_decisions(game: Game, players: list[Agent], key: int) -> Positions:
    """Play a batch of games, and return a sample of their decisions in random order."""
    draws = count()

    def words(size: int) -> Array:
        return words_of(stream_key(key % 2**64, f"draw {next(draws)}"), np.arange(size))

    def below(limit: int, size: int) -> Array:
        return words(size) % limit

    positions = Positions.new(game, _GAMES, seed=key % 2**64)
    seated = below(len(players), _GAMES * game.players).reshape(_GAMES, -1)
    sample = []
    while len(positions):
        positions = positions.advance(below(2**62, len(positions)))
        goes_on = (positions.player != NONE) & (positions.round <= _MOST_ROUNDS)
        positions, seated = positions[goes_on], seated[goes_on]
        size = len(positions)
        sample.append(positions[below(_ONE_IN, size) == 0])
        movers = np.where(below(_ONE_IN, size), seated[np.arange(size), positions.player], 0)
        actions, luck = np.empty(size, np.int64), words(size)
        for number, player in enumerate(players):
            assert isinstance(player, BuiltInAgent)
            if len(rows := np.flatnonzero(movers == number)):
                actions[rows] = player.act_on_states(*arrays_in(positions), rows, luck[rows])
        positions = positions.apply(actions)
    decisions = Positions.concatenate(sample)
    return decisions[np.argsort(words(len(decisions)), kind="stable")]
