"""Expectimax over one turn, with the user's value function at the leaves."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jungle_agents.agent import JudgingAgent
from jungle_agents.kernels.look_ahead import REROLL_SAMPLES
from jungle_agents.kernels.turn_ends import (
    ENOUGH_ENDS,
    FOREST,
    ROOT,
    back_up_forest,
    gather,
    write_roots,
)
from jungle_agents.kernels.turn_tree import TREE
from jungle_agents.scratch import borrowed, scratch
from jungle_agents.search.agents import POSITION_SAMPLES
from jungle_agents.search.fountain_odds import fountain_odds
from jungle_env import Game, JungleError, Positions, State
from jungle_env.internal import as_state_of, tables_of
from jungle_env.kernels.schema import ACTION_REROLL, NONE, REROLL, Array
from jungle_env.layout import FACES
from jungle_env.positions import arrays_in, positions_of
from jungle_env.runtime.interrupts import stop_if_cancelled

_LARGEST_CALL = 2 * ENOUGH_ENDS
# How far rounding may take a float32 share past 0 or 1.
_ROUNDING = 1e-5


class TurnSearch(JudgingAgent):
    """An agent and a judge that searches its turn by expectimax, with your value function.

    Its leaves, called ends, are afterstates: the positions once the turn has passed on, before any
    further roll. They are never terminal, because the rules score a finished game. Fountain rolls
    are averaged exactly, and a reroll is sampled 48 times. Ties go to the first action.

    Args:
        evaluate: Takes `Positions`, and returns each seat's win probability, from 0 to
            1, as an array of shape (positions, players), by seat number. A call has the distinct
            ends of many waiting games, up to 16,384. The function may keep them.
        game: The game to play, which may be a family's.
        seed: The seed of the sampled rerolls.

    Raises:
        JungleError: An argument is of the wrong kind. In play, also if `evaluate` raises an
            exception, which is then the cause, or returns the wrong shape or a value that is
            not from 0 to 1.
    """

    def __init__(self, evaluate: Callable[[Positions], Any], game: Game, seed: int = 0) -> None:
        if not callable(evaluate):
            raise JungleError(f"evaluate must be a function, not {type(evaluate).__name__}")
        if not isinstance(game, Game):
            raise JungleError(f"game must be a jungle_env.Game, not {type(game).__name__}")
        super().__init__(game, seed)
        self._evaluate = evaluate

    def act_on_states(self, layouts: Array, states: Array, indices: Array, keys: Array) -> Array:
        values = self._values(layouts, states, indices, keys)
        return np.fmax(values, -np.inf, out=values).argmax(axis=1)

    def action_values(self, layouts: Array, states: Array, indices: Array) -> Array:
        return self._values(layouts, states, indices, np.zeros(len(indices), np.int64)).clip(0, 1)

    def seat_chances(self, state: State) -> tuple[float, ...]:
        """Estimate each player's win probability after this turn, averaged over sampled dice."""
        if (own := as_state_of(self.game, state)) is None:
            raise JungleError(f"this agent was made for {self.game}, not for {state.game}")
        ends, dice = Positions([own] * POSITION_SAMPLES), np.random.default_rng(0)
        while True:
            in_turn = (ends.round == own.round) & (ends.turn_player == own.turn_player)
            if not (in_turn := in_turn & ~ends.is_terminal).any():
                break
            steps = np.where(in_turn, dice.integers(FACES, size=len(ends)), NONE)
            rows = np.flatnonzero(in_turn & ~ends.is_chance)
            steps[rows] = self.act_on_states(*arrays_in(ends), rows, rows)
            ends = ends.apply(steps)
        shares = (ends.returns * (self.game.players - 1) + 1) / self.game.players
        if (goes_on := ~ends.is_terminal).any():
            shares[goes_on] = self._shares(ends[goes_on]).clip(0, 1)
        return tuple(shares.mean(axis=0).tolist())

    def _values(self, layouts: Array, states: Array, indices: Array, keys: Array) -> Array:
        """Return (n, actions) action values, with NaN for the illegal actions."""
        values = np.full((len(indices), len(self.game.action_names)), np.nan)
        rerolls = np.count_nonzero(states["phase"][indices] == REROLL)
        roots = np.empty(len(indices) + REROLL_SAMPLES * rerolls, ROOT)
        write_roots(layouts, states, indices, keys, roots)
        with borrowed("forest", FOREST) as forest:
            fixed = fountain_odds(tables_of(self.game)), scratch("tree of ends", TREE), forest
            while len(roots):
                stop_if_cancelled()
                taken = gather(layouts, *fixed, roots)
                shares = np.empty((forest["end_count"][0], self.game.players))
                ends = forest["ends"][0, : len(shares)]
                for start in range(0, len(ends), _LARGEST_CALL):
                    part = slice(start, start + _LARGEST_CALL)
                    shares[part] = self._shares(positions_of(self.game, layouts, ends[part]))
                back_up_forest(*fixed, roots[:taken], shares, values)
                roots = roots[taken:]
        values[:, ACTION_REROLL] /= REROLL_SAMPLES
        return values

    def _shares(self, ends: Positions) -> Array:
        try:
            result = self._evaluate(ends)
        except Exception as error:
            raise JungleError(f"evaluate raised {type(error).__name__}: {error}") from error
        shape = len(ends), self.game.players
        wanted = f"evaluate must return an array of shape {shape}, with a share for each seat"
        try:
            shares = np.asarray(result)
        except (TypeError, ValueError, RuntimeError) as error:
            raise JungleError(f"{wanted}, but its result is none: {error}") from error
        if shares.shape != shape or shares.dtype.kind not in "biuf":
            raise JungleError(f"{wanted}, but returned {shares.dtype} of shape {shares.shape}")
        is_share = (shares >= -_ROUNDING) & (shares <= 1 + _ROUNDING)
        if not is_share.all():
            row, seat = np.argwhere(~is_share)[0]
            value = f"{shares[row, seat]:g}".replace("nan", "NaN").replace("inf", "infinity")
            raise JungleError(
                f"evaluate returned {value}, but a share of the win runs from 0 to 1. Convert a "
                "value v that runs from -1 to 1 with (v + 1) / 2, and clip one that only "
                f"overshoots. It is in row {row}: {ends[row].to_json()}"
            )
        return shares
