"""The forms in which an agent is named: `greedy`, a file, `module:factory`, with options."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from jungle_agents.loading.built_in import BUILT_IN_AGENTS
from jungle_env import JungleError
from jungle_env.errors import suggest

AGENT_FILE = "agent.safetensors"  # in a run folder
# This built-in agent needs a server, so it is left out of the lists of available agents.
CHAT = "chat"
# This name stands for the default judge of the game that the agent is loaded for.
JUDGE = "judge"
_OPTION = re.compile(r",\s*(\w+)\s*=([^,]*)$")
_FACTORY = re.compile(r"(.+):([^\W\d][\w.]*)")


@dataclass(frozen=True)
class Spec:
    """A parsed agent name. `target` is a built-in name, a path or a module.

    Relative paths and modules start from `folder`, or else from the working folder. Error messages
    quote `text`.
    """

    kind: Literal["built_in", "weights", "module", "file"]
    target: str
    factory: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None
    text: str = ""

    @property
    def path(self) -> Path | None:
        """The path of the weights, the saved model or the bot file, if there is one."""
        if self.kind == "built_in" and isinstance(entry := BUILT_IN_AGENTS.get(self.target), Path):
            return entry
        return _expanded(self.target, self.folder) if self.kind in ("weights", "file") else None

    @property
    def network(self) -> str | None:
        """The factory of the user's own network that the option `network` names, if any."""
        named = self.options.get("network") if self.kind == "weights" else None
        return named if isinstance(named, str) and _FACTORY.fullmatch(named) else None

    def pinned(self) -> "Spec":
        """Return a copy that names the same files after a bot has changed the working folder."""
        spec = replace(self, folder=self.folder or Path.cwd())
        if self.kind == "file" and "\0" not in self.target:
            return replace(spec, target=os.path.realpath(str(spec.path)))
        return spec


def parse_spec(text: str, folder: Path | None = None) -> Spec:
    """Parse an agent's name without loading the agent. Relative paths start from `folder`."""
    return replace(_parsed(text, folder), folder=folder)


def _parsed(text: str, folder: Path | None) -> Spec:
    def is_file(path: str) -> bool:
        return os.path.isfile(_expanded(path, folder))  # noqa: PTH113 (is_file fails on long names)

    def is_run(path: str) -> bool:
        return bool(path) and is_file(f"{path}/{AGENT_FILE}")

    # Options are taken off the end, because a path may hold commas too.
    target = text.strip()
    typed: dict[str, str] = {}
    while option := _OPTION.search(target):
        if is_file(target) or is_file(f"{target}.zip") or is_run(target):
            break
        if option[1] in typed:
            raise JungleError(f"agent {text!r}: the option {option[1]!r} is given twice")
        typed[option[1]] = option[2].strip()
        target = target[: option.start()].strip()
    options = {name: _option_value(value) for name, value in typed.items()}

    if target.lower() in BUILT_IN_AGENTS:
        return Spec("built_in", target.lower(), None, options)
    if is_run(target):
        return Spec("weights", str(Path(target, AGENT_FILE)), None, options)
    if target.lower() == CHAT:
        # A model's name is text, even if it looks like a number.
        model = {"model": typed["model"]} if "model" in typed else {}
        return Spec("built_in", CHAT, None, options | model)
    if target.lower().endswith(".py"):
        raise JungleError(f"agent {text!r}: name the factory too, as in {target}:make_agent")
    if is_file(target) or target.lower().endswith(".safetensors"):
        return Spec("weights", target, None, options)
    if _FACTORY.fullmatch(target):
        return replace(parse_factory(target), options=options, text="")
    if target and is_file(f"{target}.zip"):  # Stable-Baselines3 adds it, in `save` and in `load`.
        return Spec("weights", f"{target}.zip", None, options)
    if target.lower() == JUDGE:
        return Spec("built_in", JUDGE, None, options)
    if target.lower().endswith(".zip"):
        return Spec("weights", target, None, options)
    if "," in target:
        raise JungleError(f"agent {text!r}: options are written as name=value, after commas")
    if target and os.path.isdir(_expanded(target, folder)):  # noqa: PTH112
        raise JungleError(f"agent {target!r}: this folder holds no {AGENT_FILE}")
    if Path(target).name != target:
        raise JungleError(f"agent {target!r}: there is no such file or folder")
    raise JungleError(
        f"unknown agent {target!r}: {suggest(target.lower(), [JUDGE, *BUILT_IN_AGENTS])} "
        "(or a weights file, model.zip, module:factory or path/bot.py:factory)"
    )


def has_options(text: str) -> bool:
    """Whether the text ends with an option, such as `,budget=8`."""
    return bool(_OPTION.search(text))


def without_options(text: str, names: tuple[str, ...]) -> str:
    """Remove these options from an agent's name."""
    return re.sub(rf",\s*(?:{'|'.join(names)})\s*=[^,]*", "", text)


def parse_factory(text: str) -> Spec:
    """Parse `module:factory` or `path/file.py:factory`."""
    if not (named := _FACTORY.fullmatch(text.strip())):
        raise JungleError("name a file and the factory in it, as in network.py:make_network")
    kind: Literal["file", "module"] = "file" if named[1].lower().endswith(".py") else "module"
    return Spec(kind, named[1], named[2], text=text)


def _expanded(path: str, folder: Path | None) -> Path:
    with suppress(RuntimeError, ValueError):  # There may be no such user.
        path = str(Path(path).expanduser())
    return Path(folder or "", path)


def _option_value(text: str) -> bool | int | float | str:
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(text)
    return {"true": True, "false": False}.get(text.lower(), text)
