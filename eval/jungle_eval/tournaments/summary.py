"""Turning a tally into `Results`."""

from collections.abc import Sequence
from itertools import combinations

from jungle_env.internal import layouts_of
from jungle_env.layouts.family import seed_count
from jungle_eval.results import Margin, Method, Pair, Results, Score, Standing, Versus
from jungle_eval.runner.bundles import Bundle
from jungle_eval.runner.entrants import sides
from jungle_eval.runner.plan import Plan
from jungle_eval.runner.scores import UNIT, Lead, Scores, meetings
from jungle_eval.runner.tally import Tally, facts_of
from jungle_eval.runner.versions import versions
from jungle_eval.stats.intervals import mean_interval, score_interval
from jungle_eval.tournaments.gaps import generalisation
from jungle_eval.tournaments.methods import method_score
from jungle_eval.tournaments.ratings import Ratings


def summarize(
    plan: Plan, tally: Tally, bundles: Sequence[Bundle | None], command: str | None
) -> Results:
    """Compute the results. `bundles` has each entrant's hashed files, if it was named by text."""
    entrants, block_games, scores = plan.entrants, meetings(plan), tally.scores
    ratings, anchor = Ratings(scores, block_games[: plan.rated, : plan.rated]), _anchor(plan)
    unseen_twin = dict(plan.twins.values())
    anchored = sides(entrants)[anchor]
    standings = [
        Standing(
            *_score_and_margin(scores.agents[number], int(block_games[number, number])),
            entrant.label,
            entrant.spec,
            bundle.sha256 if bundle else None,
            ratings.above([unseen_twin.get(number, number)], anchored),
            tally.habits[number].means(with_forfeits=tally.lengths.forfeits > 0),
            bundle.option_hashes if bundle else {},
            tally.habits[number].forfeits,
            entrant.prompt_version,
            facts_of(plan, tally, number),
        )
        for number, (entrant, bundle) in enumerate(zip(entrants, bundles, strict=True))
    ]
    pairs = [
        Pair(*_score_and_margin(lead, int(block_games[a, b])), entrants[a].label, entrants[b].label)
        for a, leads in sorted(scores.pairs.items())
        for b, lead in sorted(leads.items())
    ]
    seats = [
        Score(tally.games, *score_interval(scores.seats[seat], len(plan.seatings) * UNIT))
        for seat in range(plan.game.players)
    ]
    methods, family = _methods(plan, scores, ratings, anchored), plan.game.family
    return Results(
        command=command,
        protocol=plan.protocol,
        versions=dict(versions()),
        layout=layouts_of(plan.game).name,
        layout_fingerprint=layouts_of(plan.game).fingerprint,
        players=plan.game.players,
        max_rounds=plan.max_rounds,
        seed=plan.seed,
        blocks=tally.games // len(plan.seatings),
        games=tally.games,
        truncated=tally.truncated,
        agents=tuple(standings),
        pairs=tuple(pairs),
        methods=methods,
        anchor=anchor,
        seats=tuple(seats),
        length=tally.lengths.mean(len(plan.seatings)),
        family_size=seed_count(family) if family else None,
        generalisation=generalisation(plan, scores, pairs, methods),
    )


def score_of(plan: Plan, tally: Tally, *entrants: int) -> Score:
    """Compute the score of one entrant, or of one against a later one."""
    a, b = entrants[0], entrants[-1]
    lead = tally.scores.agents[a] if a == b else tally.scores.pairs[a][b]
    return Score(*_score_and_margin(lead, int(meetings(plan)[a, b]))[:4])


def _score_and_margin(lead: Lead, block_games: int) -> tuple[int, float, float, float, Margin]:
    margin = Margin(*mean_interval(lead.margin, block_games * UNIT))
    return lead.score.blocks * block_games, *score_interval(lead.score, block_games * UNIT), margin


def _anchor(plan: Plan) -> str:
    """Choose the agent that is rated 0: `greedy` if it plays, or else the last one entered."""
    rated = plan.entrants[: plan.rated]
    for entrant in rated:
        if (entrant.spec or "").strip().lower() == "greedy" and not entrant.method:
            return entrant.label
    return rated[-1].method or rated[-1].label


def _methods(
    plan: Plan, scores: Scores, ratings: Ratings, anchored: list[int]
) -> tuple[Method, ...]:
    named, block_games = list(sides(plan.entrants).items()), meetings(plan)
    against: dict[str, list[Versus]] = {label: [] for label, _ in named}
    for (m, (a, ours)), (n, (b, theirs)) in combinations(enumerate(named), 2):
        if pooled := scores.sides.get(m, {}).get(n):
            games, score, low, high = method_score(scores, pooled, block_games, ours, theirs)
            against[a].append(Versus(games, score, low, high, b))
            against[b].append(Versus(games, 1 - score, 1 - high, 1 - low, a))
    return tuple(
        Method(
            label,
            tuple(plan.entrants[member].label for member in members),
            ratings.above(members, anchored, as_method=True),
            tuple(against[label]),
        )
        for label, members in named
        if len(members) > 1
    )
