"""What each legal action means to a player, found by trying it on a copy of the position."""

from dataclasses import dataclass

from jungle_env import State
from jungle_play.session.wording import (
    CATEGORIES,
    cells_in_words,
    counted,
    events_of,
    symbol_in_words,
)


@dataclass(frozen=True)
class Choice:
    """A click on one of `dice` or `cells` stands for it. `symbols` are the faces that depict it."""

    action: str
    label: str
    wins: str = ""
    color: str | None = None
    dice: tuple[int, ...] = ()
    cells: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()


def choices_in(state: State) -> list[Choice]:
    return [_choice(state, action) for action in state.legal_actions()]


def _choice(state: State, action: int) -> Choice:
    name, layout, seat = state.game.action_names[action], state.game.layout, state.turn_player
    family, _, detail = name.partition(":")
    after = state.clone()
    after.apply(action)
    if family == "color":
        dice = tuple(sorted({token.die for token in after.hand} | set(after.spent)))
        label = f"{detail.capitalize()}: {CATEGORIES[detail]}"
        return Choice(name, label, color=detail, dice=dice)
    if name == "joker:leave":
        return Choice(name, "Leave the joker")
    if family == "joker":
        first, _, second = detail.partition("+")
        symbols = (first, f"coconut:{second}") if second else (first,)
        return Choice(name, _sentence(symbol_in_words(detail)), color=state.color, symbols=symbols)
    if cells := tuple(cell for cell in after.sheet(seat) if cell not in state.sheet(seat)):
        color = next(color for color, own in layout.cells_by_color.items() if cells[0] in own)
        wins = events_of(state, action)[0].wins
        label = cells_in_words(layout, cells)
        if family == "fountain":
            label, color = f"{detail} column: {counted(len(cells), 'cell')}", detail
        return Choice(name, _sentence(label), wins, color, cells=cells)
    if name == "reroll":
        return Choice(name, "Roll again")
    return Choice(name, "Give up the bonus" if state.bonus else "Do not roll again")


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
