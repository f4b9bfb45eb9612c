"""Choosing and locking a run's folder, and reading and writing its settings.json."""

import json
import platform
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from jungle_env import ENV_VERSION, JungleError, Layout, LayoutFamily
from jungle_env.files import json_text
from jungle_env.files.disk import SCRATCH_FILES, read_bytes, write_atomically
from jungle_env.files.folder_lock import LOCK_FILE, locked
from jungle_eval.runner.storage.identity import check_unchanged
from jungle_train.runs.settings import RunSettings, Settings, flag

FORMAT = 4
RUNS = Path("runs")
SETTINGS_FILE = "settings.json"
MAX_BYTES = 2**20
_LIBRARIES = ("junglefeest", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")
# A layout is known by its fingerprint, so its file may move.
_MAY_CHANGE = ("device", "threads", "final_games", "layout")
_NOT_SAVED = ("out", "resume", "config")


def hyperparameters(settings: RunSettings) -> dict[str, Any]:
    """Return the settings as JSON values, without `out`, `resume` and `config`."""
    kept = {name: value for name, value in asdict(settings).items() if name not in _NOT_SAVED}
    return json.loads(json.dumps(kept))


def fixed_settings(settings: RunSettings) -> dict[str, Any]:
    """Return the settings that must not change on a resume, by their flags."""
    values = hyperparameters(settings)
    return {flag(name): value for name, value in values.items() if name not in _MAY_CHANGE}


@contextmanager
def open_folder(
    settings: RunSettings, layout: Layout | LayoutFamily, source: dict[str, Any] | None
) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Lock a new folder, or that of the run to resume, and yield it with its settings.json.

    `source` describes the agent of `--init`, if the learner has just been loaded from it.
    """
    if settings.resume:
        folder = find_run(settings)
    elif settings.out is None:
        folder = _claim_numbered(settings.METHOD)
    else:
        _check_free(folder := settings.out)
        folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, "a tournament or another training run"):
        document = {
            "format": FORMAT,
            "method": settings.METHOD,
            "run": secrets.token_hex(8),
            "env": ENV_VERSION,
            "fingerprint": layout.fingerprint,
            "init": source,
            "settings": hyperparameters(settings),
            "versions": {"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
        }
        if settings.resume:
            saved = read_document(folder)
            # A run with a checkpoint does not load its source again.
            now = _identity(settings, document | {"init": source or saved.get("init")})
            check_unchanged(folder, _identity(saved_settings(folder, type(settings)), saved), now)
            yield folder, saved
        else:
            _check_free(folder)  # Another run may have come and gone before the lock.
            write_atomically(folder / SETTINGS_FILE, json.dumps(document, indent=2) + "\n")
            yield folder, document


def find_run(settings: RunSettings) -> Path:
    """Return the folder to resume: `--out`, or else this method's newest run."""
    out, method = settings.out, settings.METHOD
    if out is None:
        runs = list(RUNS.glob(f"{method}-*/{SETTINGS_FILE}"))
        if not runs:
            raise JungleError(
                f"there is no {method} run under {RUNS}/ to resume; name one in --out"
            )
        return max(runs, key=lambda path: path.stat().st_mtime).parent
    if not (out / SETTINGS_FILE).is_file():
        raise JungleError(
            f"{out}: there is no training run to resume here; leave out --resume to start one"
        )
    return out


def read_document(folder: Path) -> dict[str, Any]:
    path = folder / SETTINGS_FILE
    return json_text.parse_object(read_bytes(path, MAX_BYTES), str(path), MAX_BYTES)


def saved_settings(folder: Path, shape: type[Settings]) -> Settings:
    path = folder / SETTINGS_FILE
    return json_text.convert(settings_in(read_document(folder), shape, path), shape, str(path))


def settings_in(document: dict[str, Any], shape: type[RunSettings], path: Path) -> dict[str, Any]:
    """Return the settings in a settings.json, with those that its format does not list."""
    json_text.check_format(document, str(path), FORMAT)
    if document.get("method") != shape.METHOD or not isinstance(document.get("settings"), dict):
        raise JungleError(f"{path}: does not hold the settings of a {shape.METHOD} run")
    unlisted = {1: shape.FORMAT_2 | shape.FORMAT_1, 2: shape.FORMAT_2}
    return unlisted.get(document["format"], {}) | document["settings"]


def _identity(settings: RunSettings, document: dict[str, Any]) -> dict[str, Any]:
    return fixed_settings(settings) | {
        "the environment's version": document.get("env"),
        "the layout": document.get("fingerprint"),
        "the agent of --init": document.get("init"),
    }


def _check_free(folder: Path) -> None:
    """Refuse a folder that holds anything but the leftovers of a killed start."""
    if folder.exists() and (
        not folder.is_dir()
        or any(
            path.name != LOCK_FILE and not path.match(SCRATCH_FILES) for path in folder.iterdir()
        )
    ):
        raise JungleError(f"{folder}: is in use; choose another --out, or go on with --resume")


def _claim_numbered(method: str) -> Path:
    RUNS.mkdir(exist_ok=True)
    for number in count(1):
        try:
            (folder := RUNS / f"{method}-{number}").mkdir()
        except FileExistsError:
            continue
        break
    return folder
