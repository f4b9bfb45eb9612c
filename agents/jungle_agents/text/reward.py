"""The reward of a completion for a row of `jungle prompts`."""

from collections.abc import Mapping, Sequence
from typing import Any

from jungle_agents.text.answers import read_last_line
from jungle_env import JungleError

# No move costs more than a whole win.
NO_MOVE_REWARD = -1.0


def move_reward(
    completions: Sequence[str | Sequence[Mapping[str, Any]]],
    moves: Sequence[Sequence[str] | None],
    costs: Sequence[Sequence[float] | None],
    **others: Any,
) -> list[float | None]:
    """Score completions against rows of `jungle prompts`. It fits TRL's `reward_funcs`.

    Args:
        completions: Each is a string, or a list of messages of which the last is read. It must
            end with a line `Move: NAME`.
        moves: For each completion, the names of the legal moves.
        costs: For each completion, the regret of each of those moves, as a fraction of a win.
        **others: Further columns, and what else a trainer passes. They are ignored.

    Returns:
        For each completion, minus the cost of its move, or -1 without a legal move. A row of
        another task, whose `moves` or `costs` are None, gets None, which TRL leaves out.

    Raises:
        JungleError: If a completion is of another form, or the lists do not match.
    """
    if isinstance(completions, str) or not len(completions) == len(moves) == len(costs):
        raise JungleError("completions, moves and costs must be lists of the same length")
    rewards: list[float | None] = []
    for row, (completion, names, prices) in enumerate(zip(completions, moves, costs, strict=True)):
        if names is None or prices is None:
            rewards.append(None)
            continue
        if isinstance(names, str) or not hasattr(prices, "__len__") or len(names) != len(prices):
            raise JungleError(f"row {row}: needs a list of moves, and a list with the cost of each")
        move = read_last_line(_text_of(completion, row), names).move
        cost = None if move is None else float(prices[list(names).index(move)])
        rewards.append(NO_MOVE_REWARD if cost is None else 0.0 - cost)
    return rewards


def _text_of(completion: object, row: int) -> str:
    match completion:
        case str():
            return completion
        case [*_, {"content": str() as text}]:
            return text
        case [] | [*_, {"content": None}] | [*_, {"tool_calls": _}]:
            return ""
    raise JungleError(
        f"row {row}: a completion must be a string, or a list of messages with text as their "
        f"content, not {completion!r:.80}"
    )
