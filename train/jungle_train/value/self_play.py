"""Playing the games of one update, on the run's threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np

from jungle_agents.kernels.self_play import TURN, Examples, write_examples
from jungle_agents.search.agents import ValueAgent
from jungle_env import Game
from jungle_env.internal import blank_states, tables_of
from jungle_env.kernels.dice import stream_key
from jungle_env.layout import MAX_PLAYERS
from jungle_env.stepping.layout_rows import LayoutRows, drawn_seeds
from jungle_env.stepping.settings import MAX_ROUNDS
from jungle_train.value.replay_buffer import blank_examples
from jungle_train.value.settings import ValueSettings

LONGEST_GAME = MAX_ROUNDS * MAX_PLAYERS
# Stars teach sooner than wins, and keep self-play purposeful in games that are as good as decided.
_MARGIN_WEIGHT = 0.02
_SHARE_GAMES = 10


def self_play(
    agent_for: Callable[[Game], ValueAgent],
    games: dict[int, Game],
    settings: ValueSettings,
    numbers: range,
) -> Iterator[tuple[int, Examples]]:
    """Play the games with these numbers, and yield each one's players and examples, in order."""
    first = games[settings.players[0]]
    agent = agent_for(first)
    agent.set_margin_weight(_MARGIN_WEIGHT)
    rates = float(settings.trace_decay), float(settings.exploration)
    # A run that extends another one with the same seed must not meet its games again.
    after = f" after {settings.init}" if settings.init else ""

    def play(share: range) -> list[tuple[int, Examples]]:
        keys = [stream_key(settings.seed, f"self-play game {number}{after}") for number in share]
        layouts, rows = tables_of(first).compiled, np.zeros(len(keys), np.int64)
        if first.family:
            drawn = LayoutRows(first, 1)
            rows = drawn.replace_all(drawn_seeds(first.family, np.array(keys)))
            layouts = drawn.compiled
        search, turns, played = agent.search_arrays(layouts), np.zeros(LONGEST_GAME, TURN), []
        examples = blank_examples(first, bool(settings.sheet_hidden), LONGEST_GAME)
        for number, key, row in zip(share, keys, rows, strict=True):
            players = settings.players[number % len(settings.players)]
            state = blank_states(games[players], 1)
            state["layout"] = row
            count = write_examples(search, state, key, *rates, turns, examples)
            played.append((players, Examples(*(array[:count].copy() for array in examples))))
            for array in examples:
                array[:count] = 0
        return played

    shares = [numbers[at : at + _SHARE_GAMES] for at in range(0, len(numbers), _SHARE_GAMES)]
    with ThreadPoolExecutor(settings.threads) as pool:
        yield from chain.from_iterable(pool.map(play, shares))
