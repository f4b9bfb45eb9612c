"""The sentences around a report's tables."""

from jungle_eval.reports.columns import best_pairs_first, is_undecided
from jungle_eval.results import Results


def headline(results: Results) -> str:
    dice = f"protocol {results.protocol}" if results.protocol else f"seed {results.seed}"
    return (
        f"{results.games:,} games in {results.blocks:,} block{'s' * (results.blocks != 1)}: "
        f"{results.players} players, layout {results.layout}, {dice}"
    )


def remarks(results: Results) -> list[str]:
    """What a reader must not miss."""
    found = [
        f"These games cannot tell {pair.a} and {pair.b} apart."
        for pair in best_pairs_first(results)
        if is_undecided(pair)
    ]
    earlier = set()
    for method in results.methods:
        earlier.add(method.label)
        found += [
            f"These seeds and games cannot tell {method.label} and {versus.opponent} apart."
            for versus in method.against
            if is_undecided(versus) and versus.opponent not in earlier
        ]
    if results.truncated:
        cut_off = f"Cut off after round {results.max_rounds} and scored by their stars so far"
        found.append(f"{cut_off}: {results.truncated:,} of the games.")
    return found
