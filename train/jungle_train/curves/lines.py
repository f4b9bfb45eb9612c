"""Grouping runs into lines: one for each experiment, named by the settings that differ."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jungle_env import JungleError
from jungle_env.files.disk import expecting
from jungle_eval.stats.intervals import t_half_width
from jungle_train.curves.named_files import named_files
from jungle_train.curves.progress_file import Curve, read_curves
from jungle_train.ppo.settings import PpoSettings
from jungle_train.runs.file_names import COST_COLUMNS, KIND_COLUMNS, LOG_FILE, SCORE_COLUMNS
from jungle_train.runs.folder import SETTINGS_FILE, hyperparameters, read_document, settings_in
from jungle_train.runs.settings import RunSettings
from jungle_train.value.settings import ValueSettings

_METHODS: dict[str, type[RunSettings]] = {"ppo": PpoSettings, "value": ValueSettings}
# They say where a run was made, and not what was learnt.
_MACHINE = ("device", "threads")
# A layout is compared by its fingerprint, since its file may have moved.
_NOT_COMPARED = ("seed", "final_games", "keep_snapshots", "layout", *_MACHINE)


@dataclass(frozen=True)
class LoggedRun:
    folder: Path
    method: str
    fingerprint: str
    settings: dict[str, Any]
    files: dict[str, str]
    """A digest of the content, for each setting that names files."""
    curves: dict[int, Curve]
    kinds: dict[str, dict[int, Curve]]
    """The costs of each kind of decision, if costs were read."""
    taught_by: str | None

    @property
    def experiment(self) -> dict[str, Any]:
        """The settings that all seeds of one experiment share."""
        kept = {
            name: value
            for name, value in self.settings.items()
            if name not in _NOT_COMPARED and value is not None
        }
        return {"method": self.method, "layout": self.fingerprint} | kept


@dataclass(frozen=True)
class Line:
    label: str
    runs: list[LoggedRun]

    @property
    def unit(self) -> str:
        return _METHODS[self.runs[0].method].UNIT

    def seeds(self, players: int, kind: str = "") -> list[Curve]:
        found = [run.kinds.get(kind, {}) if kind else run.curves for run in self.runs]
        return [curves[players] for curves in found if players in curves]


def read_run(path: Path, costs: bool = False) -> LoggedRun:
    """Read the run in this folder. It may have no scores yet."""
    folder = path.parent if path.name in (LOG_FILE, SETTINGS_FILE) else path
    if not folder.is_dir():
        raise JungleError(f"{path}: there is no such run folder")
    if not (file := folder / SETTINGS_FILE).exists():
        raise JungleError(f"{path}: is not a training run: there is no {file}")
    with expecting("a training run's settings file", file):
        document = read_document(folder)
        if (method := str(document.get("method"))) not in _METHODS:
            raise JungleError(f"{file}: does not hold the settings of a training run")
    shape = _METHODS[method]
    settings = hyperparameters(shape()) | json.loads(json.dumps(settings_in(document, shape, file)))
    if not costs:  # A judge changes nothing that is learnt.
        del settings["judge"], settings["judged_games"]
    log, columns = folder / LOG_FILE, COST_COLUMNS if costs else SCORE_COLUMNS
    curves = read_curves(log, shape.UNIT, columns) if log.exists() else {}
    by_kind = KIND_COLUMNS.items() if costs and curves else ()
    kinds = {kind: read_curves(log, shape.UNIT, names) for kind, names in by_kind}
    source = document["init"] if isinstance(document.get("init"), dict) else {}
    taught_by = settings.get("teacher") or source.get("taught_by")
    files, versions = named_files(folder, document, settings), document.get("versions")
    # Other rules or another trainer make another experiment of the same settings.
    settings["env"] = document.get("env")
    settings["junglefeest"] = versions.get("junglefeest") if isinstance(versions, dict) else None
    fingerprint = str(document.get("fingerprint"))
    return LoggedRun(folder, method, fingerprint, settings, files, curves, kinds, taught_by)


def gather(runs: Iterable[LoggedRun]) -> list[Line]:
    """Make a line for each experiment, in the order given. A run named twice counts once."""
    distinct = list({run.folder.resolve(): run for run in runs}.values())
    lines = []
    for group in _grouped(distinct, lambda run: (run.experiment, run.files)):
        for more, seeds in _without_repeated_seeds(group):
            parts = [*_differences(seeds[0], distinct), *more] or [seeds[0].method]
            count = f"{len(seeds)} seeds" if len(seeds) > 1 else "1 seed"
            if teacher := seeds[0].taught_by:
                count += f", taught by {teacher}"
            lines.append(Line(f"{', '.join(parts)} ({count})", seeds))
    return lines


def across_seeds(seeds: list[Curve], costs: bool = False) -> Curve:
    """Average the seeds, with Student's confidence interval. One seed keeps its own interval."""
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
    """Split runs that repeat a seed, by machine or else by folder, as they are one sample."""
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
    """List what sets this run apart. Settings are compared only within one method."""
    own, peers = run.experiment, [other.experiment for other in runs if other.method == run.method]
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
