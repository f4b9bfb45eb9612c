"""A whole position in few characters. Version 2 of the prompt pins this text."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from jungle_env.layout import COLORS, Layout
from jungle_env.snapshot.data import Snapshot
from jungle_env.words.sheet import prize_mark


def position_lines(snapshot: Snapshot) -> list[str]:
    """Describe every field of a decision, and the prizes, which differ within a family."""
    lines = [
        f"Junglefeest, round {snapshot.round}. You are player {snapshot.turn_player}. "
        f"Player {snapshot.active_player} rolled{' again' * snapshot.rerolled}. Play to win.",
        "Key: x crossed, o open, * star, (pink) bonus. Places count from 0.",
    ]
    for seat, cells in enumerate(snapshot.sheets):
        you = " (you)" * (seat == snapshot.turn_player)
        lines += ["", f"Player {seat}{you}, stars: {snapshot.stars[seat]}"]
        lines += _sheet(snapshot.layout, set(cells))
    facts = {
        "Table": _dice(snapshot.table),
        "Spent dice": " ".join(map(str, snapshot.spent)),
        "Colour": snapshot.color,
        "Hand": " ".join(f"{die}={symbol}" for die, symbol in snapshot.hand),
        "Joker on die": "" if snapshot.joker_die is None else str(snapshot.joker_die),
        "Fountain roll": _dice(snapshot.fountain_roll),
        "Bonus": snapshot.bonus,
        "Waiting bonuses": " ".join(snapshot.waiting_bonuses),
        "Decision": snapshot.phase,
    }
    return [*lines, "", *(f"{label}: {fact}" for label, fact in facts.items() if fact)]


def _sheet(layout: Layout, crossed: set[str]) -> Iterator[str]:
    def line(name: str, after: Sequence[str], note: str = "") -> str:
        marks = ("ox"[f"{name}:{at}" in crossed] + text for at, text in enumerate(after))
        return f"{name}{note} {' '.join(marks)}"

    has_kinds = len({kind for row in layout.rows for kind in row.flowers}) > 1
    for number, row in enumerate(layout.rows):
        cells = zip_longest(row.flowers, row.between, fillvalue="")
        after = [f"={kind}" * has_kinds + prize_mark(between, " ") for kind, between in cells]
        yield line(f"flower:{number}", after, f" {row.butterfly}")
        if any(row.below):
            yield f"with the flower below: {_placed(row.below)}"
    for color, column in zip(COLORS, layout.columns, strict=True):
        yield line(f"fountain:{color}", [prize_mark(prize) for prize in column])
    if any(layout.row_prizes):
        yield f"in all four columns: {_placed(layout.row_prizes)}"
    yield line("coconut", [prize_mark(prize) for prize in layout.coconuts])
    for number, crate in enumerate(layout.crates):
        sizes = [f"={size}" for size in crate.bunches]
        yield line(f"banana:{number}", sizes) + prize_mark(crate.prize, " ")


def _placed(prizes: Sequence[str]) -> str:
    return " ".join(f"{at}={prize_mark(prize)}" for at, prize in enumerate(prizes) if prize)


def _dice(faces: Sequence[str | None]) -> str:
    return " ".join(f"{die}={face}" for die, face in enumerate(faces) if face)
