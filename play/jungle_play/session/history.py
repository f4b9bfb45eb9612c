"""The steps of a game so far, with every position and what happened in words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from jungle_env import Game, State
from jungle_env.support.commands import printable
from jungle_play.session.wording import Event, events_of

_LONGEST_NAME = 60


@dataclass
class Turn:
    round: int
    seat: int
    events: list[Event] = field(default_factory=list)


class History:
    """`positions[n]` is the position after `n` steps."""

    def __init__(self, game: Game, names: Sequence[str]) -> None:
        self.names = _distinct_names(names)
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
        """The first step of the turn that this step belongs to."""
        turn = _turn_of(self.positions[step])
        while step and _turn_of(self.positions[step - 1]) == turn:
            step -= 1
        return step

    def turns(self, start: int, stop: int) -> list[Turn]:
        """What happened in these steps."""
        turns: list[Turn] = []
        for events in self._events[start:stop]:
            for event in events:
                if not turns or (turns[-1].round, turns[-1].seat) != (event.round, event.seat):
                    turns.append(Turn(event.round, event.seat))
                turns[-1].events.append(event)
        return turns

    def crosses(self, seat: int, start: int, stop: int) -> list[str]:
        """The cells that the seat crossed in these steps."""
        earlier = self.positions[start].sheet(seat)
        return [cell for cell in self.positions[stop].sheet(seat) if cell not in earlier]


def shown_name(name: str) -> str:
    """Safe for a terminal. A long name is most likely a path, whose end says the most."""
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]


def _turn_of(state: State) -> tuple[int, int]:
    return state.round, state.turn_player


def _distinct_names(given: Sequence[str]) -> list[str]:
    names = [shown_name(name) or "Player" for name in given]
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} #{seat}" for seat, name in enumerate(names, 1)]
