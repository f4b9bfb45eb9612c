"""The options that all the environments share: rewards, the round limit, illegal actions, seeds."""

import math
import numbers
import secrets
import warnings
from collections.abc import Mapping

import numpy as np

from jungle_env.errors import IllegalActionError, JungleError, suggest, whole_number
from jungle_env.game import Game
from jungle_env.internal import layouts_of
from jungle_env.kernels import schema
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import Array
from jungle_env.state import State

Reward = str | Mapping[str, float]

REWARD_MODES = ("win", "stars", "margin")
MAX_ROUNDS = 200
_HIGHEST_MAX_ROUNDS = 100_000


def reward_weights(reward: Reward) -> dict[str, float]:
    given = {reward: 1.0} if isinstance(reward, str) else reward
    if not isinstance(given, Mapping) or not given:
        raise JungleError(f"reward must be a mode or a mapping of modes to weights, not {reward!r}")
    for mode, weight in given.items():
        if mode not in REWARD_MODES:
            raise JungleError(f"unknown reward {mode!r}: {suggest(mode, REWARD_MODES)}")
        if not isinstance(weight, numbers.Real) or not math.isfinite(weight):
            raise JungleError(f"the weight of {mode!r} must be a finite number, not {weight!r}")
    return {mode: float(given.get(mode, 0)) for mode in REWARD_MODES}


def parse_reward(text: str) -> dict[str, float]:
    """Parse a `--reward` such as `win=0.5,margin=0.3`. A weight that is left out is 1."""
    weights = {}
    for term in text.lower().split(","):
        mode, _, weight = (part.strip() for part in term.partition("="))
        if mode in weights:
            raise JungleError(f"--reward: {mode!r} appears twice")
        try:
            weights[mode] = float(weight or 1)
        except ValueError:
            raise JungleError(
                f"--reward: {term!r} should look like margin=0.3; the weight must be a number"
            ) from None
    return weights


def checked_seed(seed: object) -> int:
    """Check a seed, or for None draw a fresh one without using any global generator."""
    return secrets.randbits(64) if seed is None else whole_number("seed", seed, 0)


class Settings:
    """An environment's checked options. `compiled` is the part that the kernels read."""

    def __init__(
        self, reward: Reward = "win", max_rounds: int = MAX_ROUNDS, on_illegal: str = "raise"
    ) -> None:
        if on_illegal not in ("raise", "forfeit"):
            raise JungleError(f"on_illegal must be 'raise' or 'forfeit', not {on_illegal!r}")
        self.forfeits = on_illegal == "forfeit"
        self.weights = reward_weights(reward)
        self.max_rounds = whole_number("max_rounds", max_rounds, 1, _HIGHEST_MAX_ROUNDS)
        self.compiled = np.zeros(1, schema.SETTINGS)
        self.compiled["max_rounds"] = self.max_rounds
        for mode, weight in self.weights.items():
            self.compiled[f"{mode}_weight"] = weight

    def seed_dice(self, seed: int) -> None:
        self.compiled["dice_seed"] = stream_key(seed, "dice")

    def report_illegal(self, error: IllegalActionError) -> None:
        """Raise the error, or warn that the game is forfeited."""
        if not self.forfeits:
            raise error
        warnings.warn(f"{error}; the game is forfeited", RuntimeWarning, stacklevel=4)

    def forfeit_rewards(self, state: State, paid_stars: Array) -> Array:
        """Return a forfeit's rewards: the mover gets the lowest return, and the others the win."""
        players, offender = state.game.players, state.turn_player
        win, stars, margin = (self.weights[mode] for mode in REWARD_MODES)
        most_stars = state.game.layout.most_stars

        def for_stars(counts: Array) -> Array:
            return stars * counts + margin * (counts - (counts.sum() - counts) / (players - 1))

        returns = for_stars(np.array(state.stars)) + win / (players - 1) ** 2
        returns[offender] = (
            min(win, -win / (players - 1)) + min(0, stars * most_stars) - abs(margin) * most_stars
        )
        return returns - for_stars(paid_stars[:players].astype(int))


def no_decisions(game: Game) -> JungleError:
    name = layouts_of(game).name
    return JungleError(
        f"game after game on layout {name!r} ended with nothing to decide; "
        "use a richer layout or a higher max_rounds"
    )
