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

_LEAVE_JOKER = "joker:leave"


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
    return sorted(choices, key=lambda choice: choice.action in ("pass", _LEAVE_JOKER))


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
            return Choice(name, category_title(color), color=color, dice=_dice_for(state, action))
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


def _dice_for(state: State, color_action: int) -> tuple[int, ...]:
    """List the dice of a colour, and the jokers too if it cannot be played without one."""
    after = state.clone()
    after.apply(color_action)
    dice = {token.die for token in after.hand} | set(after.spent)
    while after.phase == "joker":
        if _LEAVE_JOKER not in _legal_names(after):
            dice |= {die for die, face in enumerate(state.table) if face == "joker"}
            break
        after.apply(state.game.action_id(_LEAVE_JOKER))
    return tuple(sorted(dice))


def _legal_names(state: State) -> list[str]:
    return [state.game.action_names[action] for action in state.legal_actions()]


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
