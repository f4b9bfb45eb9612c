"""Files of game records: JSON Lines, plain or packed with gzip."""

import gzip
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path

from jungle_env.errors import JungleError
from jungle_env.files.disk import ADVICE, PathLike, replacing
from jungle_env.records.lines import Source, labelled_lines
from jungle_env.records.record import MAX_LINE, Record, parse_record, too_long


def read_records(source: Source, *, name: str | None = None) -> Iterator[Record]:
    """Read game records one at a time, replaying and checking each.

    Args:
        source: A path, the bytes of a file, or a binary stream, which is left open. It holds one
            game a line, in UTF-8 or UTF-16. Content that is packed with gzip is unpacked.
        name: What to call the source in messages. The default is its path or its own name.

    Yields:
        Each `Record`, in the order of the file.

    Raises:
        JungleError: The source cannot be read, or a record is bad. The message gives the line
            and the step, and the records before that line have been yielded.
    """
    for _, record in labelled_records(source, name):
        yield record


def holds_records(path: PathLike) -> bool:
    """Whether the path is a file that begins with a valid record. A pipe is left unread."""
    if os.path.isfile(path):  # noqa: PTH113 (Path's fails on long names)
        with suppress(JungleError), closing(labelled_lines(path)) as lines:
            for place, line in lines:
                parse_record(line, place)
                return True
    return False


def write_records(path: PathLike, records: Iterable[Record], *, overwrite: bool = False) -> int:
    """Write game records as JSON Lines. The file is written whole or not at all.

    Args:
        path: The file to write, in a folder that exists. A name that ends in `.gz` is packed
            with gzip. The same games give the same bytes.
        records: The games. They are taken one at a time, so this can be a generator.
        overwrite: Whether to replace a file that exists.

    Returns:
        The number of records written.

    Raises:
        JungleError: The name is taken, or an item is not a `Record` or is too long for one line.
        OSError: The system cannot write the file.
    """
    if not isinstance(records, Iterable):
        raise JungleError(f"records must be a list of Records, not a {type(records).__name__}")
    count = 0
    with writing_records(path, overwrite) as write:
        for count, record in enumerate(records, start=1):
            if not isinstance(record, Record):
                raise JungleError(f"record {count}: expected a Record, not {record!r:.80}")
            if len(line := record.to_json()) > MAX_LINE:
                raise too_long(f"record {count}")
            write(line.encode() + b"\n")
    return count


@contextmanager
def writing_records(
    path: PathLike, overwrite: bool, advice: str = ADVICE
) -> Iterator[Callable[[bytes], object]]:
    """Yield a function that adds lines to a file, which appears if the block ends well."""
    is_packed = Path(path).suffix.lower() == ".gz"
    with (
        replacing(path, overwrite, advice) as scratch,
        scratch.open("wb") as plain,
        # With no name and no time in its header, so that the bytes depend on the games alone.
        gzip.GzipFile("", "wb", 6, plain, mtime=0) if is_packed else nullcontext(plain) as file,
    ):
        yield file.write


def labelled_records(source: Source, name: str | None = None) -> Iterator[tuple[str, Record]]:
    """Yield each record, after the words that name its line in a message."""
    lines = labelled_lines(source, name)
    for place, line in lines:
        try:
            record = parse_record(line, place)
        except JungleError as error:
            lines.throw(error)
        yield place, record
