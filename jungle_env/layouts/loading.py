"""Finding a layout by name or path, and parsing its file."""

import os
import re
from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path

from jungle_env.errors import JungleError, LayoutError, suggest
from jungle_env.files.disk import PathLike, expecting, read_text
from jungle_env.files.toml_text import parse_table
from jungle_env.layout import Layout
from jungle_env.layouts.checks import find_faults
from jungle_env.layouts.reading import LayoutReader

SHIPPED_LAYOUTS = ("standard", "patterns", "mini")
MAX_FILE_BYTES = 64 * 1024
# Loose, so that a slip such as `standard@0-255` is taken for a family and explained.
FAMILY_SPELLING = re.compile(r"(.*)@([-\d\s:,._]*)", re.DOTALL)

# The path from which each layout was last read, by fingerprint, for commands that errors suggest.
_paths: dict[str, str] = {}


def load_layout(source: PathLike | Layout) -> Layout:
    """Load a layout and check it.

    Args:
        source: A shipped name (`"standard"`, `"patterns"` or `"mini"`), the path of a TOML file
            of at most 64 KiB, or a `Layout`, which is checked like a file. A string that is a
            shipped name never means a file.

    Returns:
        The checked layout.

    Raises:
        LayoutError: The file is missing or unreadable, or the layout has faults. The error lists
            all of them.
        JungleError: `source` is not a name, a path or a `Layout`.
    """
    if isinstance(source, Layout):
        return _checked(source)
    if isinstance(source, str) and source.strip().lower() in SHIPPED_LAYOUTS:
        return _shipped(source.strip().lower())
    if isinstance(source, str | os.PathLike):
        return _from_file(os.fsdecode(source))
    raise JungleError(
        f"layout must be a shipped name ({', '.join(SHIPPED_LAYOUTS)}), a path or a Layout, "
        f"not {type(source).__name__}"
    )


def source_of(layout: Layout) -> str | None:
    """Return the user's path, or the shipped name, by which a command finds this layout."""
    path = _paths.get(layout.fingerprint, "")
    for source in f"./{path}" if path.startswith("-") else path, *SHIPPED_LAYOUTS:
        with suppress(JungleError):
            if load_layout(source).fingerprint == layout.fingerprint:
                return source
    return None


def layout_from_dict(document: object, source: str) -> Layout:
    """Read and check what `Layout.to_dict` wrote. `source` names the document in messages."""
    reader = LayoutReader()
    layout = reader.read(document)
    if layout is None:
        raise LayoutError(source, reader.faults)
    if faults := [*reader.faults, *find_faults(layout)]:
        raise LayoutError(source, faults)
    return layout


def _checked(layout: Layout) -> Layout:
    # Anyone can build a Layout, and compiled code does not check bounds.
    try:
        document = layout.to_dict()
    except (TypeError, ValueError, RecursionError) as error:
        fault = f"layout: a field has the wrong type or length ({error})"
        raise LayoutError("Layout", [fault]) from None
    checked = layout_from_dict(document, "Layout")
    return layout if checked == layout else checked


@cache
def _shipped(name: str) -> Layout:
    text = (resources.files(__package__) / f"{name}.toml").read_text("utf-8")
    return layout_from_dict(parse_table(text, name), name)


def _from_file(path: str) -> Layout:
    if not path.strip() or not os.path.lexists(path):
        hint = suggest(Path(path).stem.lower(), SHIPPED_LAYOUTS)
        if FAMILY_SPELLING.fullmatch(path):
            hint = (
                "this is spelled like a family, but a single layout is needed here, such as the "
                "one that `jungle layout new one.toml --like standard --seed 3` writes"
            )
        raise LayoutError(path or "''", [f"layout: no such file or shipped layout; {hint}"])
    try:
        with expecting("a layout", path):
            if not (text := read_text(path, MAX_FILE_BYTES)).strip():
                raise JungleError("is empty")
            document = parse_table(text, path)
    except JungleError as error:
        raise LayoutError(path, ["file: " + str(error).removeprefix(f"{path}: ")]) from None
    layout = layout_from_dict(document, path)
    _paths[layout.fingerprint] = path
    return layout
