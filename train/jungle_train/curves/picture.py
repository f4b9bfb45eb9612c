"""Drawing lines: a row for each number of players, against steps or games and against time.

Costs have further rows, with a panel for each kind of decision.
"""

import textwrap
import warnings
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from jungle_env import JungleError
from jungle_env.errors import printable
from jungle_env.words.names import DECISIONS
from jungle_train.curves.lines import Line, across_seeds
from jungle_train.curves.progress_file import Curve
from jungle_train.runs.learning_curve import DOTS_PER_INCH, draw_band, label_axes

_COLORS = 10
_KINDS_IN_A_ROW = 3
_DASHES = ("-", "--", ":", "-.")
MAX_LINES = _COLORS * len(_DASHES)
_TITLE = "{} against greedy, with a 95% interval across seeds (for one seed, across its games)"
# A label is the user's text and no formula. In an SVG it stays text, and the ids do not vary.
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "curves",
}


def draw_lines(path: Path, lines: list[Line], by_time: bool = True, costs: bool = False) -> None:
    """Write a PNG or an SVG, as the name ends."""
    if len(lines) > MAX_LINES:
        raise JungleError(f"these runs make {len(lines)} lines; a picture holds {MAX_LINES}")
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _figure(lines, by_time, costs).savefig(path, dpi=DOTS_PER_INCH, metadata={"Date": None})


def _figure(lines: list[Line], by_time: bool, costs: bool) -> Figure:
    counts = sorted({players for line in lines for run in line.runs for players in run.curves})
    units = [*dict.fromkeys(line.unit for line in lines), *["seconds"] * by_time]
    measure = "cost of a game" if costs else "score"
    labels = [
        textwrap.fill(printable(line.label), 50 * len(units), max_lines=8, placeholder=" …")
        for line in lines
    ]
    legend_height = 0.22 * sum(label.count("\n") + 1 for label in labels)
    rows = [(players, row) for players in counts for row in _panels(lines, players, units)]
    size = max(8, 5 * len(units)), 0.6 + 3.4 * len(rows) + legend_height
    figure = Figure(figsize=size, layout="constrained")
    strips = figure.subfigures(len(rows), squeeze=False)[:, 0]
    styles: list[dict[str, Any]] = [
        {"color": f"C{index % _COLORS}", "linestyle": _DASHES[index // _COLORS]}
        for index in range(len(lines))
    ]
    for (players, panels), strip in zip(rows, strips, strict=True):
        row = strip.subplots(1, len(panels), sharey=not panels[0][0], squeeze=False)[0]
        for (kind, unit), axes in zip(panels, row, strict=True):
            for line, style in zip(lines, styles, strict=True):
                if unit in (line.unit, "seconds") and (seeds := line.seeds(players, kind)):
                    _draw_line(axes, seeds, unit, style, costs)
            if kind:  # Each has its own scale, so only the line at zero shows how far it shrank.
                axes.axhline(0, color="black", linewidth=0.6)
                axes.set_title(DECISIONS[kind], fontsize=10)
            label_axes(axes, unit, f"{measure} with {players} players" if axes is row[0] else "")
            axes.set_visible(bool(axes.lines) or axes is row[0])
        low, high = row[0].get_ylim()
        if not costs:
            row[0].set_ylim(max(low, 0), min(high, 1))
    figure.suptitle(_TITLE.format("Cost" if costs else "Score"), fontsize=11)
    handles = [Line2D([], [], marker=".", **style) for style in styles]
    figure.legend(handles, labels, loc="outside lower center", frameon=False)
    return figure


def _panels(lines: list[Line], players: int, units: list[str]) -> list[list[tuple[str, str]]]:
    """List the rows of one number of players. A panel is a kind of decision or "", and a unit."""
    kinds = [
        (kind, unit)
        for unit in units
        for kind in DECISIONS
        if any(line.unit == unit and line.seeds(players, kind) for line in lines)
    ]
    rows = [kinds[at : at + _KINDS_IN_A_ROW] for at in range(0, len(kinds), _KINDS_IN_A_ROW)]
    return [[("", unit) for unit in units], *rows]


def _draw_line(
    axes: Axes, seeds: list[Curve], unit: str, style: dict[str, Any], costs: bool
) -> None:
    across = "seconds" if unit == "seconds" else "done"
    if len(seeds) > 1:  # These also show what a seed did after the shortest run had stopped.
        for seed in seeds:
            axes.plot(getattr(seed, across), seed.score, linewidth=0.6, alpha=0.5, **style)
    mean = across_seeds(seeds, costs)
    draw_band(axes, getattr(mean, across), mean.score, mean.low, mean.high, **style)
