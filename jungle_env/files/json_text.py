"""Parsing JSON that a person may have edited, within limits."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any, TypeVar, cast

import msgspec

from jungle_env.errors import JungleError, suggest
from jungle_env.files.disk import decode_text

MAX_NESTING = 16


# Strings are matched whole, so that nothing inside them is taken for syntax.
_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"?'
_STRING_OR_BRACKET = re.compile(_STRING + r"|[\[\]{}]", re.DOTALL)
_STRING_OR_LOOSE_SPELLING = re.compile(
    rf"({_STRING})|true|false|null|\xa0", re.DOTALL | re.IGNORECASE
)
Shape = TypeVar("Shape")


def parse_object(
    text: str | bytes, source: str, limit: int, keeps_case: bool = False
) -> dict[str, Any]:
    """Parse a JSON object, and put its own keys, which people may type, in lower case.

    Keys further in stay as they are, because they may be names that a user chose.
    """
    if not isinstance(text, str | bytes):
        raise JungleError(f"{source}: expected JSON text, not {type(text).__name__}")
    if len(text) > limit:
        raise JungleError(f"{source}: is larger than the limit of {limit:,} bytes")
    text = decode_text(text, source) if isinstance(text, bytes) else text.lstrip("\ufeff")
    if not text.strip():
        raise JungleError(f"{source}: is empty, and so is not valid JSON")
    may_nest_deeply = text.count("[") + text.count("{") > MAX_NESTING
    if may_nest_deeply and any(depth > MAX_NESTING for depth in accumulate(_depth_changes(text))):
        raise JungleError(f"{source}: nests deeper than the limit of {MAX_NESTING} levels")
    try:
        if isinstance(document := _load(text), dict):
            plain = [(key.strip().lower(), one) for key, one in document.items()]
            return document if keeps_case else _without_repeats(plain)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        near = text[max(0, error.pos - 15) : error.pos + 15].strip()
        raise JungleError(
            f"{source}: is not valid JSON at {line}column {error.colno}: "
            f"{error.msg.removesuffix(' at').removesuffix(' starting')}, near {near!r}"
        ) from None
    except ValueError as error:  # A key is repeated, or a number is too long for Python.
        raise JungleError(f"{source}: {error}") from None
    raise JungleError(f"{source}: expected a JSON object")


def is_cut_off(text: str) -> bool:
    """Whether the text ends with a bracket still open."""
    return sum(_depth_changes(text)) > 0


def check_format(document: dict[str, Any], source: str, newest: int) -> None:
    """Refuse a document with no format number, or with one that is newer than `newest`."""
    found = document.get("format")
    if type(found) is not int or found < 1:
        raise JungleError(f"{source}: format: expected {newest}, not {found!r:.40}")
    if found > newest:
        raise JungleError(f"{source}: has format {found}, which needs a newer junglefeest")


def parse_versioned(text: str | bytes, source: str, limit: int, newest: int) -> dict[str, Any]:
    """Parse a JSON object, check its format number, and return its other keys."""
    document = parse_object(text, source, limit)
    check_format(document, source, newest)
    del document["format"]
    return document


def convert(document: dict[str, Any], shape: type[Shape], source: str) -> Shape:
    """Convert a document to a dataclass or struct. A misspelt key is refused, not ignored."""
    known = _keys_of(cast(type, shape))
    for key in document:
        if key not in known:
            raise JungleError(f"{source}: unknown key {key!r:.80}; {suggest(key, known)}")
    try:
        return msgspec.convert(document, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise JungleError(f"{source}: {error}") from None


@cache
def _keys_of(shape: Any) -> list[str]:
    return [field.name for field in msgspec.inspect.type_info(shape).fields]  # type: ignore[attr-defined]


def _depth_changes(text: str) -> Iterator[int]:
    return ((token[0] in "[{") - (token[0] in "]}") for token in _STRING_OR_BRACKET.finditer(text))


def _load(text: str) -> Any:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    try:
        return decoder.decode(text)
    except json.JSONDecodeError:
        return decoder.decode(_STRING_OR_LOOSE_SPELLING.sub(_as_json_spells_it, text))


def _as_json_spells_it(token: re.Match[str]) -> str:
    """Turn `True` into `true`, and a no-break space, as from a web page, into a plain one."""
    return token[1] or token[0].lower().strip() or " "


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    document = {}
    for key, value in pairs:
        if key in document:
            raise ValueError(f"the key {key!r:.80} appears twice")
        document[key] = value
    return document
