"""Identifying the content of the files that a run names, which may change under one name."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from jungle_agents.loading.built_in import BUILT_IN_AGENTS
from jungle_train.ppo.settings import LEARNER, SELF
from jungle_train.runs.file_names import CHECKPOINT_FILE, DEFAULT_JUDGE

_KEEP_THEIR_MEANING = {*BUILT_IN_AGENTS, LEARNER, SELF, "default"}
# How the hashes of each setting's files are named in a checkpoint's origin.
_OWNERS = {name: f" of --{name} " for name in ("network", "judge", "teacher")}
_OWNERS["opponents"] = " of agent "


def named_files(folder: Path, document: dict[str, Any], settings: dict[str, Any]) -> dict[str, str]:
    """Return a digest for each setting that names files. An unknown one matches no other run."""
    fixed, source = _fixed(folder, document.get("run")), document.get("init")
    hashes = {
        setting: {name: value for name, value in fixed.items() if owner in name}
        for setting, owner in _OWNERS.items()
        if _may_name_files(settings.get(setting))
    }
    digests = {setting: _digest(found) for setting, found in hashes.items() if found}
    # With no name, a run takes the game's own judge, which may be another for each run.
    defaults = {name: value for name, value in fixed.items() if name.startswith(DEFAULT_JUDGE)}
    if settings.get("judge") and defaults:
        digests["judge"] = _digest(defaults)
    if isinstance(source, dict) and source.get("sha256"):
        digests["init"] = str(source["sha256"])[:12]
    unknown = [*hashes, "init"] if settings.get("init") else hashes
    return dict.fromkeys(unknown, f"not recorded in {folder}") | digests


def _may_name_files(value: Any) -> bool:
    names = value if isinstance(value, list) else [value]
    return any(name and str(name).strip().lower() not in _KEEP_THEIR_MEANING for name in names)


def _fixed(folder: Path, run: object) -> dict[str, Any]:
    """Read the hashes in the checkpoint, which may have been deleted or be too old to have any."""
    with (
        suppress(SafetensorError, OSError, KeyError, TypeError, ValueError),
        safe_open(folder / CHECKPOINT_FILE, "numpy") as file,
    ):
        origin = json.loads(file.metadata()["origin"])
        if origin["run"] == run:
            return dict(origin["fixed"])
    return {}


def _digest(hashes: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(hashes, sort_keys=True).encode()).hexdigest()[:12]
