"""Results as LaTeX tables."""

import re

from jungle_env.errors import printable
from jungle_eval.reports.columns import main_sections, seats, sources
from jungle_eval.reports.remarks import headline, remarks, size_remarks, taught_remarks
from jungle_eval.results import Results

# Braces part the signs that TeX would join into a dash, a quote or a row's option.
_LATEX = (
    {sign: f"{{{sign}}}" for sign in "[]*-'`"}
    | {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def latex(results: Results, stem: str) -> str:
    """Write the tables, with labels that begin with `stem` so that a paper can hold several."""

    def escaped(text: str) -> str:
        return printable(text).translate(str.maketrans(_LATEX))

    def line(cells: list[str], names: int) -> str:
        figures = [escaped(cell).replace("{-}", "$-$") for cell in cells[names:]]
        return " & ".join([*map(escaped, cells[:names]), *figures]) + r" \\"

    comments = [r"Needs \usepackage{booktabs}.", headline(results)]
    comments += [*remarks(results), *map(": ".join, sources(results).rows)]
    # TeX reads ^^M as the end of a line, even of a comment.
    lines = [f"% {printable(comment).replace('^^', '^ ^ ')}" for comment in comments]
    for section in [*main_sections(results), seats(results)]:
        columns = "l" * section.names + "r" * (len(section.header) - section.names)
        told = f"{section.title}. {section.note} {headline(results)}."
        caption = escaped(
            " ".join([told, *size_remarks(results), *taught_remarks(results.taught_by)])
        )
        lines += ["", r"\begin{table}", r"\centering\small", rf"\caption{{{caption}}}"]
        label = re.sub(r"[^A-Za-z0-9]", "-", f"{stem} {section.title.lower()}")
        lines += [rf"\label{{tab:{label}}}"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
        lines += [line(section.header, section.names), r"\midrule"]
        lines += [line(row, section.names) for row in section.rows]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"
