"""Unpacking the kernels' struct into the game's names."""

from collections.abc import Iterable, Sequence

from jungle_env.kernels import schema
from jungle_env.kernels.bits import indexes_of
from jungle_env.kernels.schema import NONE, Array
from jungle_env.layout import BONUSES, COLORS, DICE
from jungle_env.snapshot.data import Snapshot, Token
from jungle_env.tables import PHASES, Tables


def unpack(tables: Tables, structs: Array, legal_actions: Iterable[int] = ()) -> Snapshot:
    """Make the snapshot of an array of one struct. It calls no kernel, so any struct is safe."""
    field = {name: structs[name].tolist()[0] for name in schema.STATE.names or ()}
    return Snapshot(
        sheets=tuple(cells_in(tables, sheet) for sheet in field["sheets"][: field["players"]]),
        phase=PHASES[field["phase"]],
        round=field["round"],
        active_player=field["active"],
        turn_player=field["player"],
        table=faces_in(tables, field["table"]),
        rerolled=bool(field["rerolled"]),
        color=name_of(field["color"], COLORS),
        joker_die=lowest_die(field["jokers"]),
        hand=tokens_in(tables, field["hand"], field["table"]),
        spent=tuple(indexes_of(field["spent"])),
        fountain_roll=faces_in(tables, field["fountain_roll"]),
        bonus=name_of(field["bonus"], BONUSES),
        waiting_bonuses=bonuses_in(field["waiting"]),
        layout=tables.layout,
        stars=tuple(field["stars"][: field["players"]]),
        rolling_die=lowest_die(field["rolling"]),
        legal_actions=tuple(legal_actions),
    )


def cells_in(tables: Tables, sheet: int) -> tuple[str, ...]:
    return tuple(tables.layout.cells[cell] for cell in indexes_of(sheet))


def faces_in(tables: Tables, symbols: list[int]) -> tuple[str | None, ...]:
    return tuple(tables.symbols[symbol] or None for symbol in symbols)


def tokens_in(tables: Tables, hand: list[list[int]], table: list[int]) -> tuple[Token, ...]:
    dice = sorted(range(DICE), key=lambda die: table[die] != schema.JOKER)
    return tuple(Token(die, tables.symbols[token]) for die in dice for token in hand[die] if token)


def bonuses_in(counts: list[int]) -> tuple[str, ...]:
    return tuple(bonus for bonus, count in zip(BONUSES, counts, strict=True) for _ in range(count))


def name_of(number: int, names: Sequence[str]) -> str | None:
    return None if number == NONE else names[number]


def lowest_die(dice: int) -> int | None:
    return indexes_of(dice)[0] if dice else None
