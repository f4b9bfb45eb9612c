"""The steps of a game so far, with every position and what happened in words."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain, groupby
from typing import NamedTuple

from jungle_env import Game, State
from jungle_env.errors import printable
from jungle_env.internal import events_of, snapshot_of
from jungle_env.snapshot.events import Crossed, Event
from jungle_env.words.sentences import Sentence, sentences_of, status

_LONGEST_NAME = 60
# A drawn sheet shows at least this many letters from each end of a name.
_DRAWN_LETTERS = 8


class Turn(NamedTuple):
    round: int
    seat: int
    sentences: list[Sentence]
    has_crosses: bool


class History:
    """A game's steps so far. `positions[n]` is the position after `n` steps."""

    def __init__(self, game: Game, names: Sequence[str]) -> None:
        self.names = _distinct([shown_name(name) or "Player" for name in names], _as_read)
        self.sheet_names = _distinct(self.names, _as_drawn)
        self.steps: list[int] = []
        self.positions = [game.new_state()]
        self._events: list[list[Event]] = []

    @property
    def state(self) -> State:
        return self.positions[-1]

    def add(self, step: int) -> None:
        after = self.state.clone()
        after.apply(step)
        self._events.append(events_of(self.state, step))
        self.steps.append(step)
        self.positions.append(after)

    def cut(self, length: int) -> None:
        del self.steps[length:], self.positions[length + 1 :], self._events[length:]

    def start_of_turn(self, step: int) -> int:
        """Find the first step of the turn that this step belongs to."""
        turn = _turn_of(self.positions[step])
        while step and _turn_of(self.positions[step - 1]) == turn:
            step -= 1
        return step

    def turns(self, start: int, stop: int) -> list[Turn]:
        """Describe what happened in these steps, turn by turn."""
        layout, events = self.state.game.layout, chain.from_iterable(self._events[start:stop])
        turns = []
        for turn, group in groupby(events, lambda event: (event.round, event.seat)):
            own = list(group)
            sentences = [sentence for event in own for sentence in sentences_of(event, layout)]
            turns.append(Turn(*turn, sentences, any(isinstance(one, Crossed) for one in own)))
        return turns

    def status(self, step: int = -1) -> str:
        """Say what is being decided after this many steps, or else the result."""
        return status(snapshot_of(self.positions[step]), self.names)

    def crosses(self, seat: int, start: int, stop: int) -> list[str]:
        """List the cells that the seat crossed in these steps."""
        earlier = self.positions[start].sheet(seat)
        return [cell for cell in self.positions[stop].sheet(seat) if cell not in earlier]


def shown_name(name: str) -> str:
    """Make a name safe for a terminal. A long one, most likely a path, keeps its end."""
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]


def _turn_of(state: State) -> tuple[int, int]:
    return state.round, state.turn_player


def _as_read(name: str) -> str:
    return " ".join(name.split())


def _as_drawn(name: str) -> str:
    return name[:_DRAWN_LETTERS] + name[-_DRAWN_LETTERS:]


def _distinct(names: Sequence[str], look: Callable[[str], str]) -> list[str]:
    """Add the seat's number to names that look alike, or to all if that is not enough."""
    uses, seated = Counter(map(look, names)), list(enumerate(names, 1))
    numbered = [name if uses[look(name)] == 1 else f"{name} #{seat}" for seat, name in seated]
    if len(set(map(look, numbered))) == len(names):
        return numbered
    return [f"{name} (seat {seat})" for seat, name in seated]
