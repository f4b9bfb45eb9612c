"""How far a judge can be trusted: as its file states, or as `benchmarks/judges.py` measured."""

from typing import Any, NamedTuple

from jungle_agents.agent import JudgingAgent, Measured
from jungle_env import Game, LayoutFamily
from jungle_env.internal import judged_layouts

# A judge with a larger error should be trained on.
POOR_ERROR = 0.05


class Accuracy(NamedTuple):
    """A judge's accuracy, in fractions of a win. None stands for what has not been measured."""

    error: float | None = None
    """The largest gap between an agent's total regret and what it really loses to the judge."""
    threshold: float | None = None
    """Rollouts confirm most of the costs above it, and only those moves are called mistakes."""

    @property
    def is_poor(self) -> bool:
        """Whether the error has been measured, and is above `POOR_ERROR`."""
        return self.error is not None and self.error > POOR_ERROR

    def is_mistake(self, cost: Any) -> Any:
        """Whether a cost, or each of an array of costs, is above the threshold."""
        return cost > (self.threshold or 0)


# These judges value unusual moves so badly that they give weaker agents the lower regret.
CANNOT_RANK = ("expert", "mcts")

# For the judges whose files state nothing. By the number of players, on `standard`, or for
# `expert-general` on its shuffles.
_ERRORS = {
    "expert-v2": {2: 0.025, 3: 0.019, 4: 0.027},
    "expert-general": {2: 0.040, 3: 0.027, 4: 0.020},
    "expert": {2: 0.452},
    "mcts": {2: 0.335},
}
_THRESHOLDS = {"expert-v2": 0.025, "expert-general": 0.04}


def accuracy_of(judge: JudgingAgent, game: Game) -> Accuracy:
    """Return the measured accuracy of a judge on a game that it fits.

    A family's error is a mean, which one of its layouts may exceed by far, so none is given there.
    """
    if judge.is_exact:
        return Accuracy(0.0, 0.0)
    if judge.measured:
        return _as_stated(judge.measured, game)
    is_general = judge.name == "expert-general"
    if judge.name not in _ERRORS or (game == Game(game.players)) == is_general:
        return Accuracy()
    has_error = not is_general or isinstance(judged_layouts(game), LayoutFamily)
    error = _ERRORS[judge.name].get(game.players) if has_error else None
    return Accuracy(error, _THRESHOLDS.get(judge.name))


def _as_stated(measured: Measured, game: Game) -> Accuracy:
    error, threshold = measured.by_players.get(game.players, (None, None))
    if measured.fingerprint == judged_layouts(game).fingerprint:
        return Accuracy(error, threshold)
    return Accuracy(None, threshold if measured.is_for_many_layouts else None)
