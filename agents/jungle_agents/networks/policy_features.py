"""The inputs of a `feature-policy` network: counts from the observation, each one-hot.

Stored weights depend on every line here, so other features need another kind of weights file.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

import numpy as np

from jungle_agents.kernels.policy_features import COUNT, TERM, write_features
from jungle_agents.networks.prize_features import PrizeFeatures
from jungle_env import Game, Layout
from jungle_env.internal import tables_of
from jungle_env.kernels.schema import Array
from jungle_env.layout import BONUSES, COLORS, DICE, MAX_PLAYERS, symbol_color

_CELLS_IN_A_PATTERN = 4
_LONGEST_LEAD = 7
_DECISIONS = ("reroll", "color", "joker", "cross", "fountain", "bonus")
_NEVER = "phase:over"


@dataclass(frozen=True)
class _Count:
    """A weighted sum of entries, which is off at zero and is capped at `highest`."""

    weights: dict[str, int]
    highest: int
    offset: int = 0
    unless: dict[str, str] = field(default_factory=dict)
    """An entry is left out while the one named here is set."""


class PolicyFeatures:
    """Computes the features. Later seats come last, so a network for fewer can drop them."""

    def __init__(self, game: Game) -> None:
        entry = {name: index for index, name in enumerate(game.observation_names)}
        counts: list[tuple[int, ...]] = []
        terms: list[tuple[int, int, int]] = []
        self._ends: list[tuple[int, int]] = []
        size, layout, prizes = 0, tables_of(game).layout, PrizeFeatures(game)
        for seat in range(MAX_PLAYERS):
            shared = () if seat else _counts_of_turn(game)
            for count in (*shared, *_counts_of_seat(layout, seat)):
                first_term, needs = len(terms), entry[f"seated:{seat}"]
                for name, weight in count.weights.items():
                    terms.append((entry[name], entry[count.unless.get(name, _NEVER)], weight))
                counts.append((needs, count.offset, count.highest, size, first_term, len(terms)))
                size += count.highest
            size = prizes.number(seat, size)
            self._ends.append((len(counts), size))
        self.counts, self.terms = np.array(counts, COUNT), np.array(terms, TERM)
        self.prizes = prizes.plan

    def size(self, players: int = MAX_PLAYERS) -> int:
        return self._ends[players - 1][1]

    def of(self, observations: Array, players: int = MAX_PLAYERS) -> Array:
        """Return a binary row for each int8 observation, for the first `players` seats."""
        counts, size = self._ends[players - 1]
        features = np.empty((len(observations), size), np.int8)
        write_features(
            self.counts[:counts], self.terms, self.prizes, players, observations, features
        )
        return features


policy_features = lru_cache(maxsize=16)(PolicyFeatures)


def _counts_of_turn(game: Game) -> Iterator[_Count]:
    """Yield the counts for the decision at hand, and for the dice by face and not by number."""
    seats = {f"active:{seat}": seat for seat in range(MAX_PLAYERS)}
    yield _Count(seats | {"seated:2": MAX_PLAYERS, "seated:3": MAX_PLAYERS}, 3 * MAX_PLAYERS, 1)
    for part, options in (("phase", _DECISIONS), ("color", COLORS), ("bonus", BONUSES)):
        yield _Count({f"{part}:{name}": at for at, name in enumerate(options, 1)}, len(options))
    yield _Count({"rerolled:round": 1}, 1)
    yield _Count({f"joker:{die}": 1 for die in range(DICE)}, DICE)
    yield from (_Count({f"fountain:{color}": 1}, DICE) for color in COLORS)
    yield from (_Count({f"waiting:{bonus}": 1}, 2) for bonus in BONUSES)

    layout = tables_of(game).layout
    faces = list(dict.fromkeys(face for die in layout.dice for face in die))
    for face in faces:
        yield _unspent_dice(layout, [face])
    for color in COLORS:
        yield _unspent_dice(layout, ["joker", *(f for f in faces if symbol_color(f) == color)])
    for name in game.observation_names:
        if name.startswith("hand:0:"):
            token = name.removeprefix("hand:0:")
            yield _Count({f"hand:{die}:{token}": 1 for die in range(DICE)}, DICE)


def _unspent_dice(layout: Layout, faces: list[str]) -> _Count:
    spent = {
        f"table:{die}:{face}": f"spent:{die}"
        for die in range(DICE)
        for face in faces
        if face in layout.dice[die]
    }
    return _Count(dict.fromkeys(spent, 1), DICE, unless=spent)


def _counts_of_seat(layout: Layout, seat: int) -> Iterator[_Count]:
    """Yield the counts for each line of a sheet, the progress in each category, and the lead."""
    for color, cells in layout.cells_by_color.items():
        entries = [f"sheet:{seat}:{cell}" for cell in cells]
        if color != "pink":  # The coconuts are one line.
            yield _Count(dict.fromkeys(entries, 1), len(entries))
        for _, members in groupby(entries, lambda entry: entry.rpartition(":")[0]):
            line = list(members)
            if color in ("blue", "pink"):  # These fill in order.
                yield _Count(dict.fromkeys(line, 1), len(line))
                continue
            for start in range(0, len(line), _CELLS_IN_A_PATTERN):
                part = line[start : start + _CELLS_IN_A_PATTERN]
                yield _Count({cell: 2**at for at, cell in enumerate(part)}, 2 ** len(part) - 1)
    if seat:
        yield _Count({"stars:0": 1, f"stars:{seat}": -1}, 2 * _LONGEST_LEAD + 1, _LONGEST_LEAD + 1)
