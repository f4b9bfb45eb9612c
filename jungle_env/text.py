"""A position in words, for terminals and logs."""

from itertools import groupby
from textwrap import fill

from jungle_env.layout import Layout
from jungle_env.state import State

_CATEGORIES = {"green": "flowers", "blue": "fountain", "pink": "coconuts", "purple": "bananas"}


def prompt(state: State) -> str:
    """What is being decided or rolled, as the rest of a sentence about the player in turn."""
    if state.phase == "bonus":
        color, _, bananas = str(state.bonus).partition(":")
        gift = {
            "green": "any flower",
            "blue": "a cell in any fountain column",
            "pink": "the next coconut",
            "purple": f"bunches of up to {bananas} banana{'s in all' if bananas != '1' else ''}",
        }
        return f"has a {color} bonus and may cross {gift[color]}"
    crosses = {"green": "a flower", "pink": "the next coconut", "purple": "a bunch of bananas"}
    return {
        "roll": f"rolls die {state.rolling_die}",
        "reroll": "can use no colour and may roll again",
        "color": "chooses a colour",
        "joker": f"gives the joker on die {state.joker_die} a {state.color} role, or leaves it",
        "cross": f"crosses {crosses.get(str(state.color))}",
        "fountain_roll": f"rolls die {state.rolling_die} for the fountain",
        "fountain": "chooses a fountain column",
    }[state.phase]


def headline(state: State) -> str:
    if not state.is_terminal:
        return f"Round {state.round}: player {state.turn_player} {prompt(state)}"
    winners = [str(seat) for seat, stars in enumerate(state.stars) if stars == max(state.stars)]
    result = f"players {', '.join(winners)} share the win"
    if len(winners) == 1:
        result = f"player {winners[0]} wins"
    return f"Game over after round {state.round}: {result} with {max(state.stars)} stars"


def describe(state: State) -> str:
    lines = [headline(state), "table: " + _dice(state.table, state.spent)]
    if state.hand:
        lines.append("hand: " + "  ".join(f"{die}={symbol}" for die, symbol in state.hand))
    if any(state.fountain_roll):
        lines.append("fountain roll: " + _dice(state.fountain_roll, ()))
    if state.waiting_bonuses:
        lines.append("waiting bonuses: " + ", ".join(state.waiting_bonuses))
    for seat, stars in enumerate(state.stars):
        active = " (active)" if seat == state.active_player else ""
        lines += ["", f"player {seat}{active}: {stars} star{'s' * (stars != 1)}"]
        lines += _sheet(state.game.layout, set(state.sheet(seat)))
    if state.current_player is not None:
        names = ", ".join(state.game.action_names[action] for action in state.legal_actions())
        lines += ["", fill(f"legal: {names}", 100, subsequent_indent=" " * 7)]
    return "\n".join(lines)


def _dice(faces: tuple[str | None, ...], spent: tuple[int, ...]) -> str:
    shown = [f"{die}={face}{' (spent)' * (die in spent)}" for die, face in enumerate(faces) if face]
    return "  ".join(shown) or "empty"


def _sheet(layout: Layout, crossed: set[str]) -> list[str]:
    """A line for each category. A crossed cell is x; an open bunch shows its size."""
    sizes = [size for crate in layout.crates for size in crate.bunches]
    open_marks = dict(zip(layout.cells_by_color["purple"], map(str, sizes), strict=True))
    lines = []
    for color, cells in layout.cells_by_color.items():
        groups = []
        for line, members in groupby(cells, key=lambda cell: cell.rpartition(":")[0]):
            label = line.partition(":")[2]
            if color == "green":
                label += f" {layout.rows[int(label)].butterfly}"
            marks = "".join(
                "x" if cell in crossed else open_marks.get(cell, ".") for cell in members
            )
            groups.append(f"{label} [{marks}]".strip())
        lines.append(f"  {_CATEGORIES[color]:<9} {'  '.join(groups)}")
    return lines
