"""Reading the scores in a run's progress.csv."""

import csv
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jungle_env import JungleError
from jungle_env.files.disk import read_text
from jungle_env.kernels.schema import Array

_MAX_BYTES = 128 * 2**20


@dataclass(frozen=True)
class Curve:
    """Scores or costs against `greedy` with their confidence intervals, in training order."""

    done: Array
    seconds: Array
    score: Array
    low: Array
    high: Array


def read_curves(path: Path, unit: str, measure: Sequence[str]) -> dict[int, Curve]:
    """Read the curve of each number of players. `measure` names its mean and interval columns."""
    reader = csv.DictReader(read_text(path, _MAX_BYTES).lower().splitlines())
    try:
        rows, names = list(reader), reader.fieldnames or []
    except csv.Error as error:
        raise JungleError(f"{path}: line {reader.line_num}: {error}") from None
    if unit not in names:
        raise JungleError(f"{path}: has no column {unit}; its cells must be separated by commas")
    curves = {}
    for mean in filter(None, map(re.compile(rf"greedy/(\d)p/{measure[0]}").fullmatch, names)):
        columns = unit, "seconds", *(f"greedy/{mean[1]}p/{name}" for name in measure)
        points = [[_number(path, row, name) for name in columns] for row in rows if row[mean[0]]]
        if points:
            curves[int(mean[1])] = Curve(*np.array(sorted(points)).T)
    return curves


def _number(path: Path, row: dict[str, str], name: str) -> float:
    with suppress(KeyError, TypeError, ValueError):
        if math.isfinite(number := float(row[name])):
            return number
    raise JungleError(f"{path}: {name} must be a number, not {row.get(name)!r:.40}")
