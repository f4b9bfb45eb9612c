"""Saving chunks as they finish, and resuming from them.

progress.jsonl has a header and then a line for each chunk. Every line carries a checksum, and a
chunk's line vouches for its part of records.jsonl. What a crash has torn is played again,
and anything else that the tournament did not write is refused before a file is changed.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from jungle_env import JungleError
from jungle_env.support.file_kinds import PROGRESS, refuse_other_kind
from jungle_env.support.files import NameTakenError, write_atomically
from jungle_eval.stats.tally import Tally
from jungle_eval.storage.appending import all_or_nothing, append
from jungle_eval.storage.identity import RELEASE, differences, identity
from jungle_eval.storage.lock import locked
from jungle_eval.storage.records_file import RecordsFile
from jungle_eval.storage.results_file import RESULTS_FILE
from jungle_eval.workers.jobs import ChunkResult, Job

FORMAT = 1
PROGRESS_FILE = "progress.jsonl"
MAX_LINE_BYTES = 64 * 2**20
_GZIP = "--gzip"
_REPORTS = ("results.html", "results.md", "results.tex", "results-agents.csv", "results-pairs.csv")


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

    def __init__(
        self, folder: Path, job: Job, command: str | None, resume: bool, gzip: bool
    ) -> None:
        self._folder, self._path, self._job = folder, folder / PROGRESS_FILE, job
        self.tally, self.chunks = Tally(), set[int]()
        self.command, self.resumed = command, False
        header = Header(FORMAT, command, identity(job) | {_GZIP: bool(gzip)})
        lines = len(list(islice(_lines(self._path), 2))) if self._path.exists() else 0
        if resume and lines == 2:
            saved = self._header()
            if changes := differences({_GZIP: False} | saved.settings, header.settings):
                raise self._refusal("\n  ".join(["", *changes]))
            self._records = RecordsFile(folder, job, gzip) if job.keeps_records else None
            self._resume(saved, header.settings[RELEASE])
        else:
            self._check_no_results()
            if lines == 2:
                raise JungleError(
                    f"{folder} holds an unfinished tournament: add --resume to finish it, "
                    "or choose another folder"
                )
            # A header alone is left by a run that stopped in its first chunk.
            began_records = lines == 1 and self._header().settings.get("--records")
            self._records = RecordsFile(folder, job, gzip) if job.keeps_records else None
            if self._records and self._records.path.exists() and not began_records:
                raise self._taken(self._records.path.name)
            self._go_on_from(header, [])
        self.has_saved = bool(self.chunks)

    def add(self, played: ChunkResult) -> None:
        records = self._records
        data = records.stored(played.records) if records else b""
        entry = Entry(played.chunk, played.tally, len(data), zlib.crc32(data))
        with all_or_nothing(self._path, *([records.path] if records else [])):
            if records:
                append(records.path, data)
            append(self._path, _line(entry))
        self.has_saved = True

    def _check_no_results(self) -> None:
        for name in (RESULTS_FILE, *_REPORTS):
            if (self._folder / name).exists():
                raise self._taken(name)

    def _taken(self, name: str) -> JungleError:
        return JungleError(
            f"{self._folder} already holds a {name}; move it away, or choose another folder"
        )

    def _refusal(self, reason: str) -> JungleError:
        return JungleError(f"the tournament in {self._folder} cannot be resumed:{reason}")

    def _header(self) -> Header:
        first = next(_lines(self._path), "")
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            found = None
            found = json.loads(first)["format"]
            if found == FORMAT:
                return msgspec.convert(_checked(first), Header)
        refuse_other_kind(PROGRESS, self._path)
        if found not in (None, FORMAT):
            raise JungleError(f"{self._path}: has format {found!r}; this version reads {FORMAT}")
        raise JungleError(f"{self._path}: its first line is damaged, so it cannot be resumed")

    def _resume(self, header: Header, release: str) -> None:
        entries, damaged = self._entries()
        records, chunks = self._records, self._job.plan.chunks
        if len(entries) + damaged < chunks:
            self._check_no_results()
        if entries:
            self._check_play(entries[0], header.settings.get(RELEASE), release)
        if records:
            for number, entry in enumerate(entries):
                if entry.chunk != number or not records.take(
                    entry.records_bytes, entry.records_crc
                ):
                    has_ended = (self._folder / RESULTS_FILE).exists() and not damaged
                    if has_ended and records.path.exists():
                        raise records.foreign()
                    entries = entries[:number]
                    break
        self.command, self.resumed = header.command, True
        self._go_on_from(header, entries)

    def _go_on_from(self, header: Header, entries: list[Entry]) -> None:
        for entry in entries:
            self.tally += entry.tally
            self.chunks.add(entry.chunk)
        if self._records:
            self._records.check_rest(len(entries))
        if len(entries) < self._job.plan.chunks or not (self._folder / RESULTS_FILE).exists():
            # Written anew, so that no later line is joined to a torn one.
            write_atomically(self._path, _line(header) + b"".join(map(_line, entries)))
            if self._records:
                self._records.cut()

    def _entries(self) -> tuple[list[Entry], int]:
        """The saved chunks, and the number of damaged lines."""
        entries: dict[int, Entry] = {}
        damaged = 0
        for line in islice(_lines(self._path), 1, None):
            try:
                content = _checked(line)
            except (ValueError, RecursionError):
                damaged += 1
                continue
            with suppress(msgspec.ValidationError):
                entry = msgspec.convert(content, Entry)
                is_planned = entry.chunk in range(self._job.plan.chunks)
                if is_planned and entries.setdefault(entry.chunk, entry) == entry:
                    continue
            raise self._refusal(f" its {PROGRESS_FILE} holds lines of another tournament")
        return list(entries.values()), damaged

    def _check_play(self, entry: Entry, saved_release: object, release: str) -> None:
        """No hash vouches for another release or an agent from Python, so compare their play."""
        entrants = self._job.plan.entrants
        suspects = [f"agent {entrant.label!r}" for entrant in entrants if entrant.spec is None]
        if saved_release != release:
            suspects.append(f"junglefeest (then {saved_release}, now {release})")
        if suspects and self._job.play(entry.chunk).tally != entry.tally:
            raise self._refusal(f" {' or '.join(suspects)} no longer plays as it did")


@contextmanager
def open_progress(
    folder: Path, job: Job, command: str | None, resume: bool, gzip: bool = False
) -> Iterator[ProgressFile]:
    """The folder's progress, which no other tournament can use until the block ends."""
    with locked(folder, "a training run or another tournament"):
        progress = ProgressFile(folder, job, command, resume, gzip)
        try:
            yield progress
        except (KeyboardInterrupt, Exception) as error:
            if progress.has_saved and not isinstance(error, NameTakenError):
                error.add_note(
                    f"the finished games are saved in {folder}; "
                    "the same command with --resume goes on from there"
                )
            raise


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
