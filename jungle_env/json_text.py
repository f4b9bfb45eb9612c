"""Parsing JSON that a person may have edited, within limits."""

import json
import re
from typing import Any, TypeVar

import msgspec

from jungle_env.errors import JungleError, suggest
from jungle_env.files import decode_text

MAX_NESTING = 16

_STRING_OR_BRACKET = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[\[\]{}]', re.DOTALL)
Shape = TypeVar("Shape")


def parse_object(text: str | bytes, source: str, limit: int) -> dict[str, Any]:
    """A JSON object with its keys in lower case."""
    if not isinstance(text, str | bytes):
        raise JungleError(f"{source}: expected JSON text, not {type(text).__name__}")
    if len(text) > limit:
        raise JungleError(f"{source}: is larger than the limit of {limit:,} bytes")
    text = decode_text(text, source) if isinstance(text, bytes) else text.lstrip("\ufeff")
    depth = 0
    for token in _STRING_OR_BRACKET.findall(text):
        depth += (token in "[{") - (token in "]}")
        if depth > MAX_NESTING:
            raise JungleError(f"{source}: nests deeper than the limit of {MAX_NESTING} levels")
    try:
        document = json.loads(text, object_pairs_hook=_with_plain_keys)
    except ValueError as error:
        raise JungleError(f"{source}: is not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise JungleError(f"{source}: expected a JSON object")
    return document


def check_format(document: dict[str, Any], source: str, newest: int) -> None:
    found = document.get("format")
    if type(found) is not int or found < 1:
        raise JungleError(f"{source}: format: expected {newest}, not {found!r:.40}")
    if found > newest:
        raise JungleError(f"{source}: has format {found}, which needs a newer junglefeest")


def convert(document: dict[str, Any], shape: type[Shape], source: str) -> Shape:
    """The document as a dataclass or struct. A misspelt key is refused, not ignored."""
    known = [field.name for field in msgspec.inspect.type_info(shape).fields]  # type: ignore[attr-defined]
    for key in document:
        if key not in known:
            raise JungleError(f"{source}: unknown key {key!r:.80}; {suggest(key, known)}")
    try:
        return msgspec.convert(document, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise JungleError(f"{source}: {error}") from None


def _with_plain_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    document = {}
    for key, value in pairs:
        if (plain := key.strip().lower()) in document:
            raise ValueError(f"the key {plain!r:.80} appears twice")
        document[plain] = value
    return document
