"""Streams of random 64-bit words, for all that is drawn apart from the dice."""

import numpy as np

from jungle_env.kernels import many_games
from jungle_env.kernels.schema import Array


class Streams:
    """A stream of random words for each key."""

    def __init__(self, keys: Array) -> None:
        self._keys = keys
        self._counters = np.zeros(len(keys), np.int64)

    @classmethod
    def numbered(cls, key: int, count: int) -> "Streams":
        return cls(words_of(key, np.arange(count)))

    @property
    def arrays(self) -> tuple[Array, Array]:
        """The keys and the live counters, for a kernel that draws by itself."""
        return self._keys, self._counters

    def draw(self, streams: Array) -> Array:
        words = np.empty(len(streams), np.int64)
        many_games.draw_next(self._keys, self._counters, streams, words)
        return words


def words_of(key: int, counters: Array) -> Array:
    """Return the words of the key's stream at these counters."""
    count = len(counters)
    words = np.empty(count, np.int64)
    many_games.draw_next(np.full(count, key), counters.astype(np.int64), np.arange(count), words)
    return words
