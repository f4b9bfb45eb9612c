"""The lines of a file of records, plain or packed with gzip, read as a stream."""

import codecs
import gzip
import io
import json
import os
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from jungle_env.errors import JungleError
from jungle_env.files.disk import PathLike, expecting
from jungle_env.records.record import MAX_LINE, too_long

Source = PathLike | bytes | BinaryIO

_GZIP_MAGIC = b"\x1f\x8b"
# Less than a game, because zlib drops the whole piece in which it meets damage.
_PIECE_BYTES = 512
_MOST_BYTES_SEARCHED_FOR_DAMAGE = 2**28
# No valid text decodes to half a surrogate pair, whereas a name may well hold U+FFFD.
_BAD_BYTES = "\udfff"
codecs.register_error("junglefeest.mark", lambda error: (_BAD_BYTES, error.end))


class DamagedGzipError(JungleError):
    """A gzip stream is cut off or corrupt. The lines before the damage have been read."""


class OverLimitError(JungleError):
    """A source unpacks to more bytes than its reader takes."""


def labelled_lines(
    source: Source, name: str | None = None, limit: float = float("inf"), checked: bool = True
) -> Generator[tuple[str, str], None, None]:
    """Yield each line that is not blank, after the words that name it in a message.

    Give the error about a bad line to `throw`, which raises its cause if that is damaged gzip.
    A reader that goes on after a bad line turns `checked` off, and calls `check_line` itself.
    """
    is_path = isinstance(source, str | os.PathLike)
    name = name or str(source if is_path else getattr(source, "name", "") or "records")
    with _unpacked(source, name) as stream:
        # Bad bytes are marked and not refused here, so that the lines before them are read.
        encoding = json.detect_encoding(stream.start)
        text, is_first = io.TextIOWrapper(stream, encoding, "junglefeest.mark"), True
        for number, ended in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), start=1):
            place, line = f"{name}: line {number}", ended.removesuffix("\n")
            if stream.count > limit:
                raise OverLimitError(f"{name}: is larger than the limit of {limit:,} bytes")
            # Joining files leaves byte-order marks in the middle.
            if len(line) <= MAX_LINE and not line.lstrip("\ufeff").strip():
                continue
            if checked:
                check_line(line, place, is_first)
            is_first = False
            yield place, line


def check_line(line: str, place: str, is_first: bool) -> None:
    """Refuse a line that is too long, is not text, or begins indented JSON."""
    with expecting("a game record, as on each line of a tournament's records.jsonl", place):
        if len(line) > MAX_LINE:
            raise too_long(place)
        if _BAD_BYTES in line:
            raise JungleError("is neither UTF-8 nor UTF-16 text")
        if is_first and line.strip() in ("[", "{"):
            raise JungleError("begins indented JSON")


@contextmanager
def _unpacked(source: Source, name: str) -> Iterator["_PeekedStream"]:
    with ExitStack() as opened:
        try:
            if isinstance(source, str | os.PathLike):
                source = opened.enter_context(Path(source).open("rb"))
            elif isinstance(source, bytes | bytearray | memoryview):
                source = io.BytesIO(source)
            elif isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
                raise TypeError(f"expected a path, bytes or a binary stream, not {type(source)}")
            stream = _PeekedStream(source)
            if not stream.start.startswith(_GZIP_MAGIC):
                yield stream
                return
            unpacking = opened.enter_context(gzip.GzipFile(fileobj=stream, mode="rb"))
            try:
                yield _PeekedStream(unpacking)
            except JungleError as error:
                # Damage garbles lines long before the checksum at the end shows it.
                if not isinstance(error, OverLimitError):
                    unpacking.seek(_MOST_BYTES_SEARCHED_FOR_DAMAGE, os.SEEK_CUR)
                raise
        except JungleError:
            raise
        except EOFError:
            raise DamagedGzipError(f"{name}: cannot be read: its packed data is cut off") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            reason = f"its gzip data is damaged ({error})"
            raise DamagedGzipError(f"{name}: cannot be read: {reason}") from None
        except (OSError, TypeError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise JungleError(f"{name}: cannot be read: {reason}") from None


class _PeekedStream(io.BytesIO):
    """Shows the first four bytes of anything with a `read` method, and never closes it."""

    def __init__(self, source: BinaryIO | gzip.GzipFile) -> None:
        self._read = source.read1 if isinstance(source, gzip.GzipFile) else source.read
        self.start, self.count = b"", 0
        while len(self.start) < 4 and (more := self._read(4 - len(self.start))):
            self.start += more

    def read1(self, size: int | None = -1) -> bytes:
        size = min(size, _PIECE_BYTES) if size and size > 0 else _PIECE_BYTES
        data = self.start[self.count : self.count + size] or self._read(size)
        self.count += len(data)
        return data

    def read(self, size: int | None = -1) -> bytes:
        """Read `size` bytes in full, since gzip takes a short answer for the end of the file."""
        data = b""
        while size and len(data) < size and (more := self.read1(size - len(data))):
            data += more
        return data
