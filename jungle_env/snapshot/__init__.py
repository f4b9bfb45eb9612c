"""A step of a game as plain data, and the events that lead from one step to the next."""

from jungle_env.snapshot.data import HasSnapshot, Snapshot, Token
from jungle_env.snapshot.events import (
    BonusGivenUp,
    ColorChosen,
    Crossed,
    Decision,
    Event,
    FountainRolled,
    JokerDecided,
    RerollDecided,
    TableRolled,
    TurnSkipped,
)

__all__ = [
    "BonusGivenUp",
    "ColorChosen",
    "Crossed",
    "Decision",
    "Event",
    "FountainRolled",
    "HasSnapshot",
    "JokerDecided",
    "RerollDecided",
    "Snapshot",
    "TableRolled",
    "Token",
    "TurnSkipped",
]
