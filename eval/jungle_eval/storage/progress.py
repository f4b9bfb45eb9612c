"""Saving chunks as they finish, and resuming from them.

progress.jsonl has a header and then a line for each chunk. Every line carries a checksum, and a
chunk's line vouches for its part of records.jsonl. What does not check out is played again.
"""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import filelock
import msgspec

from jungle_env import JungleError
from jungle_env.support.files import replacing, write_atomically
from jungle_eval.stats.tally import Tally
from jungle_eval.storage.identity import RELEASE, differences, identity
from jungle_eval.storage.results_file import RESULTS_FILE
from jungle_eval.workers.jobs import ChunkResult, Job

FORMAT = 1
PROGRESS_FILE = "progress.jsonl"
RECORDS_FILE = "records.jsonl"
MAX_LINE_BYTES = 64 * 2**20
_LOCK_FILE = ".lock"


class Header(msgspec.Struct):
    format: int
    command: str | None
    settings: dict[str, Any]


class Entry(msgspec.Struct):
    chunk: int
    tally: Tally
    records_bytes: int
    records_crc: int


class ProgressFile:
    """`tally` and `chunks` are what earlier runs had finished."""

    def __init__(self, folder: Path, job: Job, command: str | None, resume: bool) -> None:
        self._path, self._records, self._job = folder / PROGRESS_FILE, folder / RECORDS_FILE, job
        self.tally, self.chunks = Tally(), set[int]()
        self.command, self.resumed = command, False
        header = Header(FORMAT, command, identity(job))
        earlier = self._path.exists()
        has_work = earlier and len(list(islice(_lines(self._path), 2))) == 2
        if resume and has_work:
            self._resume(header.settings)
        elif (folder / RESULTS_FILE).exists():
            raise JungleError(f"{folder} already holds a {RESULTS_FILE}; choose another folder")
        elif has_work:
            raise JungleError(
                f"{folder} holds an unfinished tournament: add --resume to finish it, "
                "or choose another folder"
            )
        elif job.keeps_records and self._records.exists() and not self._began_records():
            raise JungleError(f"{folder} already holds a {RECORDS_FILE}; choose another folder")
        else:
            write_atomically(self._path, _line(header))
            if job.keeps_records:
                self._records.write_bytes(b"")
        self.has_saved = bool(self.chunks)

    def add(self, played: ChunkResult) -> None:
        if self._job.keeps_records:
            _append(self._records, played.records)
        entry = Entry(played.chunk, played.tally, len(played.records), zlib.crc32(played.records))
        _append(self._path, _line(entry))
        self.has_saved = True

    def _began_records(self) -> bool:
        """Whether a run that stopped during its first chunk left the records that are there."""
        try:
            return self._path.exists() and bool(self._header().settings.get("--records"))
        except JungleError:
            return False

    def _header(self) -> Header:
        first = next(_lines(self._path), "")
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            found = None
            found = json.loads(first)["format"]
            if found == FORMAT:
                return msgspec.convert(_checked(first), Header)
        if found not in (None, FORMAT):
            raise JungleError(f"{self._path}: has format {found!r}; this version reads {FORMAT}")
        raise JungleError(f"{self._path}: its first line is damaged, so it cannot be resumed")

    def _resume(self, settings: dict[str, Any]) -> None:
        header = self._header()
        if changes := differences(header.settings, settings):
            lines = [f"the tournament in {self._path.parent} cannot be resumed:", *changes]
            raise JungleError("\n  ".join(lines))
        self.command, self.resumed, records_end = header.command, True, 0
        # Written anew, so that no later line is joined to a torn one.
        with replacing(self._path) as scratch, scratch.open("wb") as rewritten:
            rewritten.write(_line(header))
            for entry in self._valid_entries():
                if not self.chunks:
                    self._check_play(entry, header.settings.get(RELEASE), settings[RELEASE])
                rewritten.write(_line(entry))
                self.tally += entry.tally
                self.chunks.add(entry.chunk)
                records_end += entry.records_bytes
        if self._job.keeps_records:
            self._records.touch()
            os.truncate(self._records, records_end)

    def _valid_entries(self) -> Iterator[Entry]:
        in_order = self._job.keeps_records
        if in_order and not self._records.exists():
            return
        with (self._records if in_order else Path(os.devnull)).open("rb") as records:
            for line in islice(_lines(self._path), 1, None):
                try:
                    entry = msgspec.convert(_checked(line), Entry)
                except (ValueError, RecursionError):
                    continue
                if in_order and (
                    entry.chunk != len(self.chunks)
                    or zlib.crc32(records.read(entry.records_bytes)) != entry.records_crc
                ):
                    return
                if entry.chunk in range(self._job.plan.chunks) and entry.chunk not in self.chunks:
                    yield entry

    def _check_play(self, entry: Entry, saved_release: object, release: str) -> None:
        """No hash vouches for another release or an agent from Python, so compare their play."""
        entrants = self._job.plan.entrants
        suspects = [f"agent {entrant.label!r}" for entrant in entrants if entrant.spec is None]
        if saved_release != release:
            suspects.append(f"junglefeest (then {saved_release}, now {release})")
        if suspects and self._job.play(entry.chunk).tally != entry.tally:
            raise JungleError(
                f"the tournament in {self._path.parent} cannot be resumed: "
                f"{' or '.join(suspects)} no longer plays as it did"
            )


@contextmanager
def open_progress(
    folder: Path, job: Job, command: str | None, resume: bool
) -> Iterator[ProgressFile]:
    """The folder's progress, which no other tournament can use until the block ends."""
    with _locked(folder):
        progress = ProgressFile(folder, job, command, resume)
        try:
            yield progress
        except (KeyboardInterrupt, OSError, JungleError) as error:
            if progress.has_saved:
                error.add_note(
                    f"the finished games are saved in {folder}; "
                    "the same command with --resume goes on from there"
                )
            raise


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system drops this lock when the process dies, so a kill blocks no later run."""
    path = folder / _LOCK_FILE
    with ExitStack() as holding:
        try:
            holding.enter_context(filelock.FileLock(path, timeout=0))
        except filelock.Timeout:
            raise JungleError(f"another tournament is running in {folder}") from None
        except OSError:  # Some network file systems have no locks.
            pass
        try:
            yield
        finally:
            # Removed while it is held, so that no other run is left holding a removed file.
            # Windows refuses that, and there filelock removes it on release.
            with suppress(OSError):
                path.unlink()


def _append(path: Path, data: bytes) -> None:
    try:
        with path.open("ab") as file:
            file.write(data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _lines(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with path.open(encoding=encoding, errors="replace") as text:
        yield from filter(str.strip, iter(lambda: text.readline(MAX_LINE_BYTES), ""))


def _line(item: Header | Entry) -> bytes:
    content = msgspec.to_builtins(item)
    return json.dumps(content | {"crc": _crc(content)}, separators=(",", ":")).encode() + b"\n"


def _checked(line: str) -> dict[str, Any]:
    content = json.loads(line)
    if not isinstance(content, dict) or content.pop("crc", None) != _crc(content):
        raise ValueError("the checksum does not match")
    return content


def _crc(content: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())
