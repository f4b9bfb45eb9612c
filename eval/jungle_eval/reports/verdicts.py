"""The sentences on pairs whose own games leave their order open, or differ from the ratings."""

from jungle_eval.reports.columns import best_pairs_first, is_undecided, rated
from jungle_eval.results import Rating, Results, Score

# A large tournament has thousands of pairs.
_MOST_TOLD = 6


def verdicts(results: Results) -> list[str]:
    """Say what such pairs' games show. Methods come first, and then the best agents."""
    pairs: list[tuple[str, str, Score]] = []
    earlier = set()
    for method in results.methods:
        earlier.add(method.label)
        later = (one for one in method.against if one.opponent not in earlier)
        pairs += [(method.label, one.opponent, one) for one in later]
    pairs += [(pair.a, pair.b, pair) for pair in best_pairs_first(results)]
    ratings = {agent.label: agent.rating for agent in rated(results)}
    ratings |= {method.label: method.rating for method in results.methods}
    found = [told for pair in pairs if (told := _verdict(results, ratings, *pair))]
    if (untold := len(found) - _MOST_TOLD) > 1:
        found[_MOST_TOLD:] = [
            f"For {untold:,} more pairs, their own games leave the order open or differ from the "
            "ratings. A pair's order is open if its score's interval holds 50%."
        ]
    return found


def _verdict(results: Results, ratings: dict[str, Rating], a: str, b: str, score: Score) -> str:
    """Say what the games between two show, unless that is a lead which the ratings do not deny."""
    seeds = {method.label: len(method.seeds) for method in results.methods}
    ahead = None if is_undecided(score) else a if score.score > 0.5 else b
    shown = f"show that {ahead}" if ahead else "cannot tell which"
    own = (
        f"The {'seeds and ' * (a in seeds or b in seeds)}{score.games:,} games of {a} against {b} "
        f"{shown} finishes ahead more often."
    )
    higher = ahead
    if a in ratings and b in ratings:  # Games on seen layouts are not rated.
        higher = next((x for x, y in ((a, b), (b, a)) if _is_above(ratings[x], ratings[y])), None)
    # Intervals that overlap claim nothing, but one that holds the anchor's 0 does.
    if higher == ahead or not (higher or results.anchor in (a, b)):
        return "" if ahead else own
    if len(ratings) - len(seeds) == seeds.get(a, 1) + seeds.get(b, 1):
        return f"{own} Go by that: the rating's interval is a rougher one from the same games."
    order = f"put {higher} higher" if higher else "leave their order open"
    return f"{own} The ratings also count results against the other agents, and {order}."


def _is_above(rating: Rating, other: Rating) -> bool:
    return rating.low is not None and other.high is not None and rating.low > other.high
