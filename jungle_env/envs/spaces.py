"""The Gymnasium spaces of a game."""

from contextlib import suppress
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import DTypeLike

from jungle_env.errors import JungleError
from jungle_env.game import Game
from jungle_env.internal import tables_of

_DTYPES = ("int8", "int16", "int32", "int64", "float16", "float32", "float64")


def observation_box(game: Game, dtype: DTypeLike = "int8") -> Box:
    kind = _checked_dtype(dtype)
    return Box(0, tables_of(game).observation_high.astype(kind), dtype=kind)


def mask_box(game: Game) -> Box:
    return Box(0, 1, (len(game.action_names),), np.int8)


def action_space(game: Game) -> Discrete:
    return Discrete(len(game.action_names))


def _checked_dtype(dtype: DTypeLike) -> Any:
    with suppress(TypeError, ValueError, SyntaxError, OverflowError):
        # NumPy would take None for float64.
        if dtype is not None and np.dtype(dtype).name in _DTYPES:
            return np.dtype(dtype).type
    raise JungleError(f"dtype must be one of {', '.join(_DTYPES)}, not {dtype!r}")
