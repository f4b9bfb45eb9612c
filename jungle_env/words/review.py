"""The sentences with which a replay explains rolls, moves and the judge that rates them."""

import math
from collections.abc import Sequence

from jungle_env.kernels.schema import Array
from jungle_env.words.names import counted, names_in_words

# What is shown as 0.0 points.
NOTHING = 0.0005
_WORTH_A_WORD = 0.01
UNJUDGED_MOVE = "With no judge, the move is not rated."
EXPLORED_MOVE = "The move was a random one, and is charged to nobody."


def cost_in_words(cost: float) -> str:
    return f"{100 * cost:.1f} points"


def advice(better: str, played_chance: float, better_chance: float, is_exact: bool) -> str:
    return (
        f"Better: {better}, with {'a' if is_exact else 'an estimated'} win chance of "
        f"{better_chance:.1%} against {played_chance:.1%}."
    )


def effect_in_words(cause: str, seat: int, changes: Array, names: Sequence[str]) -> str:
    """Say how a roll or move changed its seat's win probability, and the most affected seat's."""
    parts = [
        f"{'gave' if changes[one] > 0 else 'cost'} {names[one]} {cost_in_words(abs(changes[one]))}"
        for one in dict.fromkeys([seat, _most_changed(changes, seat)])
        if abs(changes[one]) >= NOTHING
    ]
    return f"The {cause} {' and '.join(parts) or 'made no difference'}."


def unexplained_in_words(seat: int, changes: Array, names: Sequence[str]) -> str:
    """Describe a change that neither a roll nor a move explains, unless it is small."""
    seat = _most_changed(changes, seat)
    if abs(change := changes[seat]) < _WORTH_A_WORD:
        return ""
    way, points = "rose" if change > 0 else "fell", cost_in_words(abs(change))
    return f"Unexplained: the estimate for {names[seat]} {way} by {points}."


def blameless_move(cost: float | None, is_exact: bool) -> str:
    """Explain why a move is no mistake. A forced move has None as its cost."""
    if cost is None:
        return "The move was forced."
    if cost >= NOTHING:
        return f"The move cost {cost_in_words(cost)}, too few for the judge to call it a mistake."
    return f"The move was the best one{'' if is_exact else ' that the judge sees'}."


def notes_on_totals(least_cost: float, is_exact: bool, has_explored: bool) -> dict[str, str]:
    """Say what the small costs and the unexplained rest of a game's totals are, by field."""
    small = f"Moves that each cost under {100 * least_cost:g} points: the others' less one's own."
    rest = "The judge revised its own estimate, with no roll or move as the cause."
    if is_exact:
        small, rest = "An exact judge counts them under decisions.", "An exact judge adds nothing."
    elif least_cost == math.inf:
        small, rest = "With no judge, no move is rated.", "All moves, and the estimates' errors."
    return {"small_costs": small, "unexplained": "The random moves. " * has_explored + rest}


def verdict(found: int, least_cost: float, judge: str, is_exact: bool, is_measured: bool) -> str:
    """Say how many decisions were costly, and how far that can be trusted."""
    count = counted(found, "decision") if found else "No decision"
    trust = (
        ", whose win chances are exact."
        if is_exact
        else ". Its figures are estimates, which favour agents like itself."
    )
    return (
        f"{count} cost {100 * least_cost:g} points of win chance or more. "
        f"The judge is {judge}{trust}"
        f"{'' if is_measured else ' Here it is not known how many of its costs are real.'}"
    )


def rough_warning(reason: str) -> str:
    """Warn a player that a game has no judge. `reason` says how to make one."""
    return f"These win chances are rough, and no move is called a mistake, because {reason}"


def played_by_judge(names: Sequence[str]) -> str:
    """Warn that the judge played these seats itself, or return "" if it played none."""
    if not names:
        return ""
    return f"The judge itself played as {names_in_words(names)}, so it is marking its own moves."


def _most_changed(changes: Array, seat: int) -> int:
    """Return the given seat, unless another's change would be shown as larger."""
    most = max(range(len(changes)), key=lambda one: abs(changes[one]))
    return most if abs(changes[most]) > abs(changes[seat]) + NOTHING else seat
