"""Finding a researcher's own factory in a module or a file."""

import hashlib
import importlib
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from jungle_agents.specs import Spec
from jungle_env import JungleError
from jungle_env.errors import suggest
from jungle_env.support.files import decode_text, read_bytes

MAX_BOT_BYTES = 16 * 2**20


def find_factory(spec: Spec) -> Any:
    """Import the module or file that a spec names, and return its factory."""
    try:
        module = _import_module(spec.target) if spec.path is None else _import_file(spec.path)
    except JungleError:
        raise
    except (Exception, SystemExit) as error:
        raise JungleError(f"cannot be imported: {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, str(spec.factory).split("."), module)
    except AttributeError:
        names = [name for name, value in vars(module).items() if callable(value)]
        hint = f"; {suggest(spec.factory, names)}" if names else ""
        raise JungleError(f"{spec.target} has no {spec.factory!r}{hint}") from None


def _import_module(name: str) -> ModuleType:
    # A script or console command does not have the working folder on its path, as `python -m` does.
    with on_import_path(Path.cwd()):
        return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    """Runs the file once for each content, so that an edited bot is read anew."""
    source, path = read_bytes(path, MAX_BOT_BYTES), path.resolve()
    name = "jungle_bot_" + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name not in sys.modules:
        # Python works out every encoding but UTF-16 by itself.
        is_utf16 = json.detect_encoding(source).startswith("utf-16")
        code = decode_text(source, str(path)) if is_utf16 else source
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            with on_import_path(path.parent):
                exec(compile(code, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


@contextmanager
def on_import_path(folder: Path) -> Iterator[None]:
    """Let imports find modules in this folder too, after every other place."""
    sys.path.append(str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        del sys.path[len(sys.path) - 1 - sys.path[::-1].index(str(folder))]
