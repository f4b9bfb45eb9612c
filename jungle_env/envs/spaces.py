"""The Gymnasium spaces of a game."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from jungle_env.game import Game
from jungle_env.internal import tables_of


def observation_box(game: Game) -> Box:
    return Box(0, tables_of(game).observation_high, dtype=np.int8)


def mask_box(game: Game) -> Box:
    return Box(0, 1, (len(game.action_names),), np.int8)


def action_space(game: Game) -> Discrete:
    return Discrete(len(game.action_names))
