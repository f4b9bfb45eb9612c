"""Positions and steps in words, for terminals and logs."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from textwrap import fill

from jungle_env.layout import Layout
from jungle_env.state import State

_CATEGORIES = {"green": "flowers", "blue": "fountain", "pink": "coconuts", "purple": "bananas"}


class Scene(State):
    """A copy of a state whose text starts with the events that led to it."""

    __slots__ = ("_ending", "_events")

    def __init__(self, state: State, events: Sequence[str], ending: str | None) -> None:
        super().__init__(state.game, state.clone()._records)
        self._events, self._ending = tuple(events), ending

    def __str__(self) -> str:
        story = "".join(f"- {event}\n" for event in self._events)
        return story + "\n" * bool(story) + describe(self, self._ending)


def narrate(state: State, action: int) -> list[str]:
    """What a legal step leads to, a line for each event. A roll is told once it is complete."""
    after = state.clone()
    after.apply(action)
    if not state.is_chance:
        events = [_decision(state, action, after)]
    elif after.phase == state.phase and after.round == state.round:
        return []
    else:
        events = [_roll(state, action, after)]
    players = state.game.players
    first = _turn_number(state) + (state.phase != "roll")
    for turn in range(first, _turn_number(after) + after.is_terminal):
        seat = (state.active_player + turn - (state.round - 1) * players) % players
        events.append(f"player {seat} can use no colour")
    return events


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
    best = max(state.stars)
    return f"Game over after round {state.round}: {result} with {best} star{'s' * (best != 1)}"


def describe(state: State, ending: str | None = None) -> str:
    """`ending` is the headline of a game that was stopped before the rules ended it."""
    lines = [ending or headline(state), "table: " + _dice(state.table, state.spent)]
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
    if state.current_player is not None and not ending:
        names = state.game.action_names
        legal = "  ".join(f"{action}={names[action]}" for action in state.legal_actions())
        lines += [
            "",
            fill(f"legal: {legal}", 100, subsequent_indent=" " * 7, break_on_hyphens=False),
        ]
    return "\n".join(lines)


def _turn_number(state: State) -> int:
    players = state.game.players
    return (state.round - 1) * players + (state.turn_player - state.active_player) % players


def _roll(state: State, face: int, after: State) -> str:
    die, is_table = state.rolling_die, state.phase == "roll"
    assert die is not None
    faces = list(state.table if is_table else state.fountain_roll)
    faces[die] = state.game.layout.dice[die][face]
    roll = f"player {state.turn_player} rolls {_dice(faces, ())}"
    if is_table:
        return f"round {state.round}: {roll}"
    return f"{roll} for the fountain{', and can cross nothing' * (after.phase != 'fountain')}"


def _decision(state: State, action: int, after: State) -> str:
    layout, player, name = state.game.layout, state.turn_player, state.game.action_names[action]
    before, sheet = set(state.sheet(player)), after.sheet(player)
    if crossed := [cell for cell in sheet if cell not in before]:
        deed = f"crosses {', '.join(crossed)}"
        if state.bonus:
            deed += f" with the {state.bonus} bonus"
    elif state.phase == "color":
        deed = f"chooses {name.removeprefix('color:')}"
    elif name == "joker:leave":
        deed = f"leaves the joker on die {state.joker_die}"
    elif state.phase == "joker":
        deed = f"uses the joker on die {state.joker_die} as {name.removeprefix('joker:')}"
    elif state.bonus:
        deed = f"gives up the {state.bonus} bonus"
    else:
        deed = "rolls again" if name == "reroll" else "does not roll again"

    won = _prizes_won(layout, before, set(sheet))
    forced = " (forced)" * (len(state.legal_actions()) == 1)
    return f"player {player} {deed}{forced}" + f" and wins {won}" * bool(won)


def _prizes_won(layout: Layout, before: set[str], after: set[str]) -> str:
    prizes = [
        (p.cells, "star" if p.reward == "star" else f"{p.reward} bonus") for p in layout.prizes
    ]
    prizes += [(cells, "big star") for cells in layout.big_star_cells.values()]
    won = Counter(prize for cells, prize in prizes if set(cells) <= after and set(cells) - before)
    return " and ".join(
        f"a {prize}" if count == 1 else f"{count} {prize}{'es' if prize.endswith('s') else 's'}"
        for prize, count in won.items()
    )


def _dice(faces: Sequence[str | None], spent: tuple[int, ...]) -> str:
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
