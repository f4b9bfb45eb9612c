"""How kernels are compiled and where the machine code is kept."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core import cpu, event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts, which would cost more
# than the rules do.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_entry_points: set[Any] = set()

if not hasattr(cpu.CPUTargetOptions, "_nrt"):
    raise ImportError(
        f"junglefeest needs the private option _nrt, which Numba {numba.__version__} lacks; "
        "reinstall junglefeest to get a version of Numba that it supports"
    )


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call. Calling it from Python would crash."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A `kernel` that is short or hot enough to be copied into each of its callers."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


def expanded(function: Function) -> Function:
    """A thin layer over large kernels. Compiled alone, it would compile all of them once more."""
    return cast(
        Function, numba.njit(inline="always", no_cpython_wrapper=True, **_OPTIONS)(function)
    )


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    folder = _cache_folder(_source_folders(function))
    # Numba reads this setting once, when it is handed the function.
    usual_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder or ""
    try:
        compiled = numba.njit(cache=folder is not None, nogil=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = usual_folder
    _entry_points.add(compiled)
    return cast(Function, compiled)


def _source_folders(function: Callable[..., Any]) -> frozenset[Path]:
    """The folder of a function, and of every kernel that its module imports, at any remove."""
    functions, files = [function], {function.__code__.co_filename}
    for caller in functions:
        values = list(caller.__globals__.values())
        modules = [value for value in values if isinstance(value, ModuleType)]
        values += [member for module in modules for member in vars(module).values()]
        for callee in (value.py_func for value in values if is_jitted(value)):
            if callee.__code__.co_filename not in files:
                files.add(callee.__code__.co_filename)
                functions.append(callee)
    return frozenset(Path(file).parent for file in files)


@cache
def _cache_folder(source_folders: frozenset[Path]) -> str | None:
    """A writable folder named after the kernels' source, or None if there is none.

    Numba would not notice a change in another file, nor that bounds checks were switched on.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    here = Path(__file__).parent
    sources = [source for folder in source_folders | {here} for source in folder.glob("*.py")]
    for source in sorted([here.with_name("layout.py"), *sources]):
        digest.update(source.read_bytes())
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for root in (numba.config.CACHE_DIR, user_cache, here / "__pycache__"):
        if not root or str(root).startswith("~"):
            continue
        folder = Path(root, "junglefeest", digest.hexdigest()[:16])
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            continue
        if os.access(folder, os.W_OK):
            return str(folder)
    return None


class _CompileNotice(event.Listener):
    """Explains the wait, once per process."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"] in _entry_points:
            self.said = True
            print("junglefeest: compiling kernels, which later runs reuse...", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
