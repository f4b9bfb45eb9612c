"""The record of one game: every die and every action, so that it replays without a generator."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from typing import Any, SupportsIndex

from jungle_env.errors import IllegalActionError, JungleError, listed, suggest, whole_number
from jungle_env.files import json_text
from jungle_env.files.disk import expecting
from jungle_env.game import Game
from jungle_env.internal import action_number, is_whole_family, plain_game, tables_of
from jungle_env.kernels import schema
from jungle_env.layout import MAX_PLAYERS, Layout
from jungle_env.layouts.loading import layout_from_dict, load_layout
from jungle_env.records.replay import plain_start
from jungle_env.state import State
from jungle_env.stepping.one_game import GameStepper
from jungle_env.stepping.settings import Settings
from jungle_env.version import ENV_VERSION

FORMAT = 3
# A record has the oldest format that has its keys, so that a seed keeps the bytes of its games.
_FORMAT_OF_KEY = {"forfeited": 2, "explored": 3}
# Room for a game of four that stalls until the highest `max_rounds`.
MAX_LINE = 2**25

# A record gives these layouts by name, so they must stay shipped and unchanged for ever. Any
# other layout is written out in full, and so is a shipped one that somebody has edited.
NAMED_LAYOUTS = {
    "standard": "267de63c219c8b2c",
    "patterns": "539b61e9cdedddc8",
    "mini": "a4f7762fbe91373d",
}

# Enough for a family of the usual size, at about 50 kB each. No usual layout is nearly as long.
_KEPT_GAMES = 512
_LONGEST_KEPT_LAYOUT = 2**14

Step = int | str


@dataclass(frozen=True, init=False, repr=False)
class Record:
    """A game from its start, finished or not. Making one checks every step.

    Args:
        game: The game that was played. In a family, that is the `game` of any of its states.
        steps: The values that were passed to `State.apply`, dice and forced moves included.
        agents: A name for each seat. By default they are `player_0`, `player_1` and so on.
        forfeited: The seat that lost the game by an illegal move after the last step, if any.
        explored: The indexes in `steps` of the moves that were random, and not their agent's own.

    Attributes:
        game: The game that was played, on its own layout and without a family.
        steps: Each die as its face index, and each action as its name.
        agents: The name of each seat.
        stars: Each seat's score after the last step.
        finished: Whether the rules ended the game. They did not end a forfeited one.
        forfeited: The seat that forfeited the game, counting from 0, or None.
        explored: The indexes in `steps` of the random moves, in order.

    Raises:
        JungleError: `game` is that of a whole family, a step is illegal, `agents` does not name
            every seat, `forfeited` is not the seat that is to move after the last step, or an
            index in `explored` is not that of a move.
    """

    game: Game
    steps: tuple[Step, ...]
    agents: tuple[str, ...]
    stars: tuple[int, ...]
    finished: bool
    forfeited: int | None = None
    explored: tuple[int, ...] = ()

    def __init__(
        self,
        game: Game,
        steps: Iterable[SupportsIndex | str],
        agents: Sequence[str] | None = None,
        *,
        forfeited: int | None = None,
        explored: Iterable[SupportsIndex] = (),
    ) -> None:
        if not isinstance(game, Game):
            raise JungleError(f"game must be a Game, not {type(game).__name__}")
        if isinstance(steps, str | bytes) or not isinstance(steps, Iterable):
            raise JungleError(f"steps must be a list of faces and actions, not {steps!r:.80}")
        end, spelled = _replay(_without_family(game), steps, ids_allowed=True)
        _fill(self, end, spelled, agents, forfeited, explored)

    def positions(self) -> Iterator[State]:
        """Replay the game.

        Yields:
            The position before each step, and then the last one. Each is a copy of its own.
        """
        state = self.game.new_state()
        for step in self.steps:
            yield state.clone()
            state.apply(step)
        yield state

    def to_json(self) -> str:
        """Write the record as text.

        Returns:
            One line of a records file, without its line end.
        """
        layout = self.game.layout
        named = NAMED_LAYOUTS.get(layout.name) == layout.fingerprint
        optional = {"forfeited": self.forfeited, "explored": self.explored or None}
        newer = {key: value for key, value in optional.items() if value is not None}
        document = {
            "format": max((_FORMAT_OF_KEY[key] for key in newer), default=1),
            "env": ENV_VERSION,
            "layout": layout.name if named else _layout_document(layout),
            "fingerprint": layout.fingerprint,
            "agents": self.agents,
            "finished": self.finished,
            **newer,
            "stars": self.stars,
            "steps": self.steps,
        }
        return json.dumps(document, separators=(",", ":"))

    def __repr__(self) -> str:
        forfeit = "" if self.forfeited is None else f" forfeited={self.forfeited}"
        return (
            f"<Record agents={self.agents} stars={self.stars} "
            f"steps={len(self.steps)} finished={self.finished}{forfeit}>"
        )


def record_from_decisions(
    game: Game,
    dice_key: int,
    actions: Iterable[int],
    *,
    agents: Sequence[str],
    max_rounds: int,
    forfeited: int | None = None,
    is_explored: Iterable[bool] = (),
) -> Record:
    """Make the record of an environment's game, from the ids of its real choices in order.

    It stops at the end, after `max_rounds`, or at the first choice that has no action left.
    `is_explored` says of each action whether it was a random one.
    """
    names = game.action_names
    steps: list[Step] = []
    stepper = GameStepper(
        _without_family(game),
        Settings(max_rounds=max_rounds),
        lambda state, step: steps.append(step if state.is_chance else names[step]),
    )
    stepper.start_with(dice_key)
    choices = []
    for action in actions:
        if stepper.ended:
            raise JungleError("actions: there are more than the game has choices")
        choices.append(len(steps))
        stepper.step(action)
    explored = compress(choices, is_explored)
    return _fill(object.__new__(Record), stepper.position, steps, agents, forfeited, explored)


def _without_family(game: Game) -> Game:
    """Drop the game's family, since a file holds the layout alone and must read back equal."""
    if is_whole_family(game):
        raise JungleError(
            f"a record is of a game on one layout, but {game} has many; give the state.game of "
            "the game that was played"
        )
    return plain_game(game.players, game.layout) if game.family else game


def _fill(
    record: Record,
    end: State,
    steps: list[Step],
    agents: Sequence[str] | None,
    forfeited: int | None,
    explored: Iterable[SupportsIndex],
) -> Record:
    """Set the fields of a frozen record from steps that are known to be legal."""
    vars(record).update(
        game=end.game,
        steps=tuple(steps),
        agents=_checked_agents(agents, end.game.players),
        stars=end.stars,
        finished=end.is_terminal,
        explored=_checked_explored(explored, steps),
    )
    if forfeited is not None:
        vars(record).update(forfeited=_checked_forfeit(forfeited, end))
    return record


def _checked_explored(given: Iterable[SupportsIndex], steps: list[Step]) -> tuple[int, ...]:
    indexes = {
        whole_number("each of explored", index, 0, len(steps) - 1)
        for index in listed("explored", given, len(steps))
    }
    if dice := [index for index in indexes if not isinstance(steps[index], str)]:
        raise JungleError(f"explored: has {min(dice)}, but steps[{min(dice)}] is a die, not a move")
    return tuple(sorted(indexes))


def _checked_forfeit(given: object, end: State) -> int:
    seat = whole_number("forfeited", given, 0, end.game.players - 1)
    if end.is_terminal or end.is_chance:
        truth = "the game is over" if end.is_terminal else "a die is to be rolled"
    elif seat != end.turn_player:
        truth = f"player {end.turn_player} is to move"
    else:
        return seat
    raise JungleError(f"forfeited: is {seat}, but after the last step {truth}")


@dataclass(frozen=True)
class _Line:
    format: int
    env: str
    layout: str | dict[str, Any]
    fingerprint: str
    agents: tuple[str, ...]
    finished: bool
    stars: tuple[int, ...]
    steps: list[Any]
    forfeited: int | None = None
    explored: tuple[int, ...] = ()


def parse_record(text: str, place: str) -> Record:
    """Read and check a line that `Record.to_json` wrote. `place` names it in messages."""
    with expecting("a game record", place):
        document = json_text.parse_object(text, place, MAX_LINE)
        json_text.check_format(document, place, FORMAT)
        line = json_text.convert(document, _Line, place)
    try:
        end, steps = _replay(_game_of(line), line.steps, ids_allowed=False)
        record = object.__new__(Record)
        _fill(record, end, steps, line.agents, line.forfeited, line.explored)
        _check_outcome(line, record)
    except JungleError as error:
        raise JungleError("\n".join(f"{place}: {f}" for f in str(error).split("\n"))) from None
    return record


def too_long(place: str) -> JungleError:
    return JungleError(f"{place}: is longer than the limit of {MAX_LINE:,} characters")


def _game_of(line: _Line) -> Game:
    if line.env.strip().lower() != ENV_VERSION:
        raise JungleError(f"env: is {line.env!r:.80}, but this is {ENV_VERSION!r}")
    if not 2 <= len(line.agents) <= MAX_PLAYERS:
        raise JungleError(f"agents: expected 2 to {MAX_PLAYERS} names, not {len(line.agents)}")
    text = json.dumps(line.layout)
    game = (_kept_game if len(text) <= _LONGEST_KEPT_LAYOUT else _game_on)(len(line.agents), text)
    if line.fingerprint.strip().lower() != game.layout.fingerprint:
        raise JungleError(
            f"fingerprint: is {line.fingerprint!r:.80}, but layout {game.layout.name!r} has "
            f"{game.layout.fingerprint!r}; the record or the layout was edited"
        )
    return game


def _game_on(players: int, layout_json: str) -> Game:
    layout = json.loads(layout_json)
    if isinstance(layout, dict):
        return plain_game(players, layout_from_dict(layout, "layout"))
    # Never a path: a record may come from anyone.
    if (name := layout.strip().lower()) not in NAMED_LAYOUTS:
        raise JungleError(f"layout: {layout!r:.80} is not shipped; {suggest(name, NAMED_LAYOUTS)}")
    return Game(players, load_layout(name))


_kept_game = lru_cache(maxsize=_KEPT_GAMES)(_game_on)
_layout_document = lru_cache(maxsize=16)(Layout.to_dict)


def _replay(game: Game, steps: Iterable[Any], ids_allowed: bool) -> tuple[State, list[Step]]:
    """Play the steps, and return the last position and the steps as a record spells them."""
    names, ids = game.action_names, tables_of(game).action_ids
    finite = steps if isinstance(steps, list | tuple) else ()  # An iterator may never end.
    state, count = plain_start(game, finite)
    spelled: list[Step] = list(finite[:count])
    # Whatever is left is spelled loosely, or is at fault.
    for step in finite[count:] if finite else steps:
        is_die = state.is_chance
        if isinstance(step, str) and not is_die:
            number = ids.get(step if step in ids else "".join(step.split()).lower(), schema.NONE)
        else:
            number = action_number(state, step) if is_die or ids_allowed else schema.NONE
        try:
            state.apply(number)
        except IllegalActionError:
            raise JungleError(f"step {len(spelled) + 1}: {_why_not(state, step)}") from None
        spelled.append(number if is_die else names[number])
    return state, spelled


def _why_not(state: State, step: object) -> str:
    if state.is_terminal:
        return f"{step!r:.80} comes after the end of the game"
    if state.is_chance:
        return f"die {state.rolling_die} needs a face from 0 to 5, not {step!r:.80}"
    legal = ", ".join(state.game.action_names[action] for action in state.legal_actions())
    return (
        f"{step!r:.80} is illegal for player {state.current_player} in round {state.round}; "
        f"legal actions: {legal}"
    )


def _check_outcome(line: _Line, record: Record) -> None:
    after = f"after step {len(record.steps)}"
    if line.finished != record.finished:
        truth = "is over" if record.finished else "goes on"
        raise JungleError(f"finished: is {json.dumps(line.finished)}, but the game {truth} {after}")
    if line.stars != record.stars:
        raise JungleError(
            f"stars: is {list(line.stars)!r:.80}, but {after} they are {list(record.stars)}"
        )


def _checked_agents(agents: Sequence[str] | None, players: int) -> tuple[str, ...]:
    if agents is None:
        return tuple(f"player_{seat}" for seat in range(players))
    names = tuple(agents) if isinstance(agents, Iterable) and not isinstance(agents, str) else ()
    if len(names) != players or not all(isinstance(name, str) for name in names):
        raise JungleError(f"agents must be {players} names, one for each seat, not {agents!r:.80}")
    return tuple(name.strip() for name in names)
