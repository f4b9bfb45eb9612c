"""Importing a user's factory from a module or a file, and listing its source files."""

import ast
import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import reduce
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import cache_from_source, module_from_spec, spec_from_loader
from inspect import isroutine
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle

from jungle_agents.loading.bot_folders import FOLDERS, BotFolder, is_from, is_reserved, using
from jungle_agents.loading.global_seeds import seeded_globals
from jungle_agents.loading.specs import Spec
from jungle_env import JungleError
from jungle_env.errors import suggest
from jungle_env.files.disk import Stamp, read_bytes, stamp_of
from jungle_env.stepping.agents import CompiledAgent

MAX_BOT_BYTES = 16 * 2**20
# The source files of each bot, and the state in which each folder's files were imported.
_sources: dict[Path, list[Path]] = {}
_stamps: dict[BotFolder, dict[Path, Stamp | None]] = {}
_wrappers: WeakValueDictionary[int, "PrivateBot"] = WeakValueDictionary()


def make_bot(spec: Spec, make: Callable[[Any], Any]) -> Any:
    """Return `make(factory)`, which is wrapped only if the bot's folder is private."""
    spec = spec.pinned()
    with opened_factory(spec) as factory:
        agent = make(factory)
    if not FOLDERS[_file_of(spec).parent].names or issubclass(type(agent), CompiledAgent):
        return agent
    # A factory may return one object twice, which those who seat it must be able to see.
    return _wrappers.setdefault(id(agent), PrivateBot(spec, agent))


class PrivateBot:
    """Forwards everything to a bot, and swaps its private folder in for each call."""

    def __init__(self, spec: Spec, agent: Any) -> None:
        vars(self).update(_spec=spec, _bot=agent, _folder=FOLDERS[_file_of(spec).parent])

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._bot, name)
        return using(self._folder)(found) if isroutine(found) else found

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._bot, name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> "PrivateBot":
        with using(self._folder):
            return PrivateBot(self._spec, deepcopy(self._bot, memo))

    def __reduce__(self) -> tuple[Any, ...]:
        sources = {file: file.read_bytes() for file in _sources[_file_of(self._spec)]}
        with using(self._folder):
            return _unpickled_bot, (self._spec, cloudpickle.dumps(self._bot), sources)


def _unpickled_bot(spec: Spec, pickled: bytes, sources: dict[Path, bytes]) -> Any:
    for file, source in sources.items():
        if file.read_bytes() != source:
            raise JungleError(f"this process has another version of {file}")
    return make_bot(spec, lambda _: cloudpickle.loads(pickled))


@contextmanager
def opened_factory(spec: Spec) -> Iterator[Any]:
    """Import a factory, for a block in which imports find the modules beside it."""
    spec = spec.pinned()
    file = _file_of(spec)
    folder = FOLDERS.setdefault(file.parent, BotFolder())
    stamps = _stamps.setdefault(folder, {})
    with using(folder):
        _forget_if_edited(stamps)
    if is_new := file not in _sources or _sources[file][0] not in stamps:
        source = read_bytes(file, MAX_BOT_BYTES) if spec.path or file.is_file() else b""
        # Nobody can tell beforehand which names a bot that extends the path is going to take.
        extends_path = b"sys.path" in source and len(FOLDERS) > 1
        is_private = extends_path or (spec.path and _module_name(file) != file.stem)
        root = file.parent if spec.path else Path(str(spec.folder))
        folder.add(root, _module_name(file) if is_private else None)
    with using(folder):
        modules, path, module = set(sys.modules), sys.path[:], None
        try:
            module = _imported(spec, file)
            yield _factory_in(module, spec)
        finally:
            if not folder.names:
                folder.entries += [str(entry) for entry in sys.path if entry not in path]
            if (imported := sys.modules.keys() - modules) or is_new:
                own = getattr(module, "__file__", None) or file
                known = [file if spec.path else Path(own), *_sources.get(file, [])[1:]]
                _sources[file] = _with_helpers(known, imported, folder)
                stamps |= {one: stamp_of(one) for one in _sources[file] if one not in stamps}


def source_files(spec: Spec) -> list[Path]:
    """List a bot's own file, if it has one, and then the helpers that it may import."""
    with opened_factory(spec):
        files = _sources[_file_of(spec.pinned())]
    return [file for file in files if file.is_file()] if files[0].is_file() else []


def _file_of(spec: Spec) -> Path:
    """Return the bot's file, or the one that its module would have in the working folder."""
    return spec.path or Path(str(spec.folder), spec.target.replace(".", "/") + ".py")


def _module_name(file: Path) -> str:
    """Python cannot import `Bot.PY`, `bot.v2.py` or `random.py` under the file's own name."""
    is_usable = file.suffix == ".py" and "." not in file.stem and not is_reserved(file.stem)
    return file.stem if is_usable else "bot_" + file.name.replace(".", "_")


def _forget_if_edited(stamps: dict[Path, Stamp | None]) -> None:
    """Unload a folder's modules after an edit, or results would record code that did not play."""
    if all(stamp_of(file) == stamp for file, stamp in list(stamps.items())):
        return
    files = set(map(str, stamps))
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") in files:
            del sys.modules[name]
            parent, _, child = name.rpartition(".")
            getattr(sys.modules.get(parent), "__dict__", {}).pop(child, None)
    for file in files:
        with suppress(OSError):  # Python's bytecode cache misses an edit within the same second.
            Path(cache_from_source(file)).unlink()
    stamps.clear()


def _imported(spec: Spec, file: Path) -> ModuleType:
    name = _module_name(file) if spec.path else spec.target
    try:
        if name in sys.modules:
            return importlib.import_module(name)  # This waits for another thread's import.
        # A module runs once in each process, so its random numbers must not depend on when.
        with seeded_globals(0):
            if not spec.path or name == file.stem:
                return importlib.import_module(name)
            loader = SourceFileLoader(name, str(file))
            sys.modules[name] = module = module_from_spec(spec_from_loader(name, loader))  # type: ignore[arg-type]
            loader.exec_module(module)
            return module
    except (JungleError, KeyboardInterrupt):
        raise
    except BaseException as error:
        sys.modules.pop(name, None)
        raise JungleError(f"cannot be imported: {type(error).__name__}: {error}") from error


def _factory_in(module: ModuleType, spec: Spec) -> Any:
    try:
        return reduce(getattr, str(spec.factory).split("."), module)
    except AttributeError:
        names = [name for name, value in vars(module).items() if callable(value)]
        hint = f"; {suggest(spec.factory, names)}" if names else ""
        raise JungleError(f"{spec.target} has no {spec.factory!r}{hint}") from None


def _with_helpers(known: list[Path], imported: set[str], folder: BotFolder) -> list[Path]:
    """Add the folder's modules that were imported, and those that any import statement names."""
    if folder.names:
        folder.adopt_new_entries()
    files = list(known)
    for name in sorted(imported):
        file, top = getattr(sys.modules.get(name), "__file__", None), name.partition(".")[0]
        if file and not is_reserved(top) and is_from(file, top, folder.entries):
            files += [] if Path(file) in files else [Path(file)]
    for path in files:
        with suppress(SyntaxError, ValueError, OSError):
            for level, name in _imports(path):
                entries = [str(path.parents[level - 1])] if level else folder.entries
                if level or not is_reserved(name.partition(".")[0]):
                    files += [one for one in _files_of(name, entries) if one not in files]
    return files


def _imports(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the number of leading dots and the name of each import anywhere in a file."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        match node:
            case ast.Import(names):
                yield from ((0, alias.name) for alias in names)
            case ast.ImportFrom(module, names, level):
                yield from ((level, f"{module or ''}.{one.name}".lstrip(".")) for one in names)
            case ast.Call(function, [ast.Constant(str(name)), *_]):
                if ast.unparse(function).endswith(("import_module", "__import__")):
                    yield len(name) - len(name.lstrip(".")), name.lstrip(".")


def _files_of(name: str, folders: list[str]) -> Iterator[Path]:
    for part in name.split("."):
        if (found := PathFinder.find_spec(part, folders)) is None:
            return
        if found.origin:
            yield Path(found.origin).absolute()
        folders = [str(Path(folder, part)) for folder in folders]
