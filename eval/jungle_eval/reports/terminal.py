"""Results or mistakes as tables for a terminal."""

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from jungle_env.errors import printable
from jungle_env.words.sheet import legend_lines
from jungle_eval.mistake_report import MistakeReport
from jungle_eval.reports import mistake_text
from jungle_eval.reports.columns import Section, main_sections, sources
from jungle_eval.reports.remarks import headline, remarks
from jungle_eval.results import Results

_NARROWEST_NAME = 8


def table(results: Results | MistakeReport) -> RenderableType:
    """Lay out the ratings, pairs and methods for a terminal, best first, or a report of mistakes.

    Args:
        results: What `tournament`, `load_results`, `mistakes` or `load_mistakes` returned.

    Returns:
        Tables to show with `rich.print`. They fit the terminal's width without cutting a figure.
    """
    if isinstance(results, MistakeReport):
        return _mistakes(results)
    parts: list[RenderableType] = [Text(printable(headline(results)))]
    for section in main_sections(results):
        parts += _section(section)
    parts += [Text(), *(Text(printable(remark)) for remark in remarks(results))]
    parts += [Text(printable(": ".join(row)), "dim") for row in sources(results).rows]
    return Group(*parts)


def _mistakes(report: MistakeReport) -> RenderableType:
    """Lay out a report with its totals last, so that the positions do not scroll them away."""
    parts: list[RenderableType] = []
    key: list[str] = []
    for lesson in mistake_text.lessons(report):
        parts += [Text(lesson.title, "bold"), Text(printable(lesson.question))]
        parts += [Text(f"{move.label}: {move.words} ({move.chance})") for move in lesson.moves]
        parts += map(Text, lesson.checks)
        key = legend_lines(lesson.state.game.layout)
        position = lesson.position.replace("\n".join([*key, "\n"]), "")
        parts += [Text(), *(Text(printable(line)) for line in position.splitlines()), Text()]
    if key:  # Once is enough, also in a family: no shuffle changes the key.
        parts += [Text(printable(" ".join(map(str.strip, key))), "dim"), Text()]
    parts.append(Text(printable(mistake_text.headline(report))))
    for section in mistake_text.splits(report):
        parts += _section(section)
    lead, *figures = map(printable, mistake_text.verdict(report))
    parts += [Text(), Text(lead, "bold"), *map(Text, figures), Text()]
    return Group(*parts, *(Text(printable(remark)) for remark in mistake_text.remarks(report)))


def _section(section: Section) -> list[RenderableType]:
    title, note = Text(f"\n{section.title}", "bold"), Text(printable(section.note), "dim")
    return [title, note, _Columns(section)]


class _Columns:
    """Splits a section into as many tables as the terminal needs, so that no figure is cut."""

    def __init__(self, section: Section) -> None:
        self._section = section

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        section = self._section
        widths = [max(map(len, cells)) for cells in zip(section.header, *section.rows, strict=True)]
        names = list(range(section.names))
        room = options.max_width - sum(min(widths[at], _NARROWEST_NAME) + 2 for at in names)
        figures: list[int] = []
        for column in range(section.names, len(widths)):
            if figures and sum(widths[at] + 2 for at in figures) + widths[column] > room:
                yield self._table(names + figures)
                figures = []
            figures.append(column)
        yield self._table(names + figures)

    def _table(self, columns: list[int]) -> Table:
        section = self._section
        shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
        for column in columns:
            if column < section.names:
                shown.add_column(section.header[column], overflow="fold")
            else:
                shown.add_column(section.header[column], justify="right", no_wrap=True)
        for row in section.rows:
            shown.add_row(*(Text(printable(row[column])) for column in columns))
        return shown
