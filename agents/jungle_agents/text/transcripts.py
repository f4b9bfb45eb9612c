"""Keeping what a language model was asked and what it answered, a line for each decision."""

import json
import os
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from jungle_env import JungleError
from jungle_env.files.disk import PathLike, user_path

FORMAT = 2
# The two ways to parse an answer. A line in format 1 was always parsed leniently.
LENIENT, STRICT = "lenient", "strict"
_MAX_LINE = 2**24
_OPENINGS = tuple(f'{{"format": {number}, "prompt_version": ' for number in (1, FORMAT))


def holds_transcripts(path: PathLike) -> bool:
    """Say whether a file begins with a transcript in UTF-8. A pipe is left unread."""
    try:
        if not Path(path).is_file():
            return False
        with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
            line = file.readline(_MAX_LINE)
        if line.startswith(_OPENINGS):  # A crash may have cut the rest off.
            return True
        first = json.loads(line)
    except (OSError, ValueError, RecursionError):
        return False
    return isinstance(first, dict) and {"prompt_version", "messages"} <= first.keys()


def transcript_path(path: PathLike) -> Path:
    """Check before any call that transcripts can be added to a file, and return its full path."""
    if not isinstance(path, str | os.PathLike):
        raise JungleError(f"transcripts must be the path of a file, not {path!r:.80}")
    file = user_path(path).absolute()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("rb+") if file.is_file() else TemporaryFile(dir=file.parent) as opened:
            is_blank = not opened.read(_MAX_LINE).decode("utf-8-sig", "replace").strip()
    except (OSError, ValueError) as error:
        raise _unwritable(path, error) from None
    if file.exists() and not (holds_transcripts(file) or (file.is_file() and is_blank)):
        found = "is a folder" if file.is_dir() else "does not begin with a transcript"
        raise JungleError(f"{path}: {found} (expected a file of transcripts, saved as UTF-8)")
    return file


def add_transcript(path: Path, decision: dict[str, Any]) -> None:
    """Append a line in one write, so that the lines of several processes do not mix."""
    line = json.dumps({"format": FORMAT, **decision}).encode() + b"\n"
    try:
        with path.open("a+b") as file:
            if end := file.tell():
                file.seek(end - 1)
                if file.read(1) != b"\n":  # A crash or an editor has left the last line open.
                    line = b"\n" + line
            file.write(line)
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: PathLike, error: Exception) -> JungleError:
    reason = getattr(error, "strerror", None) or error
    return JungleError(f"{path}: transcripts cannot be written: {reason}")
