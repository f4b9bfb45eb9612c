"""What each legal action means to a player, found by trying it on a copy of the position."""

from dataclasses import dataclass

from jungle_env import State
from jungle_env.internal import events_of
from jungle_env.snapshot import ColorChosen, Crossed, JokerDecided, RerollDecided
from jungle_env.words.names import (
    CATEGORIES,
    cells_in_words,
    counted,
    prizes_in_words,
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
    return [choice_of(state, action) for action in state.legal_actions()]


def choice_of(state: State, action: int) -> Choice:
    name, layout = state.game.action_names[action], state.game.layout
    match events_of(state, action)[0]:
        case ColorChosen(color=color):
            after = state.clone()
            after.apply(action)
            dice = tuple(sorted({token.die for token in after.hand} | set(after.spent)))
            label = f"{color.capitalize()}: {CATEGORIES[color]}"
            return Choice(name, label, color=color, dice=dice)
        case JokerDecided(role=str(role)):
            first, _, second = role.partition("+")
            symbols = (first, f"coconut:{second}") if second else (first,)
            label = _capitalized(symbol_in_words(role))
            return Choice(name, label, color=state.color, symbols=symbols)
        case JokerDecided():
            return Choice(name, "Leave the joker")
        case Crossed(cells=cells, prizes=prizes):
            family, _, color = name.partition(":")
            if family == "fountain":
                label = f"{color} column: {counted(len(cells), 'cell')}"
            else:
                color = next(key for key, own in layout.cells_by_color.items() if cells[0] in own)
                label = cells_in_words(layout, cells)
            return Choice(name, _capitalized(label), prizes_in_words(prizes), color, cells=cells)
        case RerollDecided(again=again):
            return Choice(name, "Roll again" if again else "Do not roll again")
    return Choice(name, "Give up the bonus")


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
