"""The tables of a report and their columns, as plain text.

A column that is added here appears in the terminal, HTML, Markdown and LaTeX. The CSV files have
a column for each field of the results.
"""

from dataclasses import dataclass
from itertools import combinations

from jungle_eval.results import Gap, Margin, Pair, Rating, Results, Score, Standing, twin_labels

_INTERVAL = "95% interval"


@dataclass(frozen=True)
class Section:
    """One table. The first `names` columns hold text, and the others figures."""

    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    names: int = 1

    @property
    def intervals(self) -> list[bool]:
        """For each column of figures, whether it is the interval of the one before."""
        return [title == _INTERVAL for title in self.header[self.names :]]


def ranked(results: Results) -> list[Standing]:
    return sorted(results.agents, key=lambda standing: -round(standing.rating.elo, 6))


def pairs_both_ways(results: Results) -> dict[tuple[str, str], Pair]:
    return {(seen.a, seen.b): seen for pair in results.pairs for seen in (pair, pair.reversed())}


def is_undecided(result: Score) -> bool:
    return result.low <= 0.5 <= result.high


def protocol_name(results: Results) -> str | None:
    """Name the protocol, and mark a result with forfeits, which no protocol allows."""
    return results.protocol and results.protocol + " with forfeits" * bool(results.forfeits)


def provenance(results: Results) -> dict[str, str]:
    """Collect the settings that reproduce the results, apart from the agents."""
    unseen = {}
    if found := results.generalisation:
        unseen = {
            "unseen_layout": found.unseen_layout,
            "unseen_fingerprint": found.unseen_fingerprint,
        }
    return {
        "command": results.command or "none: called from Python",
        "protocol": protocol_name(results) or "none",
        "seed": "reserved" if results.protocol else str(results.seed),
        "players": str(results.players),
        "max_rounds": str(results.max_rounds),
        "layout": results.layout,
        "layout_fingerprint": results.layout_fingerprint,
        **unseen,
        "versions": ", ".join(f"{name} {number}" for name, number in results.versions.items()),
    }


def sources(results: Results) -> Section:
    rows = [[name.replace("_", " "), value] for name, value in provenance(results).items()]
    for agent in results.agents:
        digest = f", SHA-256 {agent.sha256}" if agent.sha256 else ""
        digest += "".join(f", {name} SHA-256 {one}" for name, one in agent.option_sha256.items())
        if agent.prompt_version is not None:
            digest += f", prompt version {agent.prompt_version}"
        if results.generalisation and (
            family := results.generalisation.trained_on.get(agent.label)
        ):
            digest += f", trained on {family}"
        rows.append([f"agent {agent.label}", (agent.spec or "a Python object") + digest])
    return Section("To reproduce", "", ["setting", "value"], rows, names=2)


def rated(results: Results) -> list[Standing]:
    """List the rated agents. An opponent on both seen and unseen layouts appears once."""
    gaps = results.generalisation.agents if results.generalisation else ()
    seen = {twin_labels(gap.opponent)[0] for gap in gaps}
    return [agent for agent in ranked(results) if agent.label not in seen]


def gaps(results: Results) -> list[Section]:
    """Tabulate the generalisation gaps, if unseen layouts were played."""
    if (found := results.generalisation) is None:
        return []
    note = (
        "How often each finished ahead on the training layouts and on the test layouts. The gap is "
        "the first minus the second, in points. The scores' intervals are under Pairs."
    )
    of_methods = (
        "Means over training seeds. The spread is the standard deviation of their gaps, and the "
        "interval includes it. The scores' intervals are under Scores of methods."
    )
    # A paper may print a table without the remarks.
    if others := [
        one for one, own in found.trained_on.items() if own not in (None, results.layout)
    ]:
        caveat = f" Trained on another family than the seen one: {', '.join(others)}."
        note, of_methods = note + caveat, of_methods + caveat
    header = ["against", "seen", "unseen", "gap", _INTERVAL]
    agents = [_gap(gap) for gap in found.agents]
    methods = [[*_gap(gap), f"{100 * (gap.spread or 0):.1f}"] for gap in found.methods]
    both = [
        Section("Generalisation", note, ["agent", *header], agents, names=2),
        Section("Generalisation of methods", of_methods, ["method", *header, "spread"], methods, 2),
    ]
    return [section for section in both if section.rows]


def standings(results: Results) -> Section:
    if results.generalisation:  # An agent's score and stars would mix seen and unseen layouts.
        rows = [
            [agent.label, *_rating(agent.rating, agent.label == results.anchor)]
            for agent in rated(results)
        ]
        note = f"In Elo points above {results.anchor}, from the unseen layouts alone."
        return Section("Ratings", note, ["agent", "rating", _INTERVAL], rows)
    note = (
        f"In Elo points above {results.anchor}, from the results of all pairs together. A score is "
        "the mean share of the win in all of an agent's games, and stars are the mean lead in "
        "stars over the other agents' seats."
    )
    header = ["agent", "rating", _INTERVAL, "score", _INTERVAL, "stars", "games"]
    header += ["forfeits"] * bool(results.forfeits)
    rows = [
        [
            agent.label,
            *_rating(agent.rating, agent.label == results.anchor),
            *_score(agent),
            f"{agent.margin.stars:+z.2f}",
            f"{agent.games:,}",
            *[f"{agent.forfeits:,}"] * bool(results.forfeits),
        ]
        for agent in ranked(results)
    ]
    return Section("Ratings", note, header, rows)


def crosstable(results: Results) -> Section:
    labels, pairs = [agent.label for agent in ranked(results)], pairs_both_ways(results)
    rows = [
        [f"{place}. {a}", *(crosstable_cell(pairs.get((a, b))) for b in labels)]
        for place, a in enumerate(labels, start=1)
    ]
    note = (
        "How often the row finished ahead of the column, in the games between the two. "
        "A ~ marks an interval that holds 50%."
    )
    return Section("Crosstable", note, ["agent", *map(str, range(1, len(labels) + 1))], rows)


def pairs(results: Results) -> Section:
    note = (
        "From the games between the two alone: how often one finished ahead, a tie counting half, "
        "and its mean lead in stars."
    )
    header = ["agent", "against", "score", _INTERVAL, "stars", _INTERVAL, "games"]
    rows = [
        [pair.a, pair.b, *_score(pair), *_margin(pair.margin), f"{pair.games:,}"]
        for pair in best_pairs_first(results)
    ]
    return Section("Pairs", note, header, rows, names=2)


def methods(results: Results) -> list[Section]:
    """Tabulate the methods' ratings and scores, if any agents share a label."""
    note = "These intervals include the spread between training seeds."
    ratings = [
        [one.label, str(len(one.seeds)), *_rating(one.rating, one.label == results.anchor)]
        for one in results.methods
    ]
    in_pairs = best_pairs_first(results) if results.generalisation else []
    places = {pair.b: place for place, pair in enumerate(in_pairs)}
    scores = [
        [method.label, versus.opponent, *_score(versus), f"{versus.games:,}"]
        for method in results.methods
        for versus in sorted(method.against, key=lambda one: places.get(one.opponent, 0))
    ]
    header = ["method", "against", "score", _INTERVAL, "games"]
    both = [
        Section("Ratings of methods", note, ["method", "seeds", "rating", _INTERVAL], ratings),
        Section("Scores of methods", note, header, scores, names=2),
    ]
    return [section for section in both if section.rows]


def seats(results: Results) -> Section:
    note = f"Each seat's share of the win. Seat 1 starts, and {1 / results.players:.1%} is even."
    rows = [[f"seat {seat}", *_score(share)] for seat, share in enumerate(results.seats, 1)]
    return Section("Seat advantage", note, ["seat", "score", _INTERVAL], rows)


def main_sections(results: Results) -> list[Section]:
    """List a report's main tables. The crosstable is left out if it would repeat another."""
    cross = [crosstable(results)] if len(results.agents) > 2 and not results.generalisation else []
    return [*gaps(results), standings(results), *cross, pairs(results), *methods(results)]


def span(low: float | None, high: float | None, form: str) -> str:
    if low is None:
        return "unknown" if high is None else f"{high:{form}} or less"
    return f"{low:{form}} or more" if high is None else f"{low:{form}} to {high:{form}}"


def best_pairs_first(results: Results) -> list[Pair]:
    labels, met = [agent.label for agent in ranked(results)], pairs_both_ways(results)
    if results.generalisation:  # As in `gaps`: from the entered agent's side, the seen one first.
        gaps = results.generalisation.agents
        return [met[gap.label, twin] for gap in gaps for twin in twin_labels(gap.opponent)]
    return [met[two] for two in combinations(labels, 2) if two in met]


def _gap(gap: Gap) -> list[str]:
    scores = f"{gap.seen.score:.1%}", f"{gap.unseen.score:.1%}"
    interval = span(100 * gap.low, 100 * gap.high, "+z.1f")
    return [gap.label, gap.opponent, *scores, f"{100 * gap.gap:+z.1f}", interval]


def _score(result: Score) -> list[str]:
    return [f"{result.score:.1%}", span(result.low, result.high, ".1%")]


def _margin(margin: Margin) -> list[str]:
    return [f"{margin.stars:+z.2f}", span(margin.low, margin.high, "+z.2f")]


def _rating(rating: Rating, is_anchor: bool) -> list[str]:
    if is_anchor:
        return ["0", "anchor"]
    return [f"{rating.elo:+z.0f}", span(rating.low, rating.high, "+z.0f")]


def crosstable_cell(pair: Pair | None) -> str:
    return "" if pair is None else f"{'~' * is_undecided(pair)}{pair.score:.1%}"
