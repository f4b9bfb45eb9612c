"""An agent's files as they were when a tournament began, ready for use on any machine."""

import hashlib
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from jungle_agents.specs import Spec, parse_spec
from jungle_agents.user_bots import on_import_path
from jungle_eval.schedule.entrants import Entrant

# Held until the process ends, so that a bot file is unpacked and run only once.
_unpacked: dict[str, tempfile.TemporaryDirectory[str]] = {}


@dataclass(frozen=True)
class Bundle:
    """`files` are named relative to `folder`."""

    spec: Spec
    folder: str
    files: dict[str, bytes]

    @classmethod
    def of(cls, entrant: Entrant) -> "Bundle | None":
        """Call this once the agent has been made, when its imports are known."""
        if entrant.spec is None or (spec := parse_spec(entrant.spec)).kind == "built_in":
            return None
        if spec.path is None:
            return cls(spec, str(Path.cwd()), _modules_in(Path.cwd()))
        path = spec.path.resolve() if spec.kind == "file" else spec.path.absolute()
        files = _modules_in(path.parent) if spec.kind == "file" else {}
        files[path.name] = path.read_bytes()
        return cls(replace(spec, target=path.name), str(path.parent), files)

    @contextmanager
    def opened(self, entrant: Entrant) -> Iterator[Entrant]:
        """The entrant, with its own files if they are here and unchanged, or else with copies."""
        spec, folder = self.spec, Path(self.folder) if self._is_in_place() else self._unpack()
        if spec.kind == "module":
            with on_import_path(folder):
                yield entrant
            return
        factory = f":{spec.factory}" if spec.factory else ""
        options = "".join(f",{name}={value}" for name, value in spec.options.items())
        yield replace(entrant, source=f"{folder / spec.target}{factory}{options}")

    def _is_in_place(self) -> bool:
        try:
            return all(
                Path(self.folder, name).read_bytes() == content
                for name, content in self.files.items()
            )
        except OSError:
            return False

    @cached_property
    def _digest(self) -> str:
        digest = hashlib.sha256()
        for name, content in self.files.items():
            digest.update(f"{name!r} {len(content)}".encode() + content)
        return digest.hexdigest()

    def _unpack(self) -> Path:
        if self._digest not in _unpacked:
            folder = tempfile.TemporaryDirectory(prefix="junglefeest-")
            for name, content in self.files.items():
                path = Path(folder.name, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            _unpacked[self._digest] = folder
        return Path(_unpacked[self._digest].name)


def _modules_in(folder: Path) -> dict[str, bytes]:
    """The source of the modules that were imported from this folder, apart from our own."""
    files = {}
    for name, module in list(sys.modules.items()):
        # Some modules compute their attributes, and warn or import when asked.
        source = getattr(module, "__dict__", {}).get("__file__")
        if name.startswith("jungle_") or not str(source).startswith(str(folder)):
            continue
        stem = name.replace(".", "/")
        for relative in f"{stem}.py", f"{stem}/__init__.py":
            if (path := folder / relative) == Path(str(source)) and path.is_file():
                files[relative] = path.read_bytes()
    return files
