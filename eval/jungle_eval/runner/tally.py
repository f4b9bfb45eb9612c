"""The tally: all the statistics that are kept of played games, which add up over chunks.

To add a figure, write a `Statistic` with a `count` method, and name it in `Tally` and in `count`.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import numpy as np

from jungle_agents.text.usage import usage_facts
from jungle_eval.runner.chunks import Outcomes
from jungle_eval.runner.habits import HabitCounts, Lengths
from jungle_eval.runner.plan import Plan
from jungle_eval.runner.scores import Scores
from jungle_eval.stats.sums import Statistic


@dataclass(frozen=True)
class Usage(Statistic):
    """One entrant's calls to a language model."""

    calls: int
    calls_with_tokens: int
    prompt_tokens: int
    completion_tokens: int


@dataclass(frozen=True)
class Tally(Statistic):
    """The statistics of some games. `habits` and `usage` are by entrant.

    Most statistics need whole blocks. If a chunk is one game, its `Outcomes` wait in
    `single_games`, under the game's number, until `add_up` finds the rest of its block.
    """

    games: int = 0
    truncated: int = 0
    scores: Scores = field(default_factory=Scores)
    lengths: Lengths = field(default_factory=Lengths)
    habits: dict[int, HabitCounts] = field(default_factory=dict)
    usage: dict[int, Usage] = field(default_factory=dict)
    single_games: dict[int, dict[str, Any]] = field(default_factory=dict)


def count(plan: Plan, outcomes: Outcomes, first_game: int = 0) -> Tally:
    """Count the games of a chunk, which are whole blocks or a single game."""
    tally = Tally(len(outcomes.stars), int(outcomes.truncated.sum())) + count_calls(outcomes)
    if tally.games < len(plan.seatings):
        game = {name: array.tolist() for name, array in counted_arrays(outcomes).items()}
        return replace(tally, single_games={first_game: game})
    return replace(
        tally,
        scores=Scores.count(plan, outcomes),
        lengths=Lengths.count(plan, outcomes),
        habits=HabitCounts.count(plan, outcomes),
    )


def count_calls(outcomes: Outcomes) -> Tally:
    return sum((Tally(usage={who: Usage(*counts)}) for who, counts in outcomes.calls), Tally())


def add_up(plan: Plan, tallies: Iterable[Tally]) -> Tally:
    """Sum the chunks' tallies. Single games are counted as soon as their block is complete."""
    total, size = Tally(), len(plan.seatings)
    for tally in tallies:
        total += tally
        for block, games in Counter(game // size for game in total.single_games).items():
            if games == size:
                parts = [total.single_games.pop(block * size + at) for at in range(size)]
                total += replace(count(plan, joined(parts)), games=0, truncated=0)
    return total


def counted_arrays(outcomes: Outcomes) -> dict[str, Any]:
    """Pick the arrays that statistics are computed from. Only records need the dice."""
    named = vars(outcomes).items()
    return {name: one for name, one in named if isinstance(one, np.ndarray) and name != "dice_keys"}


def joined(parts: Sequence[dict[str, Any]]) -> Outcomes:
    """Concatenate the `counted_arrays` of consecutive chunks."""
    whole: dict[str, Any] = {key: np.concatenate([one[key] for one in parts]) for key in parts[0]}
    return Outcomes(**whole)


def facts_of(plan: Plan, tally: Tally, entrant: int) -> dict[str, str | int]:
    """Describe an entrant's language model and its usage, if it has called one."""
    usage = tally.usage.get(entrant)
    return {**plan.entrants[entrant].facts, **usage_facts(astuple(usage))} if usage else {}


def language_model_fields(plan: Plan, tally: Tally) -> dict[str, Any]:
    """Describe the language models in a match of two entrants, as fields of its result."""
    return {
        "prompt_version": plan.entrants[0].prompt_version,
        "opponent_prompt_version": plan.entrants[1].prompt_version,
        "facts": facts_of(plan, tally, 0),
        "opponent_facts": facts_of(plan, tally, 1),
    }
