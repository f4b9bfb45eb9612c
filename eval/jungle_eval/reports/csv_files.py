"""Results as CSV, with the exact figures."""

import csv
import io
import re
from dataclasses import asdict
from typing import Any

from jungle_env.errors import printable
from jungle_eval.reports.columns import provenance
from jungle_eval.results import Results, Standing

_FORMULA = re.compile(r"^(?=\s*[=+\-@＝＋－＠])|(?<=;)(?=[\s\"]*[=+\-@])")


def csv_files(results: Results) -> dict[str, str]:
    """Make the text of each file that has any rows. The keys are the ends of the files' names."""
    hashes = {agent.label: agent.sha256 for agent in results.agents}
    for method in results.methods:
        hashes[method.label] = " ".join(filter(None, map(hashes.get, method.seeds)))

    forfeits = {agent.label: agent.forfeits for agent in results.agents}
    forfeits |= {one.label: sum(forfeits.get(s, 0) for s in one.seeds) for one in results.methods}

    teachers = dict(results.taught_by)
    for method in results.methods:
        own_teachers = dict.fromkeys(filter(None, map(teachers.get, method.seeds)))
        teachers[method.label] = ", ".join(own_teachers)

    def between(a: str, b: str, figures: dict[str, Any]) -> dict[str, Any]:
        row = {"a": a, "b": b} | figures | {"a_sha256": hashes.get(a), "b_sha256": hashes.get(b)}
        row |= {"a_taught_by": teachers.get(a), "b_taught_by": teachers.get(b)}
        return row | {"a_total_forfeits": forfeits.get(a), "b_total_forfeits": forfeits.get(b)}

    methods = []
    for method in results.methods:
        own = _flat({"seeds": len(method.seeds), "rating": asdict(method.rating)})
        for versus in method.against:
            figures = asdict(versus)
            methods.append(between(method.label, figures.pop("opponent"), figures | own))
    tables = {
        "agents": [_agent(agent) for agent in results.agents],
        "pairs": [between(pair.a, pair.b, _flat(asdict(pair))) for pair in results.pairs],
        "methods": methods,
        "gaps": _gaps(results, hashes),
    }
    for row in tables["agents"] + tables["gaps"]:
        row["taught_by"] = teachers.get(row["label"])
    source = provenance(results)
    caveats = _caveats(results)
    return {
        name: _csv([row | source | caveats.get(row.get("label", row.get("a")), {}) for row in rows])
        for name, rows in tables.items()
        if rows
    }


def _agent(agent: Standing) -> dict[str, Any]:
    row: dict[str, Any] = {"label": agent.label} | asdict(agent)
    for ending in "forfeited", "opponent_forfeited":
        row["habits"]["endings"].setdefault(ending, 0.0)
    return _flat(row)


def _caveats(results: Results) -> dict[str | None, dict[str, Any]]:
    """Collect the columns on overlap and mixed methods, by an agent's or a method's label."""
    found: dict[str | None, dict[str, Any]] = {}
    for overlap in results.overlaps:
        figures = asdict(overlap)
        del figures["label"]
        found[overlap.label] = _flat(figures, "overlap_")
    for method in results.mixed_methods:
        found[method.label] = {
            "differences": ", ".join(method.differences),
            "repeats": ", ".join(method.repeats),
        }
    return found


def _gaps(results: Results, hashes: dict[str, str | None]) -> list[dict[str, Any]]:
    if (found := results.generalisation) is None:
        return []
    seeds, rows = {method.label: method.seeds for method in results.methods}, []
    for gap in *found.agents, *found.methods:
        members = seeds.get(gap.label, (gap.label,))
        families = dict.fromkeys(filter(None, map(found.trained_on.get, members)))
        about = {"seeds": len(members), "trained_on": " ".join(families)}
        rows.append(_flat(asdict(gap)) | about | {"sha256": hashes.get(gap.label)})
    return rows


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
    columns = list(dict.fromkeys(column for row in rows for column in row))
    # Only some agents have these, so they come last, where they shift no other column.
    columns.sort(key=lambda column: column.startswith(("option_sha256_", "facts_")))
    writer.writerow(columns)
    for row in rows:
        # An apostrophe disarms a formula, also where a spreadsheet splits cells at semicolons.
        writer.writerow(
            _FORMULA.sub("'", printable(cell)) if isinstance(cell, str) else cell
            for cell in map(row.get, columns)
        )
    return text.getvalue()
