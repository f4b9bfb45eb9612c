"""Finding the one move in a language model's answer, in time linear in its length."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

_THINKING_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
_PLAIN = str.maketrans("：‘’“”\r\t\xa0", ":''\"\"\n  ", "\u200b\ufeff")
_BOX = re.compile(r"<(?:move|answer)>|\\boxed\{")
_MARKUP = re.compile(r"\\text[a-z]{0,2}|[\\~]")

_COLON, _WORD = r"[*`]{0,3}\ ?:\ ?[*`]{0,3}", r"[\w-]{1,48}"
_NAME = re.compile(
    rf"""(?<![^\W_])(?:
        (?: joker{_COLON}coconut{_COLON}{_WORD}\ ?\+\ ?{_WORD}
          | joker{_COLON}(?:butterfly|flower){_COLON}{_WORD}
          | (?:flower|banana){_COLON}\d{{1,9}}{_COLON}{_WORD}
          | (?:colou?r|fountain|joker|flower|banana){_COLON}{_WORD}
          | coconut(?=:\w)
        )(?::{_WORD}){{0,3}}
      | (?P<word>pass|coconut|re-?roll)(?![^\W_]|[-_'][^\W_])
    )""",
    re.VERBOSE,
)
_LABEL = r"(?:move|answer|action|choice|decision)"
_MARK = re.compile(
    rf"""["'](?P<key>(?:final_?|best_|chosen_)?{_LABEL})["']\ ?:\s{{0,9}}["'](?P<string>[^"'\n]*)
      | (?:^|(?<=[.!?,;]))[-\ *_`#>]{{0,12}}(?:(?:so|my|the|best|chosen|(?P<final>final))\ ){{0,3}}
        {_LABEL}(?:(?:\ is)?[*_`\ ]{{0,4}}[:=]|(?(final)\ is\b|(?!)))
        (?:[\s*_]|```(?:text|json)|`){{0,20}}(?P<line>.*)""",
    re.VERBOSE | re.MULTILINE,
)

# These look at the few words before or after a name.
_NEAR = 40
_REJECTED = re.compile(
    r"(?:\b(?:not|never|cannot|avoid|than|instead of|pass (?:on|up))|n't)"
    r"(?: (?:to|going|want|play|choose|pick|take|use|go|with|for|do))* [*_`\"']*$"
)
_ORDINARY_BEFORE = re.compile(
    r"\b(?:a|an|the|this|that|no|one|first|second|next|my|your|them|it)\ $"
    r"|(?<!\bi\ )(?<!\bwe\ )\b(?:will|shall|may|might|can|could|would)\ $"
)
_DOUBT = re.compile(r"\b(?:no|not|never|too|shame|hate|why|if)\b|n't")
_ORDINARY_AFTER = re.compile(
    r" (?!(?:is|it is|seems|looks|because|since|as|and|or|for|here|now|this time)\b)[^\W_]"
)
_QUOTES = tuple("*_`\"'[")
_CLAUSE_START = re.compile(r"[.,;:!?\n]|\b(?:so|but)\b")
# The second move of "color:green or pink".
_OR_SHORTENED = re.compile(r"[*_`\"', ]{0,6}(?:or |/|\|)[*_`\"' ]{0,4}([^\W_]{1,48}(?::\d{1,9})?)")
_TAKING = re.compile(r"\b(?:take|cross|choose|pick) the (?:next )?$")
_REASON = re.compile(r" (?:because|since) ")
_SECOND_THOUGHTS = re.compile(
    r"(?:[.!?\n]|\bno|\bbut|\bhmm)\W{0,4}(?:actually|wait|or|maybe|correction|on second thought)\b"
    r"|\binstead\b(?! of)"
)


class Reading(NamedTuple):
    """A legal move, or else the problem, in words that follow "Your answer"."""

    move: str | None = None
    problem: str | None = None


class _Mention(NamedTuple):
    name: str
    is_rejected: bool


def read_answer(answer: str, legal: Collection[str], known: Collection[str]) -> Reading:
    """The move that an answer marks, or else the only one that it names."""
    text = _plain(without_thinking(answer))
    marked: list[_Mention] = []
    chosen: set[str] = set()
    rest = 0
    for mark in _MARK.finditer(text):
        value = _REASON.split(mark["string"] or mark["line"] or "", maxsplit=1)[0]
        # In "Move: pass to be safe", the word is a move whatever follows it.
        first = value.partition(" ")[0]
        found = list(_mentions(value, known)) or list(_mentions(first, known))
        if found and (mark["final"] or "final" in (mark["key"] or "")):
            marked, chosen = [], set()
        if found or not marked:
            rest = mark.end()  # A mark without a name does not make a choice of earlier talk.
        marked += found
        chosen.update(mention.name for mention in found[:1])
    is_settled = marked and not _SECOND_THOUGHTS.search(text, rest)
    later = [] if is_settled else list(_mentions(text[rest:], known))
    return _only_move(marked + later, legal, chosen)


def without_thinking(answer: str) -> str:
    """The text outside think tags. A server may drop the first tag, or cut off the last."""
    kept: list[str] = []
    start, is_thinking = 0, False
    for tag in _THINKING_TAG.finditer(answer):
        if not is_thinking:
            if tag[1]:
                kept.clear()
            else:
                kept.append(answer[start : tag.start()])
        start, is_thinking = tag.end(), not tag[1]
    return "\n".join(kept if is_thinking else [*kept, answer[start:]]).strip()


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFC", text.lower()).translate(_PLAIN)
    text = _MARKUP.sub("", _BOX.sub("\nmove: ", text).replace("\\n", "\n"))
    return re.sub(" +", " ", text)


def _mentions(text: str, known: Collection[str]) -> Iterator[_Mention]:
    start = 0
    while found := _NAME.search(text, start):
        name, start = _spelling(found[0], known), found.end()
        before = text[max(0, found.start() - _NEAR) : found.start()]
        is_rejected = bool(_REJECTED.search(before))
        if found["word"]:
            if is_rejected or _is_ordinary(name, before, text[start : start + _NEAR]):
                continue
        elif name not in known and " " in found[0] and not name[-1].isdigit():
            start = found.start() + 1  # This is prose, as in "for the joker: joker:banana".
            continue
        yield _Mention(name, is_rejected)
        if other := _OR_SHORTENED.match(text, start):
            parts, tail = name.split(":"), other[1].split(":")
            if (whole := ":".join(parts[: -len(tail)] + tail)) in known and ":" in whole:
                yield _Mention(whole, is_rejected)


def _spelling(written: str, known: Collection[str]) -> str:
    family, colon, rest = re.sub("[ *`]", "", written).partition(":")
    name = {"colour": "color", "re-roll": "reroll"}.get(family, family) + colon + rest
    # A kind may end in _ or -, but so does Markdown's emphasis, or a dash.
    while name not in known and name.endswith(("_", "-")):
        name = name[:-1]
    return name


def _is_ordinary(word: str, before: str, after: str) -> bool:
    """Whether a move's name is just a word of its sentence, as in "too good to pass up"."""
    if before.endswith(_QUOTES) and not after.startswith(" "):
        return False
    clause = _CLAUSE_START.split(before)[-1]
    if _DOUBT.search(clause) or (_ORDINARY_BEFORE.search(clause) and not _TAKING.search(clause)):
        return True
    return word != "reroll" and bool(_ORDINARY_AFTER.match(after))


def _only_move(mentions: list[_Mention], legal: Collection[str], chosen: set[str]) -> Reading:
    names = list(dict.fromkeys(mention.name for mention in mentions))
    if not names:
        return Reading(problem="names no move")
    # A name of another kind than the legal ones is a plan for a later step, and no rival.
    kinds = {name.partition(":")[0] for name in legal}
    rivals = [name for name in names if name in chosen or name.partition(":")[0] in kinds]
    if len(rivals) > 1:
        shown = ", ".join(rivals[:5]) + ", ..." * (len(rivals) > 5)
        return Reading(problem=f"names more than one move ({shown})")
    name = (rivals or names)[0]
    if name not in legal:
        return Reading(problem=f"names {name}, which is not a legal move now")
    if all(mention.is_rejected for mention in mentions if mention.name == name):
        return Reading(problem=f"only says not to play {name}")
    return Reading(move=name)
