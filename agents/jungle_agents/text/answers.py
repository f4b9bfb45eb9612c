"""Parsing the one move in a language model's answer, in time linear in its length.

Asking again costs a call, but a wrong move spoils a result. So the parser accepts a few forms that
clearly choose a move, and reads no move from anything else.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from jungle_agents.text.prompt import legal_moves
from jungle_env import JungleError, State

_THINK = r"(?:seed:)?(?:think|thinking|thought|reasoning)"
_THINKING_TAG = re.compile(
    rf"""[<◁]{_THINK}[>▷] | (?-i:\[THINK\])
      | <\|channel>thought | <\|channel\|>analysis | <\|begin_of_thought\|>
      | (?P<end>[<◁]/{_THINK}[>▷] | \[/THINK\]
          | <channel\|> | <\|channel\|>final<\|message\|> | <\|end_of_thought\|>)""",
    re.IGNORECASE | re.VERBOSE,
)
# A decoder may leave on the tokens that end or pad a turn.
_SPECIAL_TOKEN = re.compile(
    r"<[|｜][\w▁]{1,40}[|｜]>|\[\|\w{1,40}\|\]|<(?:/s|(?:seed:)?eos|pad|end_of_turn|turn\|)>"
)
_STRICT_LINE = re.compile(r"move:[ \t]*(\S{1,200})")
_PLAIN = str.maketrans("：‘’“”\r\t\xa0", ":''\"\"\n  ", "\u200b\ufeff")
# Unlike other signs, these question a move or turn it down.
_DOUBTING_SIGNS = "¿❓❔⁉❌❎✖✗✘×≠🚫⛔🛑👎🙅"
_BOX = re.compile(r"<(?:move|answer)>|\\boxed\{")
_MARKUP = re.compile(r"\\text[a-z]{0,2}|~~[^~]{1,200}~~|[\\~]")

_COLON, _WORD = r"[*`]{0,3}\ ?:\ ?[*`]{0,3}", r"[\w-]{1,48}"
_NAME = re.compile(
    rf"""(?<![^\W_])(?:
        (?: joker{_COLON}coconut{_COLON}{_WORD}\ ?\+\ ?{_WORD}
          | joker{_COLON}(?:butterfly|flower){_COLON}{_WORD}
          | (?:flower|banana){_COLON}\d{{1,9}}{_COLON}{_WORD}
          | (?:colou?r|fountain|joker|flower|banana){_COLON}{_WORD}
          | coconut(?=:\w)
        )(?::{_WORD}){{0,3}}
      | (?P<word>pass(?!\ up\b)|coconut|re-?roll)(?![^\W_]|[-_'][^\W_])
    )""",
    re.VERBOSE,
)
_LABEL = r"(?:move|answer|action|choice|decision)"
_MARK = re.compile(
    rf"""(?: ["'](?:(?P<final_key>final_?)|best_|chosen_)?{_LABEL}["']\ ?:
          | (?:^|(?<=[.!?,;]))[-\ *_`#>]{{0,12}}
            (?:(?:so|my|the|best|chosen|(?P<final>final))\ ){{0,3}}
            {_LABEL}(?:(?:\ is)?[*_`\ ]{{0,4}}[:=]|(?(final)\ is\b|(?!)))
        )(?:[\s*_"'\[{{$]|```(?:text|json)|`){{0,20}}""",
    re.VERBOSE | re.MULTILINE,
)

# The start of a line with a move, which may be an `item` of a list or have a `word` such as "next".
_STEP = re.compile(
    r"""^\ ?(?P<item>[-+*•]\ |\d{1,2}[.)]\ )?[^\w\n]{0,12}(?P<word>(?:\w{1,12}:?\ ){1,2})?
        move(?:\ \d)?[*_`\ ]{0,4}:[^\w\n]{0,12}""",
    re.VERBOSE | re.MULTILINE,
)

# A mark counts against another if its name ends a clause, or a reason follows.
_CLEAN_END = re.compile(
    r"""[*_`"'\]}$ ]{0,12}(?:$|[\n.!,;<-]|[(=] ?\w+ |(?<= )(?:because|since|as|to)\b)"""
)
# A reason that is given as one may name other moves.
_REASON = re.compile(
    r"""^[*_`, ]{0,6}(?:because|since) [^.!?;\n]*"""
    r"""|\b(?:reason|reasoning|explanation)(?:" ?: ?"[^"]*|\*{0,2}:[^\n]*)"""
)
_RETRACTION = re.compile(
    r"\b(?:actually|wait|correction|second thought|instead(?! of)|no(?! \w))\b"
)
_SECOND_THOUGHTS = re.compile(rf"{_RETRACTION.pattern}|\b(?:maybe|but|if)\b|[,.!(\n] ?or\b")
_SENTENCE_END = re.compile(r"[.!?;\n]")
_CLAUSE_START = re.compile(r"[.,;!?]|(?<!:)(?<!:\n)\n|\bso\b")
# The only words that may stand after a move, or before one without a mark.
_PLAIN_WORDS = re.compile(
    r"\b(?:i(?:'ll|'d| will)?|let's|go with|choose|pick|take|play|the|my|best|move|answer|colou?r"
    r"|for the joker|is(?: to)?(?! too)|is too good to pass up|yes|and then)\b"
)


class Reading(NamedTuple):
    """A legal move, or else the problem, in words that follow "Your answer"."""

    move: str | None = None
    problem: str | None = None


class _Mention(NamedTuple):
    name: str
    start: int
    end: int


def read_move(answer: str, state: State, strict: bool = False) -> int | None:
    """Find the move that a language model chose. Reasoning between think tags is ignored.

    Args:
        answer: The text of the answer.
        state: The position that was asked about.
        strict: Take nothing but a last line `Move: NAME`, in any letter case.

    Returns:
        A legal action, or None if the answer does not clearly choose one.

    Raises:
        JungleError: If the answer is not a string, or there is nothing to decide.
    """
    move = reading_of(answer, state, strict).move
    return None if move is None else state.game.action_id(move)


def reading_of(answer: str, state: State, strict: bool = False) -> Reading:
    """Parse an answer as `read_move` does, into the move's name or the reason for having none."""
    if not isinstance(answer, str):
        raise JungleError(f"an answer must be a string, not {type(answer).__name__}")
    legal = legal_moves(state)
    reading = read_last_line(answer, legal)
    if strict or reading.move:
        return reading
    return read_answer(answer, legal, frozenset(state.game.action_names))


def checked_strict(strict: bool) -> bool:
    if not isinstance(strict, bool):
        raise JungleError(f"strict must be true or false, not {strict!r:.80}")
    return strict


def read_last_line(answer: str, legal: Collection[str]) -> Reading:
    """Parse an answer strictly: its last line must be `Move: NAME`."""
    text = without_thinking(answer)
    last = "".join(text.splitlines()[-1:]).strip("\ufeff \t")
    if found := _STRICT_LINE.fullmatch(unicodedata.normalize("NFC", last.lower())):
        return _only_move([*_plan_before(found[1], _plain(text), legal), found[1]], legal)
    return Reading(problem='does not end with a line that has only "Move:" and a move\'s name')


def read_answer(answer: str, legal: Collection[str], known: Collection[str]) -> Reading:
    """Parse an answer leniently: take the move that it marks, or else the only one it chooses."""
    text = _plain(without_thinking(answer))
    mentions = {mention.start: mention for mention in _mentions(text, known)}
    bare = text.translate({ord(sign): _in_ascii(sign) for sign in set(text)})
    marks = list(_MARK.finditer(bare))
    marked: list[_Mention] = []
    for mark in marks:
        if mark["final"] or mark["final_key"]:
            marked = []
        if (mention := mentions.get(mark.end())) and _CLEAN_END.match(bare, mention.end):
            marked.append(mention)
    last_mark = marks[-1].end() if marks else 0
    if marked:
        chosen = marked[-1]
        names = [chosen.name] if _stands_apart(chosen, text) else [one.name for one in marked]
        names += _rivals(_REASON.sub("", bare[chosen.end :]), chosen.name, legal, known)
        names += _plan_before(chosen.name, text, legal)
        reading = _only_move(names, legal)
        is_clear = chosen.start == last_mark and _is_last_word(bare, chosen)
        return reading if is_clear or reading.problem else _unclear(chosen.name)
    # A mark without a name does not make a choice of earlier talk.
    named = [mention for mention in mentions.values() if mention.start >= last_mark]
    if not named:
        return Reading(problem="names no move" + " after its last mark" * bool(mentions))
    first = next((mention for mention in named if _is_rival(mention.name, legal)), named[0])
    before = text[last_mark : first.start]
    rivals = _rivals(text[last_mark:], first.name, legal, known)
    reading = _only_move([first.name, *rivals], legal)
    clause = before if last_mark else _CLAUSE_START.split(before)[-1]
    if reading.problem or (_is_plain(clause) and _is_last_word(text, first)):
        return reading
    if re.search(r"(?:\bnot|n't)(?: \w+)?\W*$", clause[-40:]):
        return Reading(problem=f"only says not to play {first.name}")
    return _unclear(first.name)


def without_thinking(answer: str) -> str:
    """Remove think blocks and special tokens. A block may lack its first or its last tag."""
    kept: list[str] = []
    start, is_thinking = 0, False
    for tag in _THINKING_TAG.finditer(answer):
        if not is_thinking:
            if tag["end"]:
                kept.clear()
            else:
                kept.append(answer[start : tag.start()])
        start, is_thinking = tag.end(), not tag["end"]
    text = "\n".join(kept if is_thinking else [*kept, answer[start:]])
    return _SPECIAL_TOKEN.sub("\n", text).strip()


def _plain(text: str) -> str:
    text = text.encode(errors="ignore").decode()  # A server may cut a character in half.
    text = unicodedata.normalize("NFC", text.lower()).translate(_PLAIN)
    text = _MARKUP.sub("", _BOX.sub("\nmove: ", text).replace("\\n", "\n"))
    return re.sub(" +", " ", text)


def _in_ascii(sign: str) -> str:
    """Give a stop or a dash for another script's, and a space for an emoji or another sign."""
    kind = unicodedata.category(sign)
    is_sign = kind[0] in "SPZ" or kind == "Cf" or sign == "\N{VARIATION SELECTOR-16}"
    if sign.isascii() or not is_sign or sign in _DOUBTING_SIGNS:
        return sign
    return "?" if sign in "？؟" else {"Po": ".", "Pd": "-"}.get(kind, " ")


def _stands_apart(chosen: _Mention, text: str) -> bool:
    """Tell whether the last line is `Move: NAME`, but for signs, and ends no list of such lines."""
    before, _, line = text[: chosen.start].rpartition("\n")
    step = _STEP.fullmatch(line)
    in_list = _STEP.match(before.rstrip().rpartition("\n")[2])
    is_last = not re.search(r"[^\W_]", text[chosen.end :])
    return bool(step and not step["item"] and not step["word"] and not in_list and is_last)


def _plan_before(chosen: str, text: str, legal: Collection[str]) -> list[str]:
    """Give the first move of a plan that ends with the chosen one, if the text may be such a plan.

    Its steps are the lines with a legal move since the last retraction, but for those that are set
    off as options. A turn has one colour, so two are no plan.
    """
    text = _RETRACTION.split(text)[-1]
    steps = [
        (name, {part for part, found in step.groupdict().items() if found})
        for step in _STEP.finditer(text)
        if (written := _NAME.match(text, step.end()))
        and (name := _spelling(written[0], legal)) in legal
    ]
    if not steps or steps[-1][0] != chosen or chosen.startswith("color:"):
        return []
    return [next(name for name, form in steps if form <= steps[-1][1])]


def _mentions(text: str, known: Collection[str]) -> Iterator[_Mention]:
    start = 0
    while found := _NAME.search(text, start):
        name, start = _spelling(found[0], known), found.end()
        if name not in known and " " in found[0] and not name[-1].isdigit():
            start = found.start() + 1  # This is prose, as in "for the joker: joker:banana".
        else:
            yield _Mention(name, *found.span())


def _spelling(written: str, known: Collection[str]) -> str:
    family, colon, rest = re.sub("[ *`]", "", written).partition(":")
    name = {"colour": "color", "re-roll": "reroll"}.get(family, family) + colon + rest
    # A kind may end in _ or -, but so does Markdown's emphasis, or a dash.
    while name not in known and name.endswith(("_", "-")):
        name = name[:-1]
    return name


def _is_rival(name: str, legal: Collection[str]) -> bool:
    """Whether a name is of a kind that is legal now. Any other is a plan for a later step."""
    return any(name.partition(":")[0] == move.partition(":")[0] for move in legal)


def _rivals(text: str, chosen: str, legal: Collection[str], known: Collection[str]) -> list[str]:
    """List the moves that a text names, in full or by their last word, as in "or pink"."""
    names = dict.fromkeys(mention.name for mention in _mentions(text, known))
    words = set(re.findall(r"[^\W\d_]+", _NAME.sub(" ", text))) - {*chosen.split(":"), *known}
    shortened = [move for move in legal if ":" in move and move.rpartition(":")[2] in words]
    return [name for name in names if _is_rival(name, legal)] + shortened


def _is_last_word(text: str, chosen: _Mention) -> bool:
    """Whether nothing but a stated reason follows the move, since other words could retract it."""
    sentence, rest = _SENTENCE_END.split(text[: chosen.start])[-1], text[chosen.end :]
    return _is_plain(_REASON.sub("", rest)) and not (
        _SECOND_THOUGHTS.search(rest) or re.search(r"\bif\b", sentence)
    )


def _is_plain(text: str) -> bool:
    """Whether a text has only harmless words. Any other, or an emoji, could reject the move."""
    words = _NAME.sub(" ", text.replace("```text", ""))
    return not _PLAIN_WORDS.sub("", words).strip(" \n.,:!*_`\"'[]{}$#</>-")


def _unclear(name: str) -> Reading:
    return Reading(problem=f"names {name}, but does not clearly choose it and end there")


def _only_move(mentioned: list[str], legal: Collection[str]) -> Reading:
    names = list(dict.fromkeys(mentioned))
    if len(names) > 1:
        shown = ", ".join(names[:5]) + ", ..." * (len(names) > 5)
        return Reading(problem=f"names more than one move ({shown})")
    if names[0] not in legal:
        return Reading(problem=f"names {names[0]}, which is not a legal move now")
    return Reading(move=names[0])
