"""Packing a position's names into the kernels' struct, and refusing an impossible one."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from jungle_env.errors import JungleError, suggest, whole_number
from jungle_env.kernels import one_game, schema
from jungle_env.kernels.bits import word_of
from jungle_env.kernels.schema import NONE, Array, Struct
from jungle_env.layout import BONUSES, COLORS, DICE
from jungle_env.snapshot.checks import check_bonuses, check_position
from jungle_env.snapshot.data import Position
from jungle_env.snapshot.unpacking import unpack
from jungle_env.tables import PHASES, Tables

MAX_ROUND = 10**9


def pack_step(tables: Tables, players: int, position: Position) -> Array:
    """Pack exactly this position, which must be a decision, a roll or the end of the game."""
    structs = pack(tables, players, position)
    given = unpack(tables, structs)
    # The rules decide whether this is a step: they must leave it as it is, or lead back to it.
    earlier = {"reroll": schema.COLOR, "over": schema.TURN_OVER}
    structs["phase"] = earlier.get(given.phase, PHASES.index(given.phase))
    one_game.settle(tables.compiled, structs)
    is_stuck = not given.is_terminal and one_game.legal_from(tables.compiled, structs, 0) == NONE
    if is_stuck or unpack(tables, structs) != given:
        raise JungleError(f"phase: the rules have no {given.phase!r} step in this position")
    return structs


def pack(tables: Tables, players: int, position: Position) -> Array:
    """Check a position and pack it into an array of one struct, which is not yet settled."""
    structs = np.zeros(1, schema.STATE)
    struct = structs[0]
    struct.players = players
    struct.phase = _index("phase", position.phase, PHASES)
    struct.round = whole_number("round", position.round, 1, MAX_ROUND)
    struct.active = whole_number("active_player", position.active_player, 0, players - 1)
    struct.player = whole_number("turn_player", position.turn_player, 0, players - 1)
    struct.rerolled = position.rerolled
    struct.color = NONE if position.color is None else _index("color", position.color, COLORS)
    struct.bonus = NONE if position.bonus is None else _index("bonus", position.bonus, BONUSES)
    struct.table = _faces(tables, "table", position.table)
    struct.fountain_roll = _faces(tables, "fountain_roll", position.fountain_roll)
    spent = [whole_number("spent: a die", die, 0, DICE - 1) for die in position.spent]
    _refuse_repeats("spent", spent, range(DICE))
    struct.spent = word_of(spent)
    _fill_sheets(tables, struct, position.sheets)
    _fill_hand(tables, struct, position.hand)
    waiting = [_index("waiting_bonuses", name, BONUSES) for name in position.waiting_bonuses]
    check_bonuses(unpack(tables, structs), [BONUSES[bonus] for bonus in waiting])
    struct.waiting = [waiting.count(bonus) for bonus in range(len(BONUSES))]

    if position.joker_die is not None:
        first = whole_number("joker_die", position.joker_die, 0, DICE - 1)
        if struct.table[first] != schema.JOKER:
            raise JungleError(f"joker_die: die {first} does not show a joker")
        struct.jokers = word_of(at for at in range(first, DICE) if struct.table[at] == schema.JOKER)
    if struct.phase == schema.ROLL:
        struct.rolling = word_of(die for die in range(DICE) if not struct.table[die])
    elif struct.phase == schema.FOUNTAIN_ROLL:
        struct.rolling = word_of(die for die in spent if not struct.fountain_roll[die])

    check_position(unpack(tables, structs))
    return structs


def in_order_of_dice(tables: Tables, table: Sequence[str | None]) -> tuple[str | None, ...]:
    """Put each face on a die that has it, moving as few of them as possible."""
    _check_dice_count("table", table)
    dice = tables.layout.dice
    known = list(dict.fromkeys(face for die in dice for face in die))
    given = [None if face is None else known[_index("table", face, known)] for face in table]
    fitting = [
        order
        for order in permutations(given)
        if all(face is None or face in die for face, die in zip(order, dice, strict=True))
    ]
    if not fitting:
        faces = dict.fromkeys(filter(None, given))
        places = {face: [at for at, die in enumerate(dice) if face in die] for face in faces}
        hint = "; ".join(f"{face} is on the dice {on}" for face, on in places.items())
        raise JungleError(f"table: no roll shows these faces together, in any order: {hint}")
    return max(fitting, key=lambda order: sum(a == b for a, b in zip(order, given, strict=True)))


def _fill_sheets(tables: Tables, struct: Struct, sheets: Sequence[Sequence[str]]) -> None:
    if len(sheets) != struct.players:
        raise JungleError(f"sheets: expected one for each of {struct.players} players")
    compiled = tables.compiled[0]
    star_cells = compiled.prize_cells[compiled.prize_reward == schema.STAR]
    for seat, cells in enumerate(sheets):
        crossed = [_index(f"sheets[{seat}]", cell, tables.layout.cells) for cell in cells]
        _refuse_repeats(f"sheets[{seat}]", crossed, tables.layout.cells)
        struct.sheets[seat] = sheet = word_of(crossed)
        struct.stars[seat] = (star_cells & ~sheet == 0).sum()


def _fill_hand(tables: Tables, struct: Struct, tokens: Sequence[tuple[int, str]]) -> None:
    known = tables.symbols[schema.ELEPHANT :]
    held: Counter[int] = Counter()
    for die, symbol in tokens:
        if held[whole_number("hand: a die", die, 0, DICE - 1)] == 2:
            raise JungleError(f"hand: die {die} has too many tokens")
        struct.hand[die, held[die]] = schema.ELEPHANT + _index("hand", symbol, known)
        held[die] += 1


def _check_dice_count(key: str, faces: Sequence[str | None]) -> None:
    if len(faces) != DICE:
        raise JungleError(f"{key}: expected {DICE} dice, each a face or None, not {len(faces)}")


def _faces(tables: Tables, key: str, faces: Sequence[str | None]) -> list[int]:
    _check_dice_count(key, faces)
    symbols = tables.compiled[0].faces
    return [
        schema.NOTHING
        if face is None
        else symbols[die, _index(f"{key}: die {die}", face, tables.layout.dice[die])]
        for die, face in enumerate(faces)
    ]


def _index(key: str, name: object, known: Sequence[str]) -> int:
    plain = "".join(name.split()).lower() if isinstance(name, str) else None
    if plain not in known:
        raise JungleError(f"{key}: there is no {name!r:.80}; {suggest(name, known)}")
    return known.index(plain)


def _refuse_repeats(key: str, indexes: list[int], names: Sequence[object]) -> None:
    """Refuse a repeated entry, which is most likely a typo for another."""
    for index, count in Counter(indexes).items():
        if count > 1:
            raise JungleError(f"{key}: {names[index]} is listed more than once")
