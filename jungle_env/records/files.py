"""Files of game records: JSON Lines, read as a stream."""

import io
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from jungle_env.errors import JungleError
from jungle_env.records.record import MAX_LINE, Record, parse_record
from jungle_env.support.files import PathLike, check_destination, replacing

Source = PathLike | bytes | BinaryIO


def read_records(source: Source, *, name: str | None = None) -> Iterator[Record]:
    """Read game records one at a time, replaying and checking each.

    Args:
        source: A path, the bytes of a file, or a binary stream such as `gzip.open` returns.
            It holds one game a line, in UTF-8 or UTF-16. A stream is left open.
        name: What to call the source in messages. The default is its path or its own name.

    Yields:
        Each `Record`, in the order of the file.

    Raises:
        JungleError: The source cannot be read, or a record is bad. The message gives the line
            and the step, and the records before that line have been yielded.
    """
    for place, line in labelled_lines(source, name):
        yield parse_record(line, place)


def write_records(path: PathLike, records: Iterable[Record], *, overwrite: bool = False) -> int:
    """Write game records as JSON Lines. The file is written whole or not at all.

    Args:
        path: The file to write, in a folder that exists.
        records: The games. They are taken one at a time, so this can be a generator.
        overwrite: Whether to replace a file that exists.

    Returns:
        The number of records written.

    Raises:
        JungleError: The name is taken or ends in `.gz`, or an item is not a `Record` or is too
            long for one line.
        OSError: The system cannot write the file.
    """
    if not isinstance(records, Iterable):
        raise JungleError(f"records must be a list of Records, not a {type(records).__name__}")
    check_records_name(path, overwrite)
    count = 0
    with (
        replacing(path, overwrite) as scratch,
        scratch.open("w", encoding="utf-8", newline="\n") as file,
    ):
        for count, record in enumerate(records, start=1):
            if not isinstance(record, Record):
                raise JungleError(f"record {count}: expected a Record, not {record!r:.80}")
            if len(line := record.to_json()) > MAX_LINE:
                raise _too_long(f"record {count}")
            file.write(line + "\n")
    return count


def check_records_name(path: PathLike, overwrite: bool = False) -> None:
    """Refuse a name that `write_records` would refuse, before the games are played."""
    if Path(path).suffix.lower() == ".gz":
        raise JungleError(
            f"{path}: records are written as plain text; compress the file afterwards"
        )
    check_destination(path, overwrite)


def labelled_lines(source: Source, name: str | None = None) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after the words that name it in a message."""
    is_path = isinstance(source, str | os.PathLike)
    name = name or str(source if is_path else getattr(source, "name", "records"))
    for number, line in enumerate(_lines(source, name), start=1):
        place = f"{name}: line {number}"
        if len(line) > MAX_LINE:
            raise _too_long(place)
        if "\N{REPLACEMENT CHARACTER}" in line:
            raise JungleError(f"{place}: is neither UTF-8 nor UTF-16 text; save the file as UTF-8")
        if number == 1 and line.strip() in ("[", "{"):
            raise JungleError(f"{place}: begins indented JSON; put each whole game on one line")
        # Joining files leaves byte-order marks in the middle.
        if line.lstrip("\ufeff").strip():
            yield place, line


def _too_long(place: str) -> JungleError:
    return JungleError(f"{place}: is longer than the limit of {MAX_LINE:,} characters")


def _lines(source: Source, name: str) -> Iterator[str]:
    """The decoded lines. One that passes the limit is cut short just after it."""
    with ExitStack() as opened:
        try:
            if isinstance(source, str | os.PathLike):
                source = opened.enter_context(Path(source).open("rb"))
            elif isinstance(source, bytes | bytearray | memoryview):
                source = io.BytesIO(source)
            elif isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
                raise TypeError(f"expected a path, bytes or a binary stream, not {type(source)}")
            stream = _PeekedStream(source)
            # Bad bytes are marked and not refused here, so that the lines before them are read.
            text = io.TextIOWrapper(stream, json.detect_encoding(stream.start), "replace")
            while line := text.readline(MAX_LINE + 1):
                yield line.removesuffix("\n")
        except (OSError, EOFError, TypeError, ValueError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise JungleError(f"{name}: cannot be read: {reason}") from None


class _PeekedStream(io.BytesIO):
    """Shows the first four bytes of anything with a `read` method, and never closes it."""

    def __init__(self, source: BinaryIO) -> None:
        self._source, self.start = source, b""
        while len(self.start) < 4 and (byte := source.read(1)):
            self.start += byte
        super().__init__(self.start)

    def read1(self, size: int | None = -1) -> bytes:
        return super().read1(size) or self._source.read(size or -1)
