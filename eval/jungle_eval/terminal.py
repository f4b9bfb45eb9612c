"""Results as tables for a terminal."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from jungle_eval.results import Pair, Results, Standing


def table(results: Results) -> RenderableType:
    """The standings and every pair, best first. Show it with `rich.print`."""
    ranked = sorted(results.agents, key=lambda standing: -standing.score)
    standings, pairs = _with_columns("agent"), _with_columns("agent", "against")
    undecided = []
    for place, standing in enumerate(ranked):
        name = printable(standing.label)
        standings.add_row(Text(name), *_figures(standing))
        for other in ranked[place + 1 :]:
            pair, other_name = results.pair(standing.label, other.label), printable(other.label)
            pairs.add_row(Text(name), Text(other_name), *_figures(pair))
            if pair.low <= 0.5 <= pair.high:
                undecided.append(Text(f"These games cannot tell {name} and {other_name} apart."))

    heading = (
        f"{results.games:,} games in {results.blocks:,} block{'s' * (results.blocks != 1)}: "
        f"{results.players} players, layout {printable(results.layout)}, seed {results.seed}"
    )
    parts: list[RenderableType] = [Text(heading)]
    if results.truncated:
        cut_off = f"Cut off after round {results.max_rounds} and scored by their stars so far"
        parts.append(Text(f"{cut_off}: {results.truncated:,} of the games."))
    parts += [Text("\nShare of the win", "bold"), standings]
    parts += [Text("\nHow often one finished ahead of another, a tie counting half", "bold"), pairs]
    return Group(*parts, *undecided)


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that a terminal obeys none."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _with_columns(*names: str) -> Table:
    columns = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in names:
        columns.add_column(name, overflow="fold")
    for name in ("score", "95% interval", "stars", "games"):
        columns.add_column(name, justify="right", no_wrap=True)
    return columns


def _figures(row: Standing | Pair) -> list[str]:
    interval = f"{row.low:.1%} to {row.high:.1%}"
    return [f"{row.score:.1%}", interval, f"{row.margin.stars:+.2f}", f"{row.games:,}"]
