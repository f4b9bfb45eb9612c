"""Gathering runs into lines: the seeds of one recipe make one, named by what sets it apart."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jungle_env import JungleError
from jungle_env.files import json_text
from jungle_env.files.disk import expecting, read_bytes
from jungle_eval.stats.intervals import t_half_width
from jungle_train.curves.named_files import named_files
from jungle_train.curves.progress_file import Curve, read_curves
from jungle_train.ppo.settings import PpoSettings
from jungle_train.runs.file_names import LOG_FILE
from jungle_train.runs.folder import FORMAT, MAX_BYTES, SETTINGS_FILE, recipe, settings_in
from jungle_train.runs.measures import COST_COLUMNS, SCORE_COLUMNS
from jungle_train.value.settings import ValueSettings

_METHODS: dict[str, tuple[Any, str]] = {
    "ppo": (PpoSettings, "steps"),
    "value": (ValueSettings, "games"),
}
# They say where a run was made, and not what was learnt.
_MACHINE = ("device", "threads")
# A layout is compared by its fingerprint, since its file may have moved.
_NO_PART_OF_A_RECIPE = ("seed", "final_games", "layout", *_MACHINE)


@dataclass(frozen=True)
class LoggedRun:
    folder: Path
    method: str
    fingerprint: str
    settings: dict[str, Any]
    files: dict[str, str]
    """For each setting that names files, what tells their content apart."""
    curves: dict[int, Curve]

    @property
    def recipe(self) -> dict[str, Any]:
        """What two seeds of one experiment have in common."""
        kept = {
            name: value
            for name, value in self.settings.items()
            if name not in _NO_PART_OF_A_RECIPE and value is not None
        }
        return {"method": self.method, "layout": self.fingerprint} | kept


@dataclass(frozen=True)
class Line:
    label: str
    runs: list[LoggedRun]

    @property
    def unit(self) -> str:
        return _METHODS[self.runs[0].method][1]

    def seeds(self, players: int) -> list[Curve]:
        return [run.curves[players] for run in self.runs if players in run.curves]


def read_run(path: Path, costs: bool = False) -> LoggedRun:
    """The run in this folder, or the one that this file belongs to. It may have no scores yet."""
    folder = path.parent if path.is_file() else path
    if not folder.is_dir():
        raise JungleError(f"{path}: there is no such run folder")
    if not (file := folder / SETTINGS_FILE).exists():
        raise JungleError(f"{path}: is not a training run: there is no {file}")
    with expecting("a training run's settings file", file):
        document = json_text.parse_object(read_bytes(file, MAX_BYTES), str(file), MAX_BYTES)
        json_text.check_format(document, str(file), FORMAT)
        method, settings = str(document.get("method")), document.get("settings")
        if method not in _METHODS or not isinstance(settings, dict):
            raise JungleError(f"{file}: does not hold the settings of a training run")
    shape, unit = _METHODS[method]
    settings = recipe(shape()) | json.loads(json.dumps(settings_in(document, shape, method, file)))
    if not costs:  # A judge changes nothing that is learnt.
        del settings["judge"], settings["judged_games"]
    log = path if path.is_file() and path.suffix.lower() in (".csv", ".tsv") else folder / LOG_FILE
    curves = (
        read_curves(log, unit, COST_COLUMNS if costs else SCORE_COLUMNS) if log.exists() else {}
    )
    files, versions = named_files(folder, document, settings), document.get("versions")
    # Other rules or another trainer make another experiment of the same settings.
    settings["env"] = document.get("env")
    settings["junglefeest"] = versions.get("junglefeest") if isinstance(versions, dict) else None
    return LoggedRun(folder, method, str(document.get("fingerprint")), settings, files, curves)


def gather(runs: Iterable[LoggedRun]) -> list[Line]:
    """One line for each recipe, in the order given. A run that is named twice counts once."""
    distinct = list({run.folder.resolve(): run for run in runs}.values())
    lines = []
    for group in _grouped(distinct, lambda run: (run.recipe, run.files)):
        for more, seeds in _without_repeated_seeds(group):
            parts = [*_differences(seeds[0], distinct), *more] or [seeds[0].method]
            count = f"{len(seeds)} seeds" if len(seeds) > 1 else "1 seed"
            lines.append(Line(f"{', '.join(parts)} ({count})", seeds))
    return lines


def across_seeds(seeds: list[Curve], costs: bool = False) -> Curve:
    """The mean with Student's interval, where all have scores. One seed keeps its own interval."""
    if len(seeds) == 1:
        return seeds[0]
    done = min(seeds, key=lambda seed: seed.done[-1]).done
    done = done[done >= max(seed.done[0] for seed in seeds)]
    scores = np.array([np.interp(done, seed.done, seed.score) for seed in seeds])
    seconds = np.mean([np.interp(done, seed.done, seed.seconds) for seed in seeds], axis=0)
    mean, variances = scores.mean(axis=0), scores.var(axis=0, ddof=1) / len(seeds)
    half = np.array([t_half_width(variance, len(seeds) - 1) for variance in variances])
    ends = (-np.inf, np.inf) if costs else (0, 1)
    return Curve(done, seconds, mean, (mean - half).clip(*ends), (mean + half).clip(*ends))


def _grouped(runs: list[LoggedRun], key: Callable[[LoggedRun], Any]) -> list[list[LoggedRun]]:
    keys = list(map(key, runs))  # They cannot be hashed.
    groups: dict[int, list[LoggedRun]] = {}
    for run, found in zip(runs, keys, strict=True):
        groups.setdefault(keys.index(found), []).append(run)
    return list(groups.values())


def _without_repeated_seeds(runs: list[LoggedRun]) -> Iterator[tuple[list[str], list[LoggedRun]]]:
    """A seed that was run twice is one sample, so such runs part by machine, or else by folder."""
    if not _repeats_a_seed(runs):
        yield [], runs
        return
    names = [name for name in _MACHINE if len({str(run.settings.get(name)) for run in runs}) > 1]
    for group in _grouped(runs, lambda run: [run.settings.get(name) for name in names]):
        if _repeats_a_seed(group):
            yield from (([str(run.folder)], [run]) for run in group)
        else:
            yield [_shown(name, group[0].settings.get(name)) for name in names], group


def _repeats_a_seed(runs: list[LoggedRun]) -> bool:
    return len({str(run.settings.get("seed")) for run in runs}) < len(runs)


def _differences(run: LoggedRun, runs: list[LoggedRun]) -> list[str]:
    """Settings are compared within a method, whose name tells it from the other."""
    own, peers = run.recipe, [other.recipe for other in runs if other.method == run.method]
    parts = [run.method] if len(peers) < len(runs) else []
    if any(other.fingerprint != run.fingerprint for other in runs):
        layout = run.settings.get("layout")
        namesakes = {other.fingerprint for other in runs if other.settings.get("layout") == layout}
        parts.append(_shown("layout", [layout, run.fingerprint] if len(namesakes) > 1 else layout))
    for name in dict.fromkeys(name for peer in peers for name in peer if name != "layout"):
        if any(peer.get(name) != own.get(name) for peer in peers):
            parts.append(_shown(name, own.get(name)))
    for name, digest in run.files.items():
        same_name = [other for other in runs if other.settings.get(name) == own.get(name)]
        if any(other.files.get(name) != digest for other in same_name):
            parts.append(_shown(f"{name} files", digest))
    return parts


def _shown(name: str, value: Any) -> str:
    values = value if isinstance(value, list) else [value]
    return f"{name}={' '.join(map(str, values))}"
