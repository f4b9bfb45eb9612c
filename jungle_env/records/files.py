"""Files of game records: JSON Lines, read as a stream."""

import codecs
import io
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from jungle_env.errors import JungleError
from jungle_env.records.record import MAX_LINE, Record, parse_record
from jungle_env.support.files import PathLike, detect_encoding, replacing

Source = PathLike | bytes | BinaryIO

_CHUNK_BYTES = 2**16


def read_records(source: Source, *, name: str | None = None) -> Iterator[Record]:
    """The records in a file, in bytes or in a binary stream, each replayed and checked in turn.

    A bad one raises `JungleError` with its line and step. `name` stands for the file in messages.
    """
    for place, line in placed_lines(source, name):
        yield parse_record(line, place)


def write_records(path: PathLike, records: Iterable[Record], *, overwrite: bool = False) -> int:
    """Write the file whole or not at all, and return the number of records."""
    if not isinstance(records, Iterable):
        raise JungleError(f"records must be a list of Records, not a {type(records).__name__}")
    check_records_name(path, overwrite)
    count = 0
    with replacing(path) as scratch:
        with scratch.open("w", encoding="utf-8", newline="\n") as file:
            for count, record in enumerate(records, start=1):
                if not isinstance(record, Record):
                    raise JungleError(f"record {count}: expected a Record, not {record!r:.80}")
                if len(line := record.to_json()) > MAX_LINE:
                    raise _too_long(f"record {count}")
                file.write(line + "\n")
        refuse_to_replace(path, overwrite)
    return count


def check_records_name(path: PathLike, overwrite: bool = False) -> None:
    if Path(path).suffix.lower() == ".gz":
        raise JungleError(
            f"{path}: records are written as plain text; compress the file afterwards"
        )
    refuse_to_replace(path, overwrite)


def refuse_to_replace(path: PathLike, overwrite: bool, advice: str = "choose another name") -> None:
    if Path(path).is_dir():
        raise JungleError(f"{path}: exists already, and is a folder; give the name of a file")
    if not overwrite and os.path.lexists(path):
        raise JungleError(f"{path}: exists already; {advice}")


def placed_lines(source: Source, name: str | None = None) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after the words that name it in a message."""
    is_path = isinstance(source, str | os.PathLike)
    name = name or str(source if is_path else getattr(source, "name", "records"))
    for number, line in enumerate(_lines(_chunks(source, name)), start=1):
        place = f"{name}: line {number}"
        if len(line) > MAX_LINE:
            raise _too_long(place)
        if "\N{REPLACEMENT CHARACTER}" in line:
            raise JungleError(f"{place}: is neither UTF-8 nor UTF-16 text; save the file as UTF-8")
        # Joining files leaves byte-order marks in the middle.
        if line.lstrip("\ufeff").strip():
            yield place, line


def _too_long(place: str) -> JungleError:
    return JungleError(f"{place}: is longer than the limit of {MAX_LINE:,} characters")


def _chunks(source: Source, name: str) -> Iterator[bytes]:
    with ExitStack() as opened:
        try:
            if isinstance(source, str | os.PathLike):
                source = opened.enter_context(Path(source).open("rb"))
            elif isinstance(source, bytes | bytearray | memoryview):
                source = io.BytesIO(source)
            elif isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
                raise TypeError(f"expected a path, bytes or a binary stream, not {type(source)}")
            while chunk := source.read(_CHUNK_BYTES):
                yield chunk
        except (OSError, EOFError, TypeError, ValueError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise JungleError(f"{name}: cannot be read: {reason}") from None


def _lines(chunks: Iterator[bytes]) -> Iterator[str]:
    """The decoded lines. One that passes the limit is cut short, and is the last."""
    chunk = next(chunks, b"")
    if len(chunk) == 1:
        chunk += next(chunks, b"")
    # Bad bytes are marked and not refused here, so that the lines before them are still read.
    characters = codecs.getincrementaldecoder(detect_encoding(chunk))(errors="replace")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    rest = ""
    while True:
        *lines, rest = (rest + decoder.decode(chunk, final=not chunk)).split("\n")
        yield from lines
        if not chunk or len(rest) > MAX_LINE:
            yield rest
            return
        chunk = next(chunks, b"")
