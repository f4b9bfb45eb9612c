"""What ends a game, and where on a sheet each star was won."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from jungle_env.layout import COLORS
from jungle_env.snapshot.data import Snapshot
from jungle_env.words.names import CATEGORIES, names_in_words
from jungle_env.words.rules import big_star_goal


class ScorePart(NamedTuple):
    """The stars of one category, its big star included. `places` is empty if there are none."""

    category: str
    stars: int
    places: str


def what_ended(snapshot: Snapshot, names: Sequence[str]) -> str:
    """Say which big stars ended a finished game."""
    deeds = [
        f"{name} won a big star by crossing {big_star_goal(snapshot.layout, color)}"
        for seat, name in enumerate(names)
        for color in COLORS
        if _has_big_star(snapshot, seat, color)
    ]
    return f"The game ended because {names_in_words(deeds, ', and ')}."


def last_round(snapshot: Snapshot, names: Sequence[str]) -> str | None:
    """Write the warning for a game that goes on after a big star has been won, or return None."""
    holders = [
        seat
        for seat in range(snapshot.players)
        if any(_has_big_star(snapshot, seat, color) for color in COLORS)
    ]
    if snapshot.is_terminal or not holders:
        return None
    ends_with_round = snapshot.layout.finish_round or snapshot.active_player in holders
    who = names_in_words(names[seat] for seat in holders)
    return f"Last {'round' if ends_with_round else 'turn'}: {who} won a big star."


def forfeit_status(name: str) -> str:
    return f"{name} made no legal move here, and forfeits the game"


def score_parts(snapshot: Snapshot, seat: int) -> list[ScorePart]:
    """Split a seat's score by category."""
    layout, crossed = snapshot.layout, set(snapshot.sheets[seat])
    won = [cells for cells, prize in layout.prizes if prize == "star" and crossed >= set(cells)]
    parts = []
    for color in COLORS:
        places = [_place(cells) for cells in won if cells[0] in layout.cells_by_color[color]]
        places += ["the big star"] * _has_big_star(snapshot, seat, color)
        told = [place if n == 1 else f"{n} in {place}" for place, n in Counter(places).items()]
        parts.append(ScorePart(CATEGORIES[color].capitalize(), len(places), ", ".join(told)))
    return parts


def _has_big_star(snapshot: Snapshot, seat: int, color: str) -> bool:
    return set(snapshot.sheets[seat]).issuperset(snapshot.layout.big_star_cells[color])


def _place(cells: Sequence[str]) -> str:
    family, line, *_ = cells[0].split(":")
    if family == "fountain":
        height = int(cells[0].rpartition(":")[2]) + 1
        return f"row {height}" if len(cells) > 1 else f"cell {height} of the {line} column"
    number = int(line) + 1
    if family == "flower":
        is_one_row = cells[-1].split(":")[1] == line
        return f"row {number}" if is_one_row else f"rows {number} and {number + 1}"
    return f"{'crate' if family == 'banana' else 'coconut'} {number}"
