"""Parsing TOML that a person may have edited, within limits."""

import re
import tomllib
from typing import Any

from jungle_env.errors import JungleError

MAX_NESTING = 16

# Strings and comments are matched whole, so that nothing inside them is taken for syntax.
_TOML_TOKEN = re.compile(
    r'"""(?:\\.?|[^\\])*?(?:"{3,5}|\Z)'
    r"|'''.*?(?:'{3,5}|\Z)"
    r'|"(?:\\.|[^"\\\n])*"?'
    r"|'[^'\n]*'?"
    r"|#[^\n]*"
    r"|[\w-]+"
    r"|.",
    re.DOTALL,
)


def parse_table(text: str, source: str) -> dict[str, Any]:
    tokens = _TOML_TOKEN.findall(text)
    if _nests_too_deeply(tokens):
        raise JungleError(f"{source}: nests deeper than the limit of {MAX_NESTING} levels")
    try:
        return tomllib.loads("".join(map(_as_toml_spells_it, tokens)))
    except tomllib.TOMLDecodeError as error:
        raise JungleError(f"{source}: is not valid TOML: {error}") from None
    except ValueError:
        raise JungleError(f"{source}: holds a number that is too long") from None


def _as_toml_spells_it(token: str) -> str:
    if token == "\N{NO-BREAK SPACE}":  # comes with text pasted from a web page
        return " "
    return token.lower() if token.lower() in ("true", "false") else token


def _nests_too_deeply(tokens: list[str]) -> bool:
    """Check the depth first: tomllib recurses on brackets, and dotted keys take it n² memory."""
    brackets = dots = 0
    for token in tokens:
        if token in ("[", "{"):
            brackets += 1
        elif token in ("]", "}"):
            brackets -= 1
        elif token == ".":
            dots += 1
        elif token in ("=", ",", "\n"):
            dots = 0
        if brackets > MAX_NESTING or dots >= MAX_NESTING:
            return True
    return False
