"""Reading progress.jsonl, in which release 1 saved a tournament (formats 1 and 2)."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from jungle_env import JungleError
from jungle_env.layout import COLORS
from jungle_env.records.lines import labelled_lines
from jungle_eval.runner.habits import ENDINGS, STAR_SOURCES, HabitCounts, Lengths
from jungle_eval.runner.jobs import ChunkResult
from jungle_eval.runner.scores import UNIT, Scores
from jungle_eval.runner.storage.identity import AGENTS, GZIP, ON_ILLEGAL
from jungle_eval.runner.tally import Tally, Usage
from jungle_eval.stats.sums import PowerSums

_FILE = "progress.jsonl"
_HABITS = COLORS, STAR_SOURCES, ENDINGS


def header(folder: Path) -> tuple[int, str | None, dict[str, Any]] | None:
    """Read the format, the command and the settings. Return None if no game is saved."""
    if not (folder / _FILE).exists() or len(lines := list(islice(_lines(folder), 2))) < 2:
        return None
    if (first := lines[0]) is None or first.get("format") not in (1, 2):
        raise JungleError(f"{folder / _FILE}: its first line is damaged, so it cannot be resumed")
    left_out: dict[str, Any] = {GZIP: False, ON_ILLEGAL: "raise"}
    for label in first["settings"][AGENTS]:
        left_out[f"the prompt version of agent {label!r}"] = None
        left_out[f"the reading of agent {label!r}"] = "lenient"
    return first["format"], first["command"], left_out | first["settings"]


def chunks(folder: Path, records_file: Path, players: int) -> Iterator[ChunkResult]:
    """Yield the saved chunks, each with its records if those are intact.

    A single game's record is in its line. The others are in order in `records_file`.
    """
    offset = 0
    for line in filter(None, islice(_lines(folder), 1, None)):
        records, size = line.get("record", "").encode(), line["records_bytes"]
        if size and records_file.exists():
            part = np.fromfile(records_file, np.uint8, size, offset=offset).tobytes()
            records, offset = (
                part if zlib.crc32(part) == line["records_crc"] else b"",
                offset + size,
            )
        yield ChunkResult(line["chunk"], _tally(players=players, **line["tally"]), records)


def _lines(folder: Path) -> Iterator[dict[str, Any] | None]:
    """Yield each line's content, or None if a crash tore it or its checksum does not match."""
    for _, text in labelled_lines(folder / _FILE, checked=False):
        try:
            line = dict(json.loads(text))
        except (ValueError, TypeError):
            line = {}
        is_intact = line.pop("crc", None) == zlib.crc32(json.dumps(line, sort_keys=True).encode())
        yield line if is_intact else None


def _tally(games: int, truncated: int, sums: dict[str, list[int]], players: int) -> Tally:
    """Name the sums, whose keys were a word followed by the numbers of entrants."""

    def tree() -> defaultdict[str, Any]:
        return defaultdict(tree)

    scores, habits, usage, single_games = tree(), {}, {}, {}
    groups = {"sides": "sides", "gap": "gaps", "gaps": "method_gaps"}
    for key, row in sums.items():
        match key.split():
            case ["score" | "margin" as measure, a]:
                scores["agents"][a][measure] = PowerSums(*row)
            case ["score" | "margin" as measure, a, b]:
                scores["pairs"][a][b][measure] = PowerSums(*row)
            case ["seat", seat]:
                scores["seats"][seat] = PowerSums(*row)
            case [word, a, b]:
                scores[groups[word]][a][b] = PowerSums(*row)
            case ["products", a]:
                scores["products"][a] = dict(enumerate(row))
            case ["habits", a]:
                values = iter(row[2:])
                named: list[Any] = [{name: next(values) for name in names} for names in _HABITS]
                habits[int(a)] = HabitCounts(row[0], row[1], *named, *sums.get(f"forfeits {a}", ()))
            case ["usage", a]:
                usage[int(a)] = Usage(*row)
            case ["game", number]:
                single_games[int(number)] = _single_game(row, players)
    histogram = dict(enumerate(np.trim_zeros(sums.get("lengths", []), "b")))
    lengths = Lengths(PowerSums(*sums.get("rounds", ())), histogram, *sums.get("forfeits", ()))
    named_scores = msgspec.json.decode(msgspec.json.encode(scores), type=Scores)
    return Tally(games, truncated, named_scores, lengths, habits, usage, single_games)


def _single_game(row: list[int], players: int) -> dict[str, Any]:
    stars, shares, sheets, by_color = np.split(np.array([row[3:]]), players * np.arange(1, 4), 1)
    by_seat = {"stars": stars, "win_shares": shares / UNIT, "sheets": sheets}
    by_color = by_color.reshape(-1, 1, players, len(COLORS))
    by_seat |= zip(("colors", "prize_stars"), by_color, strict=False)
    of_game = {"rounds": [row[0]], "truncated": [bool(row[1])], "forfeited": [row[2]]}
    return of_game | {name: array.tolist() for name, array in by_seat.items()}
