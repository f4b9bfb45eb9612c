"""The cache of machine code. A missing, damaged or unwritable cache stops no program."""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, serialize

# Numba's settings that change the machine code.
_SETTINGS = (
    *("BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE", "ENABLE_AVX", "DEBUGINFO_DEFAULT"),
    *("DEBUG_JIT", "DEBUG_NRT", "EXTEND_VARIABLE_LIFETIMES", "JIT_COVERAGE"),
)
_USER_CACHE = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
_PLACES = (numba.config.CACHE_DIR, _USER_CACHE, Path(__file__).with_name("__pycache__"))
# Made absolute now, because the working folder may change. With no home, "~" stays as it is.
CACHE_ROOTS = [
    Path(root, "junglefeest").absolute()
    for root in map(os.path.expanduser, filter(None, _PLACES))
    if not root.startswith("~")
]

# What `jungle compile` reports.
folders_used: set[str] = set()
failures: set[str] = set()


class KernelCache(caching.NullCache):
    """Takes the place of Numba's own cache for one function.

    That one overlooks changes in other files, gives up on a folder that it cannot write, fails on
    a damaged file, and has one index for all processors, in which two nodes can swap their code.
    """

    def __init__(self, function: Callable[..., Any], sources: frozenset[Path]) -> None:
        self._name = f"{Path(function.__code__.co_filename).stem}.{function.__qualname__}"
        self._module, self._version = function.__module__, _digest_of(sources)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for root in CACHE_ROOTS:
            with suppress(Exception):  # Whatever is missing or damaged is compiled again.
                checksum, data = self._entry(root, signature, context.codegen()).load("code")
                if checksum == hashlib.sha256(data).digest():
                    folders_used.add(str(root))
                    return compiler.CompileResult._rebuild(context, *pickle.loads(data))  # noqa: SLF001
            if _is_writable(root / self._version):
                break
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        root = next((root for root in CACHE_ROOTS if _is_writable(root / self._version)), None)
        if root is None:
            _say_not_kept("no cache folder can be written")
        elif not result.library.has_dynamic_globals:
            data = serialize.dumps(result._reduce())  # noqa: SLF001
            entry = self._entry(root, signature, result.codegen)
            try:
                entry.flush()  # Saving would read a damaged index.
                entry.save("code", (hashlib.sha256(data).digest(), data))
                folders_used.add(str(root))
            except (OSError, EOFError, pickle.PickleError) as error:
                _say_not_kept(f"{root}: {getattr(error, 'strerror', None) or error}")

    def _entry(self, root: Path, signature: Any, codegen: Any) -> Any:
        """Open the cache entry for one signature and processor, which has files of its own."""
        key = repr((self._module, signature, codegen.magic_tuple()))
        name = f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        return caching.IndexDataCacheFile(str(root / self._version), name, self._version)


@cache
def _digest_of(sources: frozenset[Path]) -> str:
    versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
    settings = [getattr(numba.config, name, None) for name in _SETTINGS]
    contents = sorted(hashlib.sha256(source.read_bytes()).digest() for source in sources)
    return hashlib.sha256(repr((versions, settings, contents)).encode()).hexdigest()[:16]


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


def _say_not_kept(reason: str) -> None:
    if reason not in failures:
        failures.add(reason)
        say(f"the kernels are not kept ({reason}); set NUMBA_CACHE_DIR to a folder with room")


def say(notice: str) -> None:
    """Print a notice, and ignore a failure, since standard error may be on a full disk."""
    with suppress(OSError, ValueError):
        print(f"junglefeest: {notice}", file=sys.stderr)
