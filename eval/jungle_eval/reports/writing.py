"""Writing results in the formats that people read and quote."""

import csv
import io
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jungle_env.support.commands import printable
from jungle_env.support.files import PathLike, write_atomically
from jungle_eval.reports import columns as sections
from jungle_eval.reports.columns import Section
from jungle_eval.reports.html_page import page
from jungle_eval.results import Results

_FORMULA = re.compile(r"^(?=\s*[=+\-@＝＋－＠])|(?<=;)(?=[\s\"]*[=+\-@])")
_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]<>|&~$#!@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
# Braces part the signs that TeX would join into a dash, a quote or a row's option.
_LATEX = (
    {sign: f"{{{sign}}}" for sign in "[]*-'`"}
    | {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def write_reports(results: Results, folder: PathLike, stem: str = "results") -> list[Path]:
    """Write HTML, Markdown, LaTeX and CSV files whose names start with `stem`, and list them."""
    texts = {".html": page(results), ".md": _markdown(results), ".tex": _latex(results)}
    for name, rows in _records(results).items():
        if rows:
            texts[f"-{name}.csv"] = _csv([row | sections.provenance(results) for row in rows])
    target = Path(folder).expanduser()
    target.mkdir(parents=True, exist_ok=True)
    files = {target / (stem + ending): text for ending, text in texts.items()}
    for path, text in files.items():
        write_atomically(path, text)
    return list(files)


def _records(results: Results) -> dict[str, list[dict[str, Any]]]:
    hashes = {agent.label: agent.sha256 for agent in results.agents}
    for method in results.methods:
        hashes[method.label] = " ".join(filter(None, map(hashes.get, method.seeds)))

    def between(a: str, b: str, figures: dict[str, Any]) -> dict[str, Any]:
        return {"a": a, "b": b} | figures | {"a_sha256": hashes.get(a), "b_sha256": hashes.get(b)}

    methods = []
    for method in results.methods:
        own = _flat({"seeds": len(method.seeds), "rating": asdict(method.rating)})
        for versus in method.against:
            figures = asdict(versus)
            methods.append(between(method.label, figures.pop("opponent"), figures | own))
    return {
        "agents": [{"label": agent.label} | _flat(asdict(agent)) for agent in results.agents],
        "pairs": [between(pair.a, pair.b, _flat(asdict(pair))) for pair in results.pairs],
        "methods": methods,
    }


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= (
            _flat(value, f"{prefix}{key}_") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat


def _csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    for row in rows:
        # An apostrophe disarms a formula, also where a spreadsheet splits cells at semicolons.
        writer.writerow(
            _FORMULA.sub("'", printable(cell)) if isinstance(cell, str) else cell
            for cell in row.values()
        )
    return text.getvalue()


def _printed_sections(results: Results) -> list[Section]:
    return [*sections.main_sections(results), sections.seats(results)]


def _markdown(results: Results) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN_SIGN.sub(r"\\\g<0>", printable(text))

    parts = ["# Junglefeest tournament", escaped(sections.headline(results))]
    parts += map(escaped, sections.remarks(results))
    for section in [*_printed_sections(results), sections.sources(results)]:
        rule = ["---" if at < section.names else "--:" for at in range(len(section.header))]
        rows = [section.header, rule, *section.rows]
        lines = [f"| {' | '.join(map(escaped, row))} |" for row in rows]
        parts += [f"## {section.title}", escaped(section.note), "\n".join(lines)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _latex(results: Results) -> str:
    def escaped(text: str) -> str:
        return printable(text).translate(str.maketrans(_LATEX))

    def line(cells: list[str], names: int) -> str:
        figures = [escaped(cell).replace("{-}", "$-$") for cell in cells[names:]]
        return " & ".join([*map(escaped, cells[:names]), *figures]) + r" \\"

    comments = [r"Needs \usepackage{booktabs}.", sections.headline(results)]
    comments += [*sections.remarks(results), *map(": ".join, sections.sources(results).rows)]
    # TeX reads ^^M as the end of a line, even of a comment.
    lines = [f"% {printable(comment).replace('^^', '^ ^ ')}" for comment in comments]
    for section in _printed_sections(results):
        columns = "l" * section.names + "r" * (len(section.header) - section.names)
        caption = escaped(f"{section.title}. {section.note} {sections.headline(results)}.")
        lines += ["", r"\begin{table}", r"\centering\small", rf"\caption{{{caption}}}"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
        lines += [line(section.header, section.names), r"\midrule"]
        lines += [line(row, section.names) for row in section.rows]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"
