"""The probability of each result of a fountain roll, for the chance nodes of a search."""

from collections import Counter
from functools import lru_cache

import numpy as np

from jungle_agents.kernels.turn_tree import FOUNTAIN_ODDS
from jungle_env.kernels.bits import indexes_of
from jungle_env.kernels.schema import ALL_DICE, COLOR_COUNT, Array
from jungle_env.layout import FACES
from jungle_env.tables import Tables


@lru_cache(maxsize=64)
def fountain_odds(tables: Tables) -> Array:
    """List, for each set of dice, its distinct counts of the colours and their probabilities."""
    compiled, odds = tables.compiled[0], np.zeros(1, FOUNTAIN_ODDS)
    ways_by_dice = [Counter({(0,) * COLOR_COUNT: 1})]
    for dice in range(1, ALL_DICE + 1):
        die = indexes_of(dice)[0]
        ways: Counter[tuple[int, ...]] = Counter()
        for face in compiled.counts_for[compiled.faces[die]].tolist():
            for counts, count in ways_by_dice[dice ^ 1 << die].items():
                ways[tuple(map(sum, zip(counts, face, strict=True)))] += count
        ways_by_dice.append(ways)

    record = odds[0]
    for dice, ways in enumerate(ways_by_dice):
        start = record.first[dice]
        stop = record.first[dice + 1] = start + len(ways)
        record.counts[start:stop] = list(ways)
        record.chance[start:stop] = np.array(list(ways.values())) / FACES ** dice.bit_count()
    return odds
