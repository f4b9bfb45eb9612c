"""What is kept of played games: whole numbers, which add up exactly and in any order."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from operator import add
from typing import Any

import numpy as np

from jungle_agents.text.usage import usage_facts
from jungle_env.kernels.schema import COLOR_COUNT, NONE, Array
from jungle_eval.runner.chunks import Outcomes
from jungle_eval.runner.entrants import sides
from jungle_eval.runner.habits import count_forfeits, count_habits, count_lengths
from jungle_eval.runner.plan import Plan
from jungle_eval.stats.intervals import power_sums

# Up to four seats share a win or are averaged over, so 12ths keep everything whole. Ties halve it.
UNIT = 24


@dataclass(frozen=True)
class Tally:
    """Each entry of `sums` is a list of fixed length.

    These are power sums of block totals in 1/UNIT, for entrants A < B, sides M < N and seat S:
    "score A", "margin A", "score A B", "margin A B", "sides M N" and "seat S". "rounds" is the
    same in whole rounds. "products A" sums A's points in a block times those of each entrant.
    "habits A" and "lengths" are plain counts.

    Forfeited games are left out of "rounds" and "lengths". They add "forfeits A", which are plain
    counts, and "forfeits", which sums a block's forfeits, their square, and them times its rounds.

    A split adds "gap A O" for entrant A and "gaps M O" for method M, against the opponent named O.
    A block's total is the points won on its seen layout and those lost on its unseen one.

    Where games are played singly, "game G" holds the outcome of game G until its block is whole.
    "usage A" sums the counts of A's calls to a language model.
    """

    games: int = 0
    truncated: int = 0
    sums: dict[str, list[int]] = field(default_factory=dict)

    def __add__(self, other: "Tally") -> "Tally":
        sums = self.sums | other.sums
        for measure in self.sums.keys() & other.sums.keys():
            sums[measure] = list(map(add, self.sums[measure], other.sums[measure]))
        return Tally(self.games + other.games, self.truncated + other.truncated, sums)


def count(plan: Plan, outcomes: Outcomes) -> Tally:
    totals = block_totals(plan, outcomes)
    played_out = outcomes.forfeited == NONE
    totals["rounds"] = (outcomes.rounds * played_out).reshape(-1, len(plan.seatings)).sum(axis=1)
    sums = {measure: power_sums(values) for measure, values in totals.items()}
    sums |= _joint_sums(plan, totals, len(totals["rounds"])) | _gap_sums(plan, totals)
    sums["lengths"] = count_lengths(outcomes.rounds[played_out])
    if not played_out.all():
        lost = (~played_out).reshape(-1, len(plan.seatings)).sum(axis=1)
        sums["forfeits"] = [int(lost.sum()), int(lost @ lost), int(lost @ totals["rounds"])]
        for entrant, forfeits in enumerate(count_forfeits(plan, outcomes).tolist()):
            sums[f"forfeits {entrant}"] = forfeits
    for entrant, habits in enumerate(count_habits(plan, outcomes).tolist()):
        sums[f"habits {entrant}"] = habits
    return Tally(len(outcomes.stars), int(outcomes.truncated.sum()), sums)


def single_game(number: int, outcomes: Outcomes) -> Tally:
    """One game's tally, which `with_whole_blocks` counts once the rest of its block is there."""
    shares = np.rint(outcomes.win_shares * UNIT).astype(np.int64)
    of_game = outcomes.rounds, outcomes.truncated, outcomes.forfeited
    parts = *of_game, outcomes.stars, shares, outcomes.sheets, outcomes.colors
    in_family = () if outcomes.prize_stars is None else (outcomes.prize_stars,)
    row = [int(value) for part in (*parts, *in_family) for value in part.flat]
    return Tally(1, int(outcomes.truncated.sum()), {f"game {number}": row}) + usage(outcomes)


def usage(outcomes: Outcomes) -> Tally:
    calls = (Tally(sums={f"usage {entrant}": counts}) for entrant, counts in outcomes.calls)
    return sum(calls, Tally())


def facts_of(plan: Plan, tally: Tally, entrant: int) -> dict[str, str | int]:
    """What is recorded about an entrant that has called a model: its own facts, and its usage."""
    counts = tally.sums.get(f"usage {entrant}")
    return {**plan.entrants[entrant].facts, **usage_facts(counts)} if counts else {}


def language_model_fields(plan: Plan, tally: Tally) -> dict[str, Any]:
    """What the result of a match between two entrants says of the models among them."""
    return {
        "prompt_version": plan.entrants[0].prompt_version,
        "opponent_prompt_version": plan.entrants[1].prompt_version,
        "facts": facts_of(plan, tally, 0),
        "opponent_facts": facts_of(plan, tally, 1),
    }


def with_whole_blocks(plan: Plan, tally: Tally) -> Tally:
    """The same tally, with the single games of each whole block turned into the block's sums."""
    size, sums, counted = len(plan.seatings), dict(tally.sums), Tally()
    blocks = Counter(int(key[5:]) // size for key in sums if key.startswith("game "))
    for block, games in blocks.items():
        if games == size:
            rows = [sums.pop(f"game {block * size + at}") for at in range(size)]
            counted += count(plan, _outcomes_of(np.array(rows, np.int64), plan.game.players))
    return Tally(tally.games, tally.truncated, sums) + Tally(sums=counted.sums)


def _outcomes_of(rows: Array, players: int) -> Outcomes:
    rounds, truncated, forfeited = rows[:, :3].T
    stars, shares, sheets, by_color = np.split(rows[:, 3:], players * np.arange(1, 4), axis=1)
    colors, *in_family = by_color.reshape(len(rows), -1, players, COLOR_COUNT).swapaxes(0, 1)
    outcomes = Outcomes(stars, shares / UNIT, truncated == 1, sheets, rounds, colors, forfeited)
    return replace(outcomes, prize_stars=in_family[0]) if in_family else outcomes


def forfeits_of(tally: Tally, entrant: int) -> list[int]:
    """The entrant's row of `count_forfeits`, summed."""
    return tally.sums.get(f"forfeits {entrant}", [0, 0, 0])


def meetings(plan: Plan) -> Array:
    """The games of a block in which two entrants both sit; on the diagonal, in which one does."""
    games = np.zeros((len(plan.entrants),) * 2, np.int64)
    np.add.at(games, (plan.line_ups[:, :, None], plan.line_ups[:, None, :]), len(plan.orders))
    return games


def block_totals(plan: Plan, outcomes: Outcomes) -> dict[str, Array]:
    """Each block's total of the scores, margins and seats' shares."""
    shape = -1, len(plan.line_ups), *plan.orders.shape
    stars = outcomes.stars.astype(np.int64).reshape(shape)
    shares = np.rint(outcomes.win_shares * UNIT).astype(np.int64).reshape(shape)
    totals: dict[str, Array] = defaultdict(lambda: np.zeros(len(stars), np.int64))

    def credit(measure: str, members: list[int], values: Array, both: int = 0) -> None:
        """`values` is blocks by line-ups. A pair's values from its two sides add up to `both`."""
        for entrants, column in zip(plan.line_ups[:, members].tolist(), values.T, strict=True):
            seen_from_first = column if entrants[0] <= entrants[-1] else both - column
            totals[" ".join([measure, *map(str, sorted(entrants))])] += seen_from_first

    seats = [plan.orders == member for member in range(plan.line_ups.shape[1])]
    for member, own in enumerate(seats):
        credit("score", [member], np.einsum("blos,os->bl", shares, own))
        credit("margin", [member], _star_lead(stars, own, ~own))
    half_points = np.sign(stars[..., :, None] - stars[..., None, :]) + 1
    for a, b in combinations(range(len(seats)), 2):
        facing = seats[a][:, :, None] & seats[b][:, None, :]
        weights = facing * (UNIT // 2 // facing.sum(axis=(1, 2), keepdims=True))
        points = np.einsum("blost,ost->bl", half_points, weights)
        credit("score", [a, b], points, UNIT * len(plan.orders))
        credit("margin", [a, b], _star_lead(stars, seats[a], seats[b]))
    for seat, column in enumerate(np.einsum("blos->sb", shares)):
        totals[f"seat {seat}"] = column
    return dict(totals)


def _star_lead(stars: Array, own: Array, others: Array) -> Array:
    """The mean stars of some seats minus those of others, summed over the orders."""
    own, others = (seats * (UNIT // seats.sum(axis=1, keepdims=True)) for seats in (own, others))
    return np.einsum("blos,os->bl", stars, own - others)


def _joint_sums(plan: Plan, totals: dict[str, Array], blocks: int) -> dict[str, list[int]]:
    """What ratings and methods need to know of how the pairs of a block vary together."""
    games = meetings(plan)
    points = np.zeros((*games.shape, blocks), np.int64)
    for a, b in np.argwhere(np.triu(games, 1)).tolist():
        points[a, b] = totals[f"score {a} {b}"]
        points[b, a] = games[a, b] * UNIT - points[a, b]
    won = points[: plan.rated, : plan.rated].sum(axis=1)
    sums = {f"products {entrant}": row for entrant, row in enumerate((won @ won.T).tolist())}
    for (m, ours), (n, theirs) in combinations(enumerate(sides(plan.entrants).values()), 2):
        if len(ours + theirs) > 2 and all(games[pair] for pair in product(ours, theirs)):
            sums[f"sides {m} {n}"] = power_sums(points[np.ix_(ours, theirs)].sum(axis=(0, 1)))
    return sums


def _gap_sums(plan: Plan, totals: dict[str, Array]) -> dict[str, list[int]]:
    sums, full = {}, len(plan.orders) * UNIT
    for name, (seen, unseen) in plan.twins.items():
        for side, members in enumerate(entered_sides(plan).values()):
            gaps = [
                totals[f"score {a} {seen}"] + full - totals[f"score {a} {unseen}"] for a in members
            ]
            for member, gap in zip(members, gaps, strict=True):
                sums[f"gap {member} {name}"] = power_sums(gap)
            if len(members) > 1:
                sums[f"gaps {side} {name}"] = power_sums(np.sum(gaps, axis=0))
    return sums


def entered_sides(plan: Plan) -> dict[str, list[int]]:
    """The `sides` of a plan with a split, without its opponents."""
    return sides(plan.entrants[: plan.rated - len(plan.twins)])
