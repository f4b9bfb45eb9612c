"""What must hold in every position. The kernels count on it, so nothing else reaches them.

A sheet is judged by the order of its cells alone, not by whether some dice could have led to it.
"""

from collections import Counter

from jungle_env.errors import JungleError
from jungle_env.layout import DICE, symbol_color
from jungle_env.snapshot.data import Snapshot

_BEFORE_A_CROSS = ("roll", "reroll", "color", "joker", "fountain_roll", "fountain")
_WITH_A_COLOR = ("joker", "cross", "fountain_roll", "fountain")
_WITH_A_FOUNTAIN_ROLL = ("fountain_roll", "fountain")


def check_position(step: Snapshot) -> None:
    """Refuse sheets or a turn that no game could have, naming the field at fault."""
    _check_sheets(step)
    _check_big_stars(step)
    _check_turn(step)


def _check_sheets(step: Snapshot) -> None:
    for seat, sheet in enumerate(step.sheets):
        for cell in sheet:
            line, _, position = cell.rpartition(":")
            if line.startswith(("fountain", "coconut")) and position != "0":
                before = f"{line}:{int(position) - 1}"
                _require(before in sheet, f"sheets[{seat}]: {cell} cannot come before {before}")


def _check_big_stars(step: Snapshot) -> None:
    """Refuse a big star that was not won earlier in this round, as it would have ended the game."""
    layout, players = step.layout, step.players
    order = [(step.active_player + offset) % players for offset in range(players)]
    holders = [
        seat
        for seat in order
        if any(set(cells) <= set(step.sheets[seat]) for cells in layout.big_star_cells.values())
    ]
    have_crossed = order[: order.index(step.turn_player) + (step.phase not in _BEFORE_A_CROSS)]
    if not layout.finish_round and step.active_player not in holders:
        have_crossed = [seat for seat in have_crossed if seat == step.turn_player]
    for seat in holders:
        _require(seat in have_crossed, f"sheets[{seat}]: its big star would have ended the game")


def check_bonuses(step: Snapshot, waiting: list[str]) -> None:
    """Refuse bonuses that the sheet has not won, before packing could overflow their counts."""
    sheet = set(step.sheets[step.turn_player])
    won = Counter(prize.reward for prize in step.layout.prizes if set(prize.cells) <= sheet)
    if step.bonus:
        # What remains of a purple bonus came from one at least as large.
        unused = won - Counter(waiting)
        color = step.bonus.partition(":")[0]
        sources = [name for name in unused if name.startswith(color) and name >= step.bonus]
        _require(bool(sources), f"bonus: the sheet has not won {step.bonus!r}")
    _require(Counter(waiting) <= won, "waiting_bonuses: the sheet has not won all of these")
    _require(
        not waiting or step.phase in ("cross", "bonus"),
        f"waiting_bonuses: none can wait in phase {step.phase!r}",
    )
    _require(
        bool(step.spent) or not (waiting or step.bonus),
        "spent: a bonus is won by a cross, which spends a die",
    )


def _check_turn(step: Snapshot) -> None:
    phase = step.phase
    phases: tuple[str, ...]
    for key, present, phases in (
        ("color", step.color is not None, _WITH_A_COLOR),
        ("joker_die", step.joker_die is not None, ("joker",)),
        ("bonus", step.bonus is not None, ("bonus",)),
    ):
        _require(present == (phase in phases), f"{key}: does not fit phase {phase!r}")
    for key, present, phases in (
        ("hand", bool(step.hand), ("joker", "cross")),
        ("spent", bool(step.spent), ("cross", "bonus", *_WITH_A_FOUNTAIN_ROLL)),
        ("fountain_roll", any(step.fountain_roll), _WITH_A_FOUNTAIN_ROLL),
    ):
        _require(not present or phase in phases, f"{key}: must be empty in phase {phase!r}")
    _check_table(step)
    spent_colors = {symbol_color(step.table[die] or "") for die in step.spent} - {None}
    _require(len(spent_colors) <= 1, "spent: a turn spends dice of one colour")
    if step.color is not None:
        _check_chosen_dice(step, step.color)
    if phase in _WITH_A_FOUNTAIN_ROLL:
        _check_fountain_roll(step)


def _check_table(step: Snapshot) -> None:
    present = [face is not None for face in step.table]
    is_active = step.turn_player == step.active_player
    if step.phase == "roll":
        _require(is_active, "table: the others take their turns after the roll")
        _require(present == sorted(present, reverse=True), "table: dice are rolled lowest first")
    elif is_active:
        _require(all(present), "table: the active player has all five dice")
    _require(all(present[die] for die in step.spent), "spent: only dice on the table are spent")


def _check_chosen_dice(step: Snapshot, color: str) -> None:
    _require(
        step.phase == "joker" or (color == "blue") == (step.phase != "cross"),
        f"color: {color} does not fit phase {step.phase!r}",
    )
    for die, face in enumerate(step.table):
        tokens = [symbol for holder, symbol in step.hand if holder == die]
        spent = die in step.spent
        if face == "joker":
            size = 2 if color == "pink" else 1
            undecided = step.joker_die is not None and die >= step.joker_die
            most = 0 if undecided else size
            fits = len(tokens) <= most if spent else len(tokens) in (0, most)
            fits &= all(symbol_color(token) == color for token in tokens)
        elif symbol_color(face or "") == color:
            fits = tokens == [face] or (spent and not tokens)
        else:
            fits = not tokens and not spent
        if spent and len(tokens) == (2 if face == "joker" and color == "pink" else 1):
            fits &= tokens[0].startswith("butterfly")
        _require(fits, f"hand: the tokens of die {die} do not fit its face, colour and spending")


def _check_fountain_roll(step: Snapshot) -> None:
    rolled = [die for die in range(DICE) if step.fountain_roll[die]]
    expected = step.spent if step.phase == "fountain" else step.spent[: len(rolled)]
    _require(tuple(rolled) == expected, "fountain_roll: the spent dice are rolled, lowest first")
    _require(bool(step.spent), "spent: a fountain roll needs a die")


def _require(holds: bool, reason: str) -> None:
    if not holds:
        raise JungleError(f"impossible position: {reason}")
