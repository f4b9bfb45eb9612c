"""Building a state from names, and refusing one that no game could be in."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from jungle_env.errors import JungleError, listed, suggest, whole_number
from jungle_env.kernels import one_game, schema
from jungle_env.kernels.bits import word_of
from jungle_env.kernels.schema import NONE
from jungle_env.layout import BONUSES, COLORS, DICE, MAX_CELLS
from jungle_env.position_checks import check_big_stars, check_bonuses, check_sheets, check_turn
from jungle_env.state import State
from jungle_env.tables import PHASES

if TYPE_CHECKING:
    from jungle_env.game import Game

MAX_ROUND = 10**9
NO_DICE = (None,) * DICE


@dataclass(frozen=True)
class Position:
    """All that a state holds and that does not follow from the rest, in the game's words."""

    sheets: tuple[tuple[str, ...], ...]
    phase: str
    round: int = 1
    active_player: int = 0
    turn_player: int = 0
    table: tuple[str | None, ...] = NO_DICE
    rerolled: bool = False
    color: str | None = None
    joker_die: int | None = None
    hand: tuple[tuple[int, str], ...] = ()
    spent: tuple[int, ...] = ()
    fountain_roll: tuple[str | None, ...] = NO_DICE
    bonus: str | None = None
    waiting_bonuses: tuple[str, ...] = ()


def describe(state: State) -> Position:
    return Position(
        sheets=tuple(state.sheet(player) for player in range(state.game.players)),
        phase=state.phase,
        round=state.round,
        active_player=state.active_player,
        turn_player=state.turn_player,
        table=state.table,
        rerolled=bool(state._field("rerolled")),
        color=state.color,
        joker_die=state.joker_die,
        hand=tuple((die, symbol) for die, symbol in state.hand),
        spent=state.spent,
        fountain_roll=state.fountain_roll,
        bonus=state.bonus,
        waiting_bonuses=state.waiting_bonuses,
    )


def start_of_turn(
    game: "Game", sheets: Any, table: Any, active: int, current: int | None, round: int
) -> State:
    for key, items in (("sheets", sheets), ("table", table)):
        if isinstance(items, Set):
            raise JungleError(f"{key}: expected a list, not a set, which has no order")
    if current is not None:
        whole_number("current_player", current, 0, game.players - 1)
    sheets = [()] * game.players if sheets is None else _as_tuple("sheets", sheets)
    position = Position(
        sheets=tuple(_as_tuple(f"sheets[{seat}]", cells) for seat, cells in enumerate(sheets)),
        phase="roll" if table is None else "color",
        round=round,
        active_player=active,
        turn_player=active if current is None else current,
        table=NO_DICE if table is None else _as_tuple("table", table),
    )
    state = _assemble(game, position)
    one_game.settle(game._tables.compiled, state._records)
    return state


def restore(game: "Game", position: Position) -> State:
    """The state that is exactly this position, which must be a step of a game or its end."""
    state = _assemble(game, position)
    settled = state.clone()
    # The rules decide whether this is a step: they must leave it as it is, or lead back to it.
    earlier = {"reroll": schema.COLOR, "over": schema.TURN_OVER}
    settled._records["phase"] = earlier.get(state.phase, PHASES.index(state.phase))
    one_game.settle(game._tables.compiled, settled._records)
    if describe(settled) != describe(state) or not (settled.is_terminal or settled.legal_actions()):
        raise JungleError(f"phase: the rules have no {state.phase!r} step in this position")
    return settled


def _assemble(game: "Game", position: Position) -> State:
    state = State(game, game._blank_records(1))
    record, last_seat = state._records[0], game.players - 1
    record.phase = _index("phase", position.phase, PHASES)
    record.round = whole_number("round", position.round, 1, MAX_ROUND)
    record.active = whole_number("active_player", position.active_player, 0, last_seat)
    record.player = whole_number("turn_player", position.turn_player, 0, last_seat)
    record.rerolled = position.rerolled
    record.color = NONE if position.color is None else _index("color", position.color, COLORS)
    record.bonus = NONE if position.bonus is None else _index("bonus", position.bonus, BONUSES)
    record.table = _faces(game, "table", position.table)
    record.fountain_roll = _faces(game, "fountain_roll", position.fountain_roll)
    spent = [whole_number("spent: a die", die, 0, DICE - 1) for die in position.spent]
    _refuse_repeats("spent", spent, range(DICE))
    record.spent = word_of(spent)
    _fill_sheets(state, position.sheets)
    _fill_hand(state, position.hand)

    waiting = Counter(_index("waiting_bonuses", name, BONUSES) for name in position.waiting_bonuses)
    check_bonuses(state, [BONUSES[bonus] for bonus in waiting.elements()])
    record.waiting = [waiting[bonus] for bonus in range(len(BONUSES))]
    if position.joker_die is not None:
        first = whole_number("joker_die", position.joker_die, 0, DICE - 1)
        if state.table[first] != "joker":
            raise JungleError(f"joker_die: die {first} does not show a joker")
        record.jokers = word_of(die for die in range(first, DICE) if state.table[die] == "joker")
    if state.phase == "roll":
        record.rolling = word_of(die for die in range(DICE) if not state.table[die])
    elif state.phase == "fountain_roll":
        record.rolling = word_of(die for die in state.spent if not state.fountain_roll[die])

    check_sheets(state)
    check_big_stars(state)
    check_turn(state)
    return state


def _fill_sheets(state: State, sheets: Sequence[Sequence[str]]) -> None:
    game, record = state.game, state._records[0]
    if len(sheets) != game.players:
        raise JungleError(f"sheets: expected one for each of {game.players} players")
    compiled = game._tables.compiled[0]
    star_cells = compiled.prize_cells[compiled.prize_reward == schema.STAR]
    for seat, cells in enumerate(sheets):
        crossed = [_index(f"sheets[{seat}]", cell, game.layout.cells) for cell in cells]
        _refuse_repeats(f"sheets[{seat}]", crossed, game.layout.cells)
        record.sheets[seat] = sheet = word_of(crossed)
        record.stars[seat] = (star_cells & ~sheet == 0).sum()


def _fill_hand(state: State, tokens: Sequence[tuple[int, str]]) -> None:
    symbols, hand = state._tables.symbols, state._records[0].hand
    held: Counter[int] = Counter()
    for die, symbol in tokens:
        if held[whole_number("hand: a die", die, 0, DICE - 1)] == 2:
            raise JungleError(f"hand: die {die} has too many tokens")
        hand[die, held[die]] = schema.ELEPHANT + _index("hand", symbol, symbols[schema.ELEPHANT :])
        held[die] += 1


def _faces(game: "Game", key: str, faces: Sequence[str | None]) -> list[int]:
    if len(faces) != DICE:
        raise JungleError(f"{key}: expected {DICE} dice, each a face or None, not {len(faces)}")
    symbols = game._tables.compiled[0].faces
    return [
        schema.NOTHING
        if face is None
        else symbols[die, _index(f"{key}: die {die}", face, game.layout.dice[die])]
        for die, face in enumerate(faces)
    ]


def _index(key: str, name: object, known: Sequence[str]) -> int:
    plain = "".join(name.split()).lower() if isinstance(name, str) else None
    if plain not in known:
        raise JungleError(f"{key}: there is no {name!r:.80}; {suggest(name, known)}")
    return known.index(plain)


def _refuse_repeats(key: str, indexes: list[int], names: Sequence[object]) -> None:
    """A repeat is most likely a slip for something else."""
    for index, count in Counter(indexes).items():
        if count > 1:
            raise JungleError(f"{key}: {names[index]} is listed more than once")


def _as_tuple(key: str, items: Any) -> tuple[Any, ...]:
    return listed(key, items, MAX_CELLS)
