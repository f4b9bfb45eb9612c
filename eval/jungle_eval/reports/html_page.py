"""Results as one HTML page that needs no other file and runs no script."""

import html
from collections.abc import Iterable, Sequence

from jungle_env.support.commands import printable
from jungle_eval.reports import columns as sections
from jungle_eval.reports.columns import Section
from jungle_eval.reports.page_style import STYLE
from jungle_eval.results import Pair, Results

_PART_NAMES = {"big": "big stars", "others": "another player's", "truncated": "cut off"}
_Whisker = tuple[float | None, float, float | None]


def page(results: Results) -> str:
    agents = sections.ranked(results)
    ratings = [(agent.rating.low, agent.rating.elo, agent.rating.high) for agent in agents]
    seats = [(seat.low, seat.score, seat.high) for seat in results.seats]
    body = [
        f"<header><h1>Junglefeest tournament</h1>{_paragraph(sections.headline(results))}</header>",
        _table(sections.standings(results), _whiskers(ratings, 0)),
        _remarks(sections.remarks(results)),
        _crosstable(results),
        *map(_table, [*sections.methods(results), sections.pairs(results)]),
        _table(sections.seats(results), _whiskers(seats, 1 / results.players)),
        _lengths(results),
        *_habits(results),
        _table(sections.sources(results)),
    ]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f"<title>Junglefeest tournament</title><style>{STYLE}</style></head>\n<body>\n"
        + "\n".join(body)
        + "\n</body></html>\n"
    )


def _text(text: str) -> str:
    return html.escape(printable(text))


def _paragraph(text: str) -> str:
    return f"<p>{_text(text)}</p>" if text else ""


def _card(title: str, note: str, content: str) -> str:
    return f"<section><h2>{title}</h2>{_paragraph(note)}<div>{content}</div></section>"


def _grid(rows: Iterable[Iterable[str]], kind: str = "") -> str:
    lines = "\n".join(f"<tr>{''.join(cells)}</tr>" for cells in rows)
    return f'<table class="{kind}">{lines}</table>'


def _name(text: str, tag: str = "td") -> str:
    return f'<{tag} class="name">{_text(text)}</{tag}>'


def _remarks(remarks: list[str]) -> str:
    return f"<aside>{''.join(map(_paragraph, remarks))}</aside>" if remarks else ""


def _table(section: Section, charts: Sequence[str] = ()) -> str:
    rows = []
    for number, row in enumerate([section.header, *section.rows]):
        tag = "td" if number else "th"
        cells = [_name(cell, tag) for cell in row[: section.names]]
        if charts:
            cells.append(f'<{tag} class="chart">{charts[number - 1] if number else ""}</{tag}>')
        rows.append(cells + [f"<{tag}>{_text(cell)}</{tag}>" for cell in row[section.names :]])
    return _card(section.title, section.note, _grid(rows))


def _whiskers(rows: Sequence[_Whisker], reference: float) -> list[str]:
    """A dot and its interval for each row, on one scale. An open end runs to the edge."""
    values = [reference, *(value for row in rows for value in row if value is not None)]
    least, width = min(values), max(values) - min(values) or 1

    def x(value: float | None, open_end: str = "") -> str:
        return open_end if value is None else f"{6 + 88 * (value - least) / width:.1f}%"

    return [
        '<svg width="100%" height="24" aria-hidden="true">'
        f'<line class="axis" x1="{x(reference)}" x2="{x(reference)}" y2="24"/>'
        f'<line class="reach" x1="{x(low, "0")}" x2="{x(high, "100%")}" y1="12" y2="12"/>'
        f'<circle cx="{x(middle)}" cy="12" r="4"/></svg>'
        for low, middle, high in rows
    ]


def _crosstable(results: Results) -> str:
    def cell(pair: Pair | None) -> str:
        if pair is None:
            return "<td></td>"
        undecided = sections.is_undecided(pair)
        shade = "42 157 143" if pair.score > 0.5 else "231 111 81"
        depth = 0 if undecided else 0.12 + abs(pair.score - 0.5)
        return (
            f'<td style="background:rgb({shade}/{depth:.2f})">'
            f"<b>{'~' * undecided}{pair.score:.1%}</b>"
            f"<small>{sections.span(pair.low, pair.high, '.1%')}</small></td>"
        )

    labels = [agent.label for agent in sections.ranked(results)]
    pairs = sections.pairs_both_ways(results)
    rows = [["<th></th>", *(_name(label, "th") for label in labels)]]
    rows += [[_name(a), *(cell(pairs.get((a, b))) for b in labels)] for a in labels]
    return _card("Crosstable", sections.crosstable(results).note, _grid(rows, "cross"))


def _lengths(results: Results) -> str:
    length = results.length
    played = [rounds for rounds, games in enumerate(length.counts) if games] or [0]
    shown, most = range(played[0], played[-1] + 1), max((1, *length.counts))
    width, marks = 100 / len(shown), []
    for at, games in enumerate(length.counts[shown.start : shown.stop]):
        height = 130 * games / most
        marks.append(
            f'<rect x="{(at + 0.06) * width:.2f}%" width="{0.88 * width:.2f}%" '
            f'y="{130 - height:.1f}" height="{height:.1f}">'
            f"<title>{shown[at]} rounds: {games:,} games</title></rect>"
        )
        if at % (len(shown) // 16 + 1) == 0:
            marks.append(f'<text x="{(at + 0.5) * width:.2f}%" y="148">{shown[at]}</text>')
    interval = sections.span(length.low, length.high, ".1f")
    note = f"Games by their number of rounds. The mean is {length.rounds:.1f} (95%: {interval})."
    label = 'role="img" aria-label="Histogram of rounds"'
    return _card(
        "Game length", note, f'<svg width="100%" height="154" {label}>{"".join(marks)}</svg>'
    )


def _habits(results: Results) -> list[str]:
    habits = {agent.label: agent.habits for agent in sections.ranked(results)}
    colors = {label: (own.colors, "") for label, own in habits.items()}
    stars = {
        label: (own.stars, f"{sum(own.stars.values()):.1f} stars") for label, own in habits.items()
    }
    endings = {label: (own.endings, f"{own.rounds:.1f} rounds") for label, own in habits.items()}
    return [
        _card("Colours chosen", "Among decisions that offered a choice.", _stacks(colors, ".0%")),
        _card("Where the stars come from", "Stars a game.", _stacks(stars, ".1f")),
        _card("How games end", "By the big star that the agent won.", _stacks(endings, ".0%")),
    ]


def _stacks(agents: dict[str, tuple[dict[str, float], str]], form: str) -> str:
    """A bar for each agent, cut into its parts, with a remark beside it."""
    whole = max(sum(parts.values()) for parts, _ in agents.values()) or 1
    rows, legend = [], {}
    for label, (parts, remark) in agents.items():
        bar = ""
        for part, value in parts.items():
            name, figure = _text(_PART_NAMES.get(part, part)), format(value, form)
            legend[part] = f'<span><i class="{_text(part)}"></i>{name}</span>'
            bar += (
                f'<span class="{_text(part)}" style="width:{value / whole:.2%}" '
                f'title="{name}: {figure}">{figure if value / whole > 0.045 else ""}</span>'
            )
        rows.append([_name(label), f'<td class="bar"><div>{bar}</div></td>', f"<td>{remark}</td>"])
    return f'{_grid(rows, "stacks")}<p class="legend">{"".join(legend.values())}</p>'
