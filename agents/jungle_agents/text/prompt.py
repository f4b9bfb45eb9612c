"""The prompts for a language model. Any change to their text needs a new version."""

from jungle_agents.agent import check_decision
from jungle_env import JungleError, State
from jungle_env.errors import whole_number
from jungle_env.internal import events_of, snapshot_of
from jungle_env.snapshot.data import Snapshot
from jungle_env.snapshot.events import ColorChosen, JokerDecided
from jungle_env.words.compact import position_lines
from jungle_env.words.log import dice_lines, sheets_lines
from jungle_env.words.names import CATEGORIES, counted
from jungle_env.words.rules import FINE_POINTS, coconut_rule, dice_faces, explanation, rules
from jungle_env.words.sentences import headline, must_use_joker, sentences_of
from jungle_env.words.sheet import legend_lines

PROMPT_VERSION = 1  # the default
LAST_PROMPT_VERSION = 2
_HOW_TO_ANSWER = 'End your answer with one line that has "Move:" and the name of one legal move.'


def prompt_for(state: State, version: int = PROMPT_VERSION) -> str:
    """Write the prompt that asks a language model for a move. A version's text never changes.

    Args:
        state: A position in which a player has to decide.
        version: 1 has the rules, and what each move does. 2 is compact, and has only the position
            and the names of the legal moves.

    Returns:
        The text of one message from the user.

    Raises:
        JungleError: If there is no such version, or nothing to decide.
    """
    legal = legal_moves(state)
    if checked_version(version) == 1:
        return question(state)
    lines = position_lines(snapshot_of(state))
    return "\n".join([*lines, f"Legal moves: {', '.join(legal)}", 'End with a line "Move: NAME".'])


def messages_for(state: State, version: int = PROMPT_VERSION) -> list[dict[str, str]]:
    """Return the prompt as one user message, since some models take no system message."""
    return [{"role": "user", "content": prompt_for(state, version)}]


def checked_version(version: object) -> int:
    return whole_number("the prompt version", version, 1, LAST_PROMPT_VERSION)


def legal_moves(state: State) -> list[str]:
    """List the names of the legal actions, in a position in which a player decides."""
    if not isinstance(state, State):
        raise JungleError(f"state must be a jungle_env.State, not {type(state).__name__}")
    actions = check_decision(state.game, state).legal_actions()
    return [state.game.action_names[action] for action in actions]


def question(state: State) -> str:
    """Write version 1 of the prompt. Its fixed text comes first, so that a server can cache it."""
    snapshot = snapshot_of(state)
    layout = snapshot.layout
    # Version 1 names every half by its kind, where people read "two coconut halves".
    pairs = " or ".join("+".join(match) for match in layout.matches)
    pairs_rule = f"Two matching halves make a coconut: {pairs.replace('+', ' + ')}."
    moves = [f"- {snapshot.action_names[a]} = {_effect(state, a)}" for a in snapshot.legal_actions]
    parts = [
        f"You are playing the dice game Junglefeest, with {snapshot.players} players. Play to win.",
        *_rules(snapshot),
        "# The sheets",
        "Players, dice and the numbers in the names of moves count from 0. All else counts from 1, "
        "such as rows and crates. The player who rolled is marked as active.",
        "\n".join([*legend_lines(layout, f"the halves {pairs}"), *sheets_lines(snapshot)]),
        "# Your decision",
        "\n".join([*_situation(snapshot), *dice_lines(snapshot)]),
        " ".join(explanation(snapshot)),
        "# Legal moves",
        "\n".join(moves),
        _HOW_TO_ANSWER,
    ]
    return "\n\n".join(parts).replace(coconut_rule(layout), pairs_rule)


def correction(problem: str, legal: list[str]) -> str:
    """Write the reply to an answer that gave no move."""
    return f"Your answer {problem}. The legal moves are: {', '.join(legal)}.\n\n{_HOW_TO_ANSWER}"


def _rules(snapshot: Snapshot) -> list[str]:
    layout = snapshot.layout
    sections = {**rules(layout), "Fine points": FINE_POINTS, "The dice": dice_faces(layout)}
    return ["# Rules", *("\n".join([f"## {title}", *text]) for title, text in sections.items())]


def _situation(snapshot: Snapshot) -> list[str]:
    seat, roller = snapshot.turn_player, snapshot.active_player
    who_rolled = "You" if seat == roller else f"Player {roller}"
    lines = [
        f"You are player {seat}, and have {counted(snapshot.stars[seat], 'star')}. "
        f"{who_rolled} rolled in this round.",
        # Version 1 says this of every joker.
        f"{headline(snapshot)}{', or leaves it' * must_use_joker(snapshot)}.",
    ]
    if snapshot.hand:
        lines.append("The hand is what you have taken from the table and can still use.")
    return lines


def _effect(state: State, action: int) -> str:
    event = events_of(state, action)[0]
    sentence = sentences_of(event, state.game.layout)[0]
    if isinstance(event, JokerDecided) and event.role and event.role.startswith("coconut:"):
        kinds = event.role.removeprefix("coconut:").split("+")
        return f"uses a joker as {' + '.join(kinds)} {'halves' if kinds[1:] else 'half'}"
    if isinstance(event, ColorChosen):
        return f"{sentence.text}, the {CATEGORIES[event.color]}"
    wins = sentence.wins.replace(", ", " and ")  # Version 1 has "and" between all prizes.
    return sentence.text + (f" and wins {wins}" if wins else "")
