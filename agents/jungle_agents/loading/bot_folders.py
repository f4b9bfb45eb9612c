"""Making a bot's folder importable, also when two bots have modules of the same name.

A folder normally joins `sys.path`, and that is all. If one of its names is taken, as the `model`
of `v2/` is by that of `v1/`, the folder is private: it is on `sys.path`, and its modules are in
`sys.modules`, only while its own code runs. They keep their plain names, which pickles store.
"""

import builtins
import importlib
import itertools
import os
import secrets
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import numba

_LIBRARIES = sys.prefix + os.sep, sys.base_prefix + os.sep


class BotFolder:
    """A bot's `entries` on `sys.path`. If it is private, `names` are its top-level modules."""

    def __init__(self) -> None:
        self.entries: list[str] = []
        self.names: set[str] = set()
        # Its own modules while it is swapped out, and those that they hide while it is swapped in.
        self._set_aside: dict[str, ModuleType] = {}
        self._public_path: list[str] = []
        self._public_cache = ""

    def add(self, entry: Path, private_name: str | None = None) -> None:
        """Make a folder's modules importable. Giving a `private_name` makes the folder private."""
        importlib.invalidate_caches()
        with _lock, using(PUBLIC):
            if str(entry) not in self.entries:
                self.entries.append(str(entry))
            is_taken = _modules_in(str(entry), sys.path)
            if private_name or self.names or any(is_taken.values()):
                self.names.update(is_taken, filter(None, [private_name]))
                _private_names.update(self.names)
                _guard_imports()
            elif str(entry) not in sys.path:
                sys.path.append(str(entry))

    def swap_in(self) -> None:
        self._public_path = sys.path[:]
        sys.path[:0] = self.entries
        # Numba names machine code by module, function and a counter, and of two cached functions
        # with one name it calls the first. So this bot has its own cache, with other counters.
        self._public_cache = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = f"{self._public_cache or self.entries[0]}/__pycache__"
        self._swap_modules()

    def swap_out(self) -> None:
        self.adopt_new_entries()
        sys.path[:] = self._public_path
        numba.config.CACHE_DIR = self._public_cache
        self._swap_modules()

    def adopt_new_entries(self) -> None:
        """Treat the folders that the bot has put on `sys.path` as private too."""
        if sys.path == self.entries + self._public_path:
            return
        for entry in [one for one in sys.path if one not in self.entries + self._public_path]:
            if "site-packages" in str(entry):  # A library has added it, for everybody.
                self._public_path.append(entry)
            else:
                names = _modules_in(str(entry), self._public_path).keys() - self.names
                self._set_aside |= _take_modules(names)
                self.entries.append(str(entry))
                self.names |= names
                _private_names.update(names)
        sys.path[:] = self.entries + self._public_path

    def _swap_modules(self) -> None:
        taken = _take_modules(self.names)
        sys.modules.update(self._set_aside)
        self._set_aside = taken


PUBLIC = BotFolder()
FOLDERS: dict[Path, BotFolder] = {}
_private_names: set[str] = set()
_lock = threading.RLock()
# `_wanted` is the folder of the bot that a thread is calling. All threads share the other two.
_wanted: ContextVar[BotFolder | None] = ContextVar("wanted", default=None)
_swapped_in = PUBLIC
_importing_for: BotFolder | None = None


@contextmanager
def using(folder: BotFolder) -> Iterator[None]:
    """Let imports in the block find this folder's modules."""
    token = _wanted.set(folder)
    try:
        restore_own_folder()
        yield
    finally:
        _wanted.reset(token)
        restore_own_folder()


def restore_own_folder() -> None:
    """Swap in the folder of this thread's bot, after another thread may have swapped it out."""
    _swap_to(_wanted.get() or PUBLIC)


def is_reserved(name: str) -> bool:
    """Whether a top-level module is Python's or ours, and so never one of a bot's."""
    return name in sys.stdlib_module_names or name.startswith(("jungle_", "__"))


def _swap_to(folder: BotFolder) -> None:
    global _swapped_in
    if (folder := folder if folder.names else PUBLIC) is not _swapped_in:
        with _lock:
            if _swapped_in is not PUBLIC:
                _swapped_in.swap_out()
            if folder is not PUBLIC:
                folder.swap_in()
            _swapped_in = folder


def _take_modules(names: Iterable[str]) -> dict[str, ModuleType]:
    """Remove these modules and their submodules from `sys.modules`, and return them."""
    taken = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    for name, module in list(taken.items()):
        if "__path__" in (children := getattr(module, "__dict__", ())):
            taken |= _take_modules(f"{name}.{child}" for child in children)
    return taken


def _modules_in(entry: str, path: list[str]) -> dict[str, bool]:
    """Map each module that a folder would add to `path` to whether its name is taken."""
    is_taken = {}
    for name in {file.name.partition(".")[0] for file in Path(entry).glob("[!.]*")}:
        place = str(Path(entry, name).absolute())
        if is_reserved(name) or not (own := PathFinder.find_spec(name, [entry])):
            continue
        other = getattr(sys.modules.get(name), "__spec__", None) or PathFinder.find_spec(name, path)
        if other is None:
            is_taken[name] = name in sys.modules
        elif own.origin:  # The caller may import this very file, and then the two share it.
            if os.path.realpath(own.origin) != os.path.realpath(other.origin or os.sep):
                is_taken[name] = True
        # A folder of data hides no library, but two packages without `__init__.py` would merge.
        elif not other.origin and set(other.submodule_search_locations or ()) != {place}:
            is_taken[name] = True
    return is_taken


@cache
def _guard_imports() -> None:
    """Make imports find the right folder outside a bot's calls too, as in its own threads."""
    builtins.__import__ = _guarded(builtins.__import__)
    importlib.import_module = _guarded(importlib.import_module)
    # This is the counter in the names of machine code: see `swap_in`.
    numba.core.bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(60))  # noqa: SLF001


def _guarded(usual_import: Callable[..., ModuleType]) -> Callable[..., ModuleType]:
    @wraps(usual_import)
    def guarded_import(name: str, *args: Any, **keywords: Any) -> ModuleType:
        global _importing_for
        if _swapped_in is _wanted.get() is not PUBLIC:
            _swapped_in.adopt_new_entries()
        caller = getattr(sys._getframe().f_back, "f_globals", {})  # noqa: SLF001 (documented)
        package = str(caller.get("__package__")).partition(".")[0]
        is_private = name.partition(".")[0] in _private_names or package in _private_names
        # A module that is being imported may wait for threads of its own, which take no lock.
        if not is_private or (folder := _wanted.get() or _folder_of(caller)) is _importing_for:
            return usual_import(name, *args, **keywords)
        with _lock:
            before, outer, _importing_for = _swapped_in, _importing_for, folder
            try:
                _swap_to(folder)
                return usual_import(name, *args, **keywords)
            finally:
                _importing_for = outer
                _swap_to(before)

    return guarded_import


def _folder_of(module: dict[str, Any]) -> BotFolder:
    """Find the folder that a module came from. A library imports for whichever bot is running."""
    file, top = str(module.get("__file__")), str(module.get("__name__")).partition(".")[0]
    for folder in list(FOLDERS.values()):
        if top in folder.names and is_from(file, top, folder.entries):
            return folder
    return _swapped_in if file.startswith(_LIBRARIES) else PUBLIC


def is_from(file: str, top: str, entries: list[str]) -> bool:
    """Whether a file is the module `top`, or a part of it, in one of these folders."""
    return any(file.startswith(str(Path(entry, top).absolute())) for entry in entries)
