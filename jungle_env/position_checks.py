"""What must hold in every position. The kernels count on it, so nothing else reaches them.

A sheet is judged by the order of its cells alone, not by whether some dice could have led to it.
"""

from collections import Counter

from jungle_env.errors import JungleError
from jungle_env.layout import COLORS, DICE
from jungle_env.state import State

_BEFORE_A_CROSS = ("roll", "reroll", "color", "joker", "fountain_roll", "fountain")
_WITH_A_COLOR = ("joker", "cross", "fountain_roll", "fountain")
_WITH_A_FOUNTAIN_ROLL = ("fountain_roll", "fountain")


def check_sheets(state: State) -> None:
    for seat in range(state.game.players):
        sheet = state.sheet(seat)
        for cell in sheet:
            line, _, position = cell.rpartition(":")
            if line.startswith(("fountain", "coconut")) and position != "0":
                before = f"{line}:{int(position) - 1}"
                _require(before in sheet, f"sheets[{seat}]: {cell} cannot come before {before}")


def check_big_stars(state: State) -> None:
    """A big star ends the game, so it can only have been won earlier in this round."""
    layout, players = state.game.layout, state.game.players
    order = [(state.active_player + offset) % players for offset in range(players)]
    holders = [
        seat
        for seat in order
        if any(set(cells) <= set(state.sheet(seat)) for cells in layout.big_star_cells.values())
    ]
    have_crossed = order[: order.index(state.turn_player) + (state.phase not in _BEFORE_A_CROSS)]
    if not layout.finish_round and state.active_player not in holders:
        have_crossed = [seat for seat in have_crossed if seat == state.turn_player]
    for seat in holders:
        _require(seat in have_crossed, f"sheets[{seat}]: its big star would have ended the game")


def check_bonuses(state: State, waiting: list[str]) -> None:
    sheet = set(state.sheet(state.turn_player))
    won = Counter(prize.reward for prize in state.game.layout.prizes if set(prize.cells) <= sheet)
    if state.bonus:
        # What remains of a purple bonus came from one at least as large.
        unused = won - Counter(waiting)
        color = state.bonus.partition(":")[0]
        sources = [name for name in unused if name.startswith(color) and name >= state.bonus]
        _require(bool(sources), f"bonus: the sheet has not won {state.bonus!r}")
    _require(Counter(waiting) <= won, "waiting_bonuses: the sheet has not won all of these")
    _require(
        not waiting or state.phase in ("cross", "bonus"),
        f"waiting_bonuses: none can wait in phase {state.phase!r}",
    )
    _require(
        bool(state.spent) or not (waiting or state.bonus),
        "spent: a bonus is won by a cross, which spends a die",
    )


def check_turn(state: State) -> None:
    phase = state.phase
    phases: tuple[str, ...]
    for key, present, phases in (
        ("color", state.color is not None, _WITH_A_COLOR),
        ("joker_die", state.joker_die is not None, ("joker",)),
        ("bonus", state.bonus is not None, ("bonus",)),
    ):
        _require(present == (phase in phases), f"{key}: does not fit phase {phase!r}")
    for key, present, phases in (
        ("hand", bool(state.hand), ("joker", "cross")),
        ("spent", bool(state.spent), ("cross", "bonus", *_WITH_A_FOUNTAIN_ROLL)),
        ("fountain_roll", any(state.fountain_roll), _WITH_A_FOUNTAIN_ROLL),
    ):
        _require(not present or phase in phases, f"{key}: must be empty in phase {phase!r}")
    _check_table(state)
    spent_colors = {_color_of(state, state.table[die]) for die in state.spent} - {None}
    _require(len(spent_colors) <= 1, "spent: a turn spends dice of one colour")
    if state.color is not None:
        _check_chosen_dice(state, state.color)
    if phase in _WITH_A_FOUNTAIN_ROLL:
        _check_fountain_roll(state)


def _check_table(state: State) -> None:
    present = [face is not None for face in state.table]
    is_active = state.turn_player == state.active_player
    if state.phase == "roll":
        _require(is_active, "table: the others take their turns after the roll")
        _require(present == sorted(present, reverse=True), "table: dice are rolled lowest first")
    elif is_active:
        _require(all(present), "table: the active player has all five dice")
    _require(all(present[die] for die in state.spent), "spent: only dice on the table are spent")


def _check_chosen_dice(state: State, color: str) -> None:
    _require(
        state.phase == "joker" or (color == "blue") == (state.phase != "cross"),
        f"color: {color} does not fit phase {state.phase!r}",
    )
    for die, face in enumerate(state.table):
        tokens = [token.symbol for token in state.hand if token.die == die]
        spent = die in state.spent
        if face == "joker":
            size = 2 if color == "pink" else 1
            undecided = state.joker_die is not None and die >= state.joker_die
            most = 0 if undecided else size
            fits = len(tokens) <= most if spent else len(tokens) in (0, most)
            fits &= all(_color_of(state, token) == color for token in tokens)
        elif _color_of(state, face) == color:
            fits = tokens == [face] or (spent and not tokens)
        else:
            fits = not tokens and not spent
        if spent and len(tokens) == (2 if face == "joker" and color == "pink" else 1):
            fits &= tokens[0].startswith("butterfly")
        _require(fits, f"hand: the tokens of die {die} do not fit its face, colour and spending")


def _check_fountain_roll(state: State) -> None:
    rolled = [die for die in range(DICE) if state.fountain_roll[die]]
    expected = state.spent if state.phase == "fountain" else state.spent[: len(rolled)]
    _require(tuple(rolled) == expected, "fountain_roll: the spent dice are rolled, lowest first")
    _require(bool(state.spent), "spent: a fountain roll needs a die")


def _color_of(state: State, symbol: str | None) -> str | None:
    tables = state._tables
    number = tables.compiled[0].symbol_color[tables.symbol_ids[symbol or ""]]
    return COLORS[number] if number >= 0 else None


def _require(holds: bool, reason: str) -> None:
    if not holds:
        raise JungleError(f"impossible position: {reason}")
