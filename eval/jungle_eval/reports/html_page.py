"""Results or mistakes as one HTML page that needs no other file and runs no script."""

import math
from collections.abc import Sequence
from functools import cache

import jinja2

from jungle_env.drawing.sheet import draw_sheet
from jungle_env.drawing.table import draw_symbols, draw_table
from jungle_env.errors import printable
from jungle_env.words.names import counted
from jungle_env.words.rules import ACTIVE
from jungle_eval.mistake_report import MistakeReport
from jungle_eval.reports import columns, mistake_text
from jungle_eval.reports.remarks import headline, remarks
from jungle_eval.results import Results, Standing

_Interval = tuple[float | None, float, float | None]

# As many columns of the crosstable as fit a phone.
_CROSS_COLUMNS = 6


def html_page(results: Results) -> str:
    agents = columns.ranked(results)
    ratings = [
        (agent.rating.low, agent.rating.elo, agent.rating.high) for agent in columns.rated(results)
    ]
    seats = [(seat.low, seat.score, seat.high) for seat in results.seats]
    lengths = [rounds for rounds, games in enumerate(results.length.counts) if games] or [0]
    return _template("results.html").render(
        results=results,
        agents=agents,
        headline=headline(results),
        remarks=remarks(results),
        pairs=columns.pairs_both_ways(results),
        cross_columns=math.ceil(len(agents) / math.ceil(len(agents) / _CROSS_COLUMNS)),
        rating_whiskers=_whiskers(ratings, 0),
        seat_whiskers=_whiskers(seats, 1 / results.players),
        rounds_shown=range(lengths[0], lengths[-1] + 1),
    )


def mistakes_page(report: MistakeReport) -> str:
    bars = [
        [max(0, share) for share in mistake_text.shares(report, costs).values()]
        for costs in (report.by_phase, report.by_stage)
    ]
    return _template("mistakes.html").render(
        headline=mistake_text.headline(report),
        verdict=mistake_text.verdict(report),
        remarks=mistake_text.remarks(report),
        splits=zip(mistake_text.splits(report), bars, strict=True),
        lessons=mistake_text.lessons(report),
        sources=mistake_text.sources(report),
        draw_sheet=draw_sheet,
        draw_symbols=draw_symbols,
        draw_table=draw_table,
        counted=counted,
        active=ACTIVE,
    )


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("jungle_eval.reports"),
        autoescape=True,
        # Control characters in a name are spelt out. Markup, a subclass of str, is our own.
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["figure"] = format
    environment.globals.update(columns=columns, longest_bar=_longest_bar)
    return environment.get_template(name)


def _whiskers(rows: Sequence[_Interval], axis: float) -> list[tuple[str, str, str, str]]:
    """Place the axis and each row's interval on one scale. An open end runs to the edge."""
    values = [axis, *(value for row in rows for value in row if value is not None)]
    least, width = min(values), max(values) - min(values) or 1

    def x(value: float | None, open_end: str = "") -> str:
        return open_end if value is None else f"{6 + 88 * (value - least) / width:.1f}%"

    return [(x(axis), x(low, "0"), x(middle), x(high, "100%")) for low, middle, high in rows]


def _longest_bar(agents: Sequence[Standing], habit: str) -> float:
    return max(sum(getattr(agent.habits, habit).values()) for agent in agents) or 1
