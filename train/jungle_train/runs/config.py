"""Settings from keywords and from files, and the order in which they override each other."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from jungle_env import Game, JungleError, LayoutFamily
from jungle_env.errors import import_extra, listed, suggest
from jungle_env.files import json_text, toml_text
from jungle_env.files.disk import expecting, read_text, user_path
from jungle_env.layouts.family import spelling_of
from jungle_train.runs import folder
from jungle_train.runs.settings import RunSettings, Settings

_MAX_ENTRIES = 10_000


def layered(shape: type[Settings], override: Callable[[Settings], Settings]) -> Settings:
    """Combine the defaults, those of --resume or --init, --config and `override`, in that order."""
    given = override(shape())
    from_file = read_config(given.config, shape) if given.config else {}

    def over(base: Settings) -> Settings:
        return override(replace(base, **from_file))

    settings = over(shape())
    if settings.resume:
        run = folder.find_run(settings)
        return replace(over(folder.saved_settings(run, shape)), out=run)
    start = import_extra("jungle_train.runs.start", "train")
    game = Game(next(iter(settings.players), 2), settings.layout)
    # Twice, because the length has a default among them.
    defaults = over(shape(**settings.defaults_for_length())).defaults_for_length()
    if source := start.load_start(settings.init, shape.METHOD, game):
        defaults |= {"players": source.players} | source.weights.header.traits.init_defaults
        defaults |= settings.defaults_after(source)
    return over(shape(**defaults))


def read_config(path: Path, shape: type[RunSettings]) -> dict[str, Any]:
    """Read the settings in a file. A run folder stands for its settings.json."""
    if os.path.isfile(path / folder.SETTINGS_FILE):  # noqa: PTH113 (is_file fails on long names)
        path /= folder.SETTINGS_FILE
    with expecting("a file of settings, in TOML or JSON", path):
        document = _parse(path)
    if "settings" in document:
        document = folder.settings_in(document, shape, path)
    values = {}
    for key, value in document.items():
        name = key.strip().lower().removeprefix("--").replace("-", "_")
        if name in values:
            raise JungleError(f"{path}: the setting {name!r:.80} appears twice")
        values[name] = value
    if values.pop("config", None) is not None:
        raise JungleError(f"{path}: config: one file of settings cannot name another")
    return checked_values(values, shape, str(path))


def _parse(path: Path) -> dict[str, Any]:
    text = read_text(path, folder.MAX_BYTES)
    if not text.strip():
        raise JungleError(f"{path}: is empty")
    if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
        return json_text.parse_object(text, str(path), folder.MAX_BYTES)
    return toml_text.parse_table(text, str(path))


def checked_values(
    values: Mapping[str, Any], shape: type[RunSettings], source: str
) -> dict[str, Any]:
    """Convert each value to its setting's type, and refuse unknown names and wrong types."""
    names, hints, checked = [field.name for field in fields(shape)], get_type_hints(shape), {}
    for name, value in values.items():
        if name not in names:
            raise JungleError(f"{source}: unknown setting {name!r:.80}; {suggest(name, names)}")
        try:
            checked[name] = _converted(name, value, hints[name])
        except (ValueError, OverflowError) as error:
            raise JungleError(f"{source}: {name} cannot be {value!r:.80}: {error}") from None
    return checked


def _converted(name: str, value: Any, hint: Any) -> Any:
    if name == "reward" and isinstance(value, Mapping):
        value = ",".join(f"{mode}={weight}" for mode, weight in value.items())
    if get_origin(hint) is tuple:
        is_list = isinstance(value, Iterable) and not isinstance(value, str)
        entries = listed(name, value, _MAX_ENTRIES) if is_list else [value]
        return tuple(_converted(name, entry, get_args(hint)[0]) for entry in entries)
    if isinstance(value, np.generic):
        value = value.item()
    if name == "layout" and isinstance(value, LayoutFamily):
        value = spelling_of(value)
    if isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    if hint is int and isinstance(value, float) and value.is_integer():  # such as 1e6
        return int(value)
    if Path in get_args(hint):
        text = msgspec.convert(value, str | None)
        return None if text is None else user_path(text)
    return msgspec.convert(value, hint)
