"""Writing decisions.csv, a chunk of games at a time."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from jungle_env.files.disk import GIVE_OVERWRITE, replacing
from jungle_eval.costs.tally import COLUMNS, CostTally

DECISIONS_FILE = "decisions.csv"


def write_decisions(
    folder: Path, overwrite: bool, until: ExitStack, chunks: Iterator[CostTally]
) -> Iterator[CostTally]:
    """Write each chunk's rows and pass it on. The file gets its name when `until` closes."""
    scratch = until.enter_context(replacing(folder / DECISIONS_FILE, overwrite, GIVE_OVERWRITE))
    with scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(COLUMNS) + "\n")
        for chunk in chunks:
            file.write(chunk.rows)
            yield chunk
