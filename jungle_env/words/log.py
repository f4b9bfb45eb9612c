"""Events and positions as text for programmers, with the names of actions and numbers from 0."""

from collections.abc import Sequence
from textwrap import fill

from jungle_env.snapshot import events
from jungle_env.snapshot.data import Snapshot
from jungle_env.words.names import counted, prizes_in_words
from jungle_env.words.sentences import headline, plain_deed
from jungle_env.words.sheet import WIDTH, legend_lines, sheet_lines


def log_line(event: events.Event) -> str:
    """Describe an event in one line."""
    line = f"player {event.seat} {_deed(event)}"
    if isinstance(event, events.TableRolled):
        return f"round {event.round}: {line}"
    if isinstance(event, events.Decision) and event.forced:
        line += " (forced)"
    if isinstance(event, events.Crossed) and event.prizes:
        line += f" and wins {prizes_in_words(event.prizes, bonus_name=str)}"
    return line


def describe(
    snapshot: Snapshot, ending: str | None = None, names: Sequence[str] | None = None
) -> str:
    """Describe the dice, sheets and legal actions. `ending` is the headline of a stopped game.

    With `names` the text is for people, so dice count from 1 and actions have no ids.
    """
    lines = [ending or headline(snapshot, names), *dice_lines(snapshot, 1 if names else 0)]
    lines += sheets_lines(snapshot, names)
    lines += ["", *legend_lines(snapshot.layout)]
    if not (ending or snapshot.is_terminal or snapshot.is_chance):
        actions, form = snapshot.action_names, "{1}" if names else "{0}={1}"
        legal = "  ".join(form.format(action, actions[action]) for action in snapshot.legal_actions)
        lines += [
            "",
            fill(f"legal: {legal}", WIDTH, subsequent_indent=" " * 7, break_on_hyphens=False),
        ]
    return "\n".join(lines)


def dice_lines(snapshot: Snapshot, first: int = 0) -> list[str]:
    """Describe the table, hand, fountain roll and waiting bonuses. Dice count from `first`."""
    lines = ["table: " + _dice(snapshot.table, snapshot.spent, first)]
    if snapshot.hand:
        lines.append("hand: " + "  ".join(f"{first + die}={face}" for die, face in snapshot.hand))
    if any(snapshot.fountain_roll):
        lines.append("fountain roll: " + _dice(snapshot.fountain_roll, first=first))
    if snapshot.waiting_bonuses:
        lines.append("waiting bonuses: " + ", ".join(snapshot.waiting_bonuses))
    return lines


def sheets_lines(snapshot: Snapshot, names: Sequence[str] | None = None) -> list[str]:
    """Describe each player's stars and sheet, after an empty line."""
    lines = []
    for seat, stars in enumerate(snapshot.stars):
        active = " (active)" if seat == snapshot.active_player else ""
        name = names[seat] if names else f"player {seat}"
        lines += ["", f"{name}{active}: {counted(stars, 'star')}"]
        lines += sheet_lines(snapshot, seat)
    return lines


def _deed(event: events.Event) -> str:
    match event:
        case events.TableRolled(faces=faces):
            return f"rolls {_dice(faces)}"
        case events.FountainRolled(faces=faces, can_cross=can_cross):
            failure = "" if can_cross else ", and can cross nothing"
            return f"rolls {_dice(faces)} for the fountain{failure}"
        case events.Crossed(cells=cells, bonus=bonus):
            return f"crosses {', '.join(cells)}" + (f" with the {bonus} bonus" if bonus else "")
        case events.JokerDecided(die=die, role=None):
            return f"leaves the joker on die {die}"
        case events.JokerDecided(die=die, role=role):
            return f"uses the joker on die {die} as {role}"
        case events.BonusGivenUp(bonus=bonus):
            return f"gives up the {bonus} bonus"
    return plain_deed(event)


def _dice(faces: Sequence[str | None], spent: tuple[int, ...] = (), first: int = 0) -> str:
    rolled = [(die, face) for die, face in enumerate(faces) if face]
    shown = [f"{first + die}={face}{' (spent)' * (die in spent)}" for die, face in rolled]
    return "  ".join(shown) or "empty"
