"""How kernels are compiled."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

from jungle_env.compiler.kernel_cache import KernelCache, say
from jungle_env.compiler.pipeline import EntryPoint, InnerKernel
from jungle_env.errors import JungleError

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts, which would cost more
# than the rules do.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    # Unless it is told, a function inherits `forceinline` from whichever caller is compiled first.
    return cast(Function, InnerKernel(function, forceinline=False, **_OPTIONS))


def inlined(function: Function) -> Function:
    """Compile a `kernel` that is short or hot enough to be inlined into each of its callers."""
    return cast(Function, InnerKernel(function, forceinline=True, **_OPTIONS))


def expanded(function: Function) -> Function:
    """Compile a function by pasting it into its callers, so that it can return structs."""
    return cast(Function, InnerKernel(function, inline="always", **_OPTIONS))


def entry_point(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_interpret)
    cache = KernelCache(function, _sources_of(function))
    return cast(Function, EntryPoint(function, cache, **_OPTIONS))


def _sources_of(function: Callable[..., Any]) -> frozenset[Path]:
    """Find the files beside a function, and beside every kernel that it imports, recursively."""
    functions, files = [function], {function.__code__.co_filename}
    for caller in functions:
        values = list(caller.__globals__.values())
        modules = [value for value in values if isinstance(value, ModuleType)]
        values += [member for module in modules for member in vars(module).values()]
        for callee in (value.py_func for value in values if is_jitted(value)):
            if callee.__code__.co_filename not in files:
                files.add(callee.__code__.co_filename)
                functions.append(callee)
    return _sources_in(frozenset(Path(file).parent for file in files))


@cache
def _sources_in(folders: frozenset[Path]) -> frozenset[Path]:
    env = Path(__file__).parents[1]
    always = {env / "compiler", env / "kernels"}
    sources = (source for folder in folders | always for source in folder.glob("*.py"))
    return frozenset([env / "layout.py", *sources])


def _refuse_to_interpret(*arguments: Any) -> None:
    raise JungleError("NUMBA_DISABLE_JIT is set, but the kernels run only compiled; unset it")


class _CompileNotice(event.Listener):
    """Explains the wait, once per process."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and isinstance(started.data["dispatcher"], EntryPoint):
            self.said = True
            say("compiling kernels, which later runs reuse...")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
