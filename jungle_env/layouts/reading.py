"""Turning a parsed document into a Layout, with a fault noted for each value that is wrong."""

import difflib
import unicodedata
from collections.abc import Callable
from typing import TypeVar

from jungle_env.errors import suggest
from jungle_env.layout import (
    BONUSES,
    COLORS,
    DICE,
    FACES,
    FORMAT,
    MAX_BUNCH,
    Crate,
    Layout,
    Row,
)

MAX_NAME_LENGTH = 100
MAX_KIND_LENGTH = 40
UNREADABLE = ""

_PRIZES = ("star", *BONUSES)
_PLAIN_FACES = ("banana", "elephant", "joker")
_FACES_WITH_KIND = ("butterfly", "flower", "coconut")
_SWITCHES = ("finish_round", "wild_fountain_jokers")
_TEXT_DIRECTION_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
# The value of a key that is optional, or whose absence has been reported already.
_ABSENT = object()

Item = TypeVar("Item")


class LayoutReader:
    """Reads past each fault, with an empty value in its place, so that all are found at once."""

    def __init__(self) -> None:
        self.faults: list[str] = []

    def read(self, document: object) -> Layout | None:
        """Return the layout, which is valid only without `faults`, or None if it is unreadable."""
        if not isinstance(document, dict):
            self._expected("layout", "a table", document)
            return None
        if self._is_newer(document):
            return None
        top = self._table("", document, ("format", "name", "dice", *COLORS), ("rules",))
        if type(top["format"]) is not int or top["format"] != FORMAT:
            self._expected("format", str(FORMAT), top["format"])
        rules = self._table("rules", top["rules"], (), _SWITCHES)
        green = self._table("green", top["green"], ("rows",))
        blue = self._table("blue", top["blue"], ("columns",), ("row_prizes",))
        columns = self._table("blue.columns", blue["columns"], COLORS)
        pink = self._table("pink", top["pink"], ("matches", "coconuts"))
        purple = self._table("purple", top["purple"], ("crates",))
        return Layout(
            name=self._name(top["name"]),
            dice=self._list("dice", top["dice"], self._die, exactly=DICE),
            rows=self._list("green.rows", green["rows"], self._row, at_least=1),
            columns=tuple(
                self._list(f"blue.columns.{color}", columns[color], self._prize, at_least=1)
                for color in COLORS
            ),
            row_prizes=self._list("blue.row_prizes", blue["row_prizes"], self._prize),
            matches=self._list("pink.matches", pink["matches"], self._match, at_least=1),
            coconuts=self._list("pink.coconuts", pink["coconuts"], self._prize, at_least=1),
            crates=self._list("purple.crates", purple["crates"], self._crate, at_least=1),
            **{name: self._switch(f"rules.{name}", rules[name]) for name in _SWITCHES},
        )

    def _is_newer(self, document: dict) -> bool:
        for key, value in document.items():
            if _normalized(key) == "format" and type(value) is int and value > FORMAT:
                self._fault(
                    "format",
                    f"{_shown(value)} is newer than format {FORMAT}, which this version reads; "
                    "upgrade junglefeest",
                )
                return True
        return False

    def _name(self, value: object) -> str:
        if not isinstance(value, str) or not 1 <= len(value.strip()) <= MAX_NAME_LENGTH:
            self._expected("name", f"text of 1 to {MAX_NAME_LENGTH} characters", value)
            return UNREADABLE
        if any(map(_is_control, value.strip())):
            self._fault("name", f"{_shown(value)} has a control character")
        return value.strip()

    def _die(self, key: str, value: object) -> tuple[str, ...]:
        return self._list(key, value, self._face, exactly=FACES)

    def _face(self, key: str, value: object) -> str:
        if not isinstance(value, str):
            self._expected(key, "a face in quotes", value)
            return UNREADABLE
        face = _normalized(value)
        symbol, _, kind = face.partition(":")
        if face in _PLAIN_FACES:
            return face
        if symbol not in _FACES_WITH_KIND:
            known = [
                *_PLAIN_FACES,
                *(f"{name}:{kind[:50] or '<kind>'}" for name in _FACES_WITH_KIND),
            ]
            self._fault(key, f"unknown face {_shown(value)}; {suggest(face, known)}")
        elif not kind:
            self._fault(key, f"{_shown(value)} needs a kind, as in '{symbol}:<kind>'")
        elif self._kind(key, kind):
            return face
        return UNREADABLE

    def _kind(self, key: str, value: object) -> str:
        kind = _normalized(value)
        if 1 <= len(kind) <= MAX_KIND_LENGTH and all(map(_fits_a_kind, kind)):
            return kind
        self._expected(key, f"a kind of 1 to {MAX_KIND_LENGTH} letters, digits, _ and -", value)
        return UNREADABLE

    def _prize(self, key: str, value: object) -> str:
        prize = _normalized(value)
        if not isinstance(value, str):
            self._expected(key, 'a prize in quotes, or "" for none', value)
        elif not prize or prize in _PRIZES:
            return prize
        elif prize.partition(":")[0] == "purple":
            self._expected(key, f"'purple:<n>' with n from 1 to {MAX_BUNCH}", value)
        else:
            self._fault(key, f"unknown prize {_shown(value)}; {suggest(prize, _PRIZES)}")
        return UNREADABLE

    def _row(self, key: str, value: object) -> Row:
        row = self._table(key, value, ("butterfly", "flowers"), ("between", "below"))
        return Row(
            butterfly=self._kind(f"{key}.butterfly", row["butterfly"]),
            flowers=self._list(f"{key}.flowers", row["flowers"], self._kind, at_least=1),
            between=self._list(f"{key}.between", row["between"], self._prize),
            below=self._list(f"{key}.below", row["below"], self._prize),
        )

    def _match(self, key: str, value: object) -> tuple[str, str]:
        halves = self._list(key, value, self._kind, exactly=2)
        return (halves[0], halves[1]) if len(halves) == 2 else (UNREADABLE, UNREADABLE)

    def _crate(self, key: str, value: object) -> Crate:
        crate = self._table(key, value, ("bunches",), ("prize",))
        return Crate(
            bunches=self._list(f"{key}.bunches", crate["bunches"], self._bunch, at_least=1),
            prize=self._prize(f"{key}.prize", crate["prize"]),
        )

    def _bunch(self, key: str, value: object) -> int:
        if type(value) is int and 1 <= value <= MAX_BUNCH:
            return value
        self._expected(key, f"a whole number of bananas from 1 to {MAX_BUNCH}", value)
        return 0

    def _switch(self, key: str, value: object) -> bool:
        if isinstance(value, bool):
            return value
        self._expected(key, "true or false, without quotes", value)
        return True

    def _list(
        self,
        key: str,
        value: object,
        read_item: Callable[[str, object], Item],
        at_least: int = 0,
        exactly: int | None = None,
    ) -> tuple[Item, ...]:
        if not isinstance(value, list | tuple):
            self._expected(key, "a list", value)
            return ()
        if exactly is not None and len(value) != exactly:
            self._fault(key, f"must have {exactly} entries, not {len(value)}")
        elif len(value) < at_least:
            self._fault(key, "must not be empty")
        return tuple(read_item(f"{key}[{index}]", item) for index, item in enumerate(value))

    def _table(
        self, key: str, value: object, required: tuple[str, ...], optional: tuple[str, ...] = ()
    ) -> dict[str, object]:
        known = (*required, *optional)
        table = dict.fromkeys(known, _ABSENT)
        if not isinstance(value, dict):
            self._expected(key, "a table", value)
            return table
        prefix = f"{key}." if key else ""
        misspelt = []
        for written, entry in value.items():
            name = _normalized(written)
            if name not in known:
                misspelt += difflib.get_close_matches(name[:100], known, n=1)
                self._fault(prefix + _shown_key(written), f"unknown key; {suggest(name, known)}")
            elif table[name] is not _ABSENT:
                self._fault(prefix + name, "is given twice, in different letter case or spacing")
            else:
                table[name] = entry
        for name in required:
            if table[name] is _ABSENT and name not in misspelt:
                self._fault(prefix + name, "is missing")
        return table

    def _expected(self, key: str, wanted: str, value: object) -> None:
        if value is not _ABSENT:
            self._fault(key, f"must be {wanted}, not {_shown(value)}")

    def _fault(self, key: str, reason: str) -> None:
        self.faults.append(f"{key}: {reason}")


def _normalized(value: object) -> str:
    """Put a word in lower case, without stray spaces, and with its accents in one encoding."""
    if not isinstance(value, str):
        return UNREADABLE
    word = ":".join(part.strip() for part in value.lower().split(":"))
    return unicodedata.normalize("NFC", word)


def _fits_a_kind(character: str) -> bool:
    # Many scripts write a letter as a base and a mark.
    return character.isalnum() or character in "_-" or unicodedata.category(character)[0] == "M"


def _is_control(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cs", "Zl", "Zp") or character in _TEXT_DIRECTION_CONTROLS


def _shown(value: object) -> str:
    """Format a value for a message: short, on one line, and harmless in a terminal."""
    if isinstance(value, str):
        return repr(value if len(value) <= 50 else value[:50] + "...")
    if isinstance(value, dict):
        return "a table"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, int) and abs(value) > 10**18:
        return "a huge number"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(value)
    return "null" if value is None else f"a {type(value).__name__}"


def _shown_key(key: object) -> str:
    is_plain = isinstance(key, str) and 1 <= len(key) <= 50 and all(map(_fits_a_kind, key))
    return str(key) if is_plain else _shown(key)
