"""What each legal action means to a player, found by trying it on a copy of the position."""

from dataclasses import dataclass

from jungle_env import State
from jungle_env.internal import events_of, snapshot_of
from jungle_env.layout import COLORS
from jungle_env.snapshot.events import ColorChosen, Crossed, JokerDecided, RerollDecided
from jungle_env.words.names import (
    cells_in_words,
    counted,
    prizes_in_words,
    symbol_in_words,
)
from jungle_env.words.rules import category_title, why_unusable
from jungle_eval.reports.move_marks import LEAVE_JOKER, color_dice, role_faces


@dataclass(frozen=True)
class Choice:
    """A legal action, which a click on its `dice` or `cells` plays. `symbols` depict it."""

    action: str
    label: str
    wins: str = ""
    color: str | None = None
    dice: tuple[int, ...] = ()
    cells: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()


def choices_in(state: State) -> list[Choice]:
    """List the legal actions in their order, except that giving something up comes last."""
    choices = [choice_of(state, action) for action in state.legal_actions()]
    return sorted(choices, key=lambda choice: choice.action in ("pass", LEAVE_JOKER))


def unusable_colors(state: State) -> dict[str, str]:
    """Say why each colour that is not on offer cannot be chosen, at the start of a turn."""
    if state.phase not in ("color", "reroll"):
        return {}
    legal, snapshot = _legal_names(state), snapshot_of(state)
    return {c: why_unusable(snapshot, c) for c in COLORS if f"color:{c}" not in legal}


def choice_of(state: State, action: int) -> Choice:
    name, layout = state.game.action_names[action], state.game.layout
    match events_of(state, action)[0]:
        case ColorChosen(color=color):
            return Choice(name, category_title(color), color=color, dice=color_dice(state, action))
        case JokerDecided(role=str(role)):
            label = _capitalized(symbol_in_words(role))
            return Choice(name, label, color=state.color, symbols=role_faces(role))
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


def _legal_names(state: State) -> list[str]:
    return [state.game.action_names[action] for action in state.legal_actions()]


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
