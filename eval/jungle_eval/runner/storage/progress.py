"""Saving chunks as they finish, and resuming from them.

progress.jsonl has a header and then a line for each chunk. Every line carries a checksum, and a
chunk's line vouches for its part of records.jsonl. What a crash has torn is played again,
and anything else that the tournament did not write is refused before a file is changed.

Where each chunk is one costly game, its line holds the record itself. So a game is saved at once,
even ahead of earlier ones, and records.jsonl is brought up to date without playing anything again.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, islice, takewhile
from pathlib import Path
from typing import Any

import msgspec

from jungle_env import JungleError
from jungle_env.files.disk import NameTakenError, write_atomically
from jungle_eval.results import RESULTS_FILE
from jungle_eval.runner.jobs import ChunkResult, Job
from jungle_eval.runner.storage.appending import all_or_nothing, append
from jungle_eval.runner.storage.identity import (
    AGENTS,
    ON_ILLEGAL,
    RELEASE,
    check_unchanged,
    identity,
    take_saved_names,
    unstated,
)
from jungle_eval.runner.storage.lock import locked
from jungle_eval.runner.storage.records_file import RecordsFile
from jungle_eval.runner.tally import Tally

FORMAT = 2
# A tournament that cannot have forfeits and has no text agent keeps this format.
FIRST_FORMAT = 1
PROGRESS_FILE = "progress.jsonl"
MAX_LINE_BYTES = 64 * 2**20
_GZIP = "--gzip"
_REPORTS = ("results.html", "results.md", "results.tex", "results-agents.csv", "results-pairs.csv")


class Header(msgspec.Struct):
    format: int
    command: str | None
    settings: dict[str, Any]


class Entry(msgspec.Struct, omit_defaults=True):
    chunk: int
    tally: Tally
    records_bytes: int
    records_crc: int
    record: str = ""


class ProgressFile:
    """`saved` is what earlier runs had finished. Only single games come with their records."""

    _IN_USE = "holds an unfinished tournament: add --resume to finish it"

    def __init__(
        self, folder: Path, job: Job, command: str | None, resume: bool, gzip: bool
    ) -> None:
        self._folder, self._path, self._job = folder, folder / PROGRESS_FILE, job
        self.saved: list[ChunkResult] = []
        self.command, self.resumed = command, False
        lines = len(list(islice(_lines(self._path), 2))) if self._path.exists() else 0
        if resume and lines == 2:
            take_saved_names(job, _header(self._path).settings)
        settings, usual = identity(job) | {_GZIP: bool(gzip)}, unstated(job)
        stated = dict(item for item in settings.items() if item not in usual.items())
        header = Header(FORMAT if stated.keys() & usual else FIRST_FORMAT, command, stated)
        if resume and lines == 2:
            saved = _header(self._path)
            begins_forfeits = job.plan.forfeits and ON_ILLEGAL not in saved.settings
            if begins_forfeits and not (folder / RESULTS_FILE).exists():
                # The saved games hold no illegal move, so they are the same under both settings.
                saved = Header(FORMAT, command, saved.settings | {ON_ILLEGAL: "forfeit"})
            before = {_GZIP: False} | usual | saved.settings
            check_unchanged(f"the tournament in {folder}", before, settings)
            self._records = RecordsFile(folder, gzip) if job.keeps_records else None
            self._resume(saved, header.settings[RELEASE])
        else:
            self._check_no_results()
            if lines == 2:
                raise JungleError(f"{folder} {self._IN_USE}, or choose another folder")
            # A header alone is left by a run that stopped in its first chunk.
            began_records = lines == 1 and _header(self._path).settings.get("--records")
            self._records = RecordsFile(folder, gzip) if job.keeps_records else None
            if self._records and self._records.path.exists() and not began_records:
                raise self._taken(self._records.path.name)
            self._go_on_from(header, [])
        self.has_saved = bool(self.saved)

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

    def _resume(self, header: Header, release: str) -> None:
        entries, damaged = self._entries()
        if len(entries) + damaged < self._job.plan.chunks:
            self._check_no_results()
        if entry := next(filter(self._is_cheap, entries), None):
            self._check_play(entry, header.settings.get(RELEASE), release)
        self.command, self.resumed = header.command, True
        self._go_on_from(header, self._with_records(entries, damaged))

    def _is_cheap(self, entry: Entry) -> bool:
        """Whether the chunk can be played again without a call to a language model."""
        plan = self._job.plan
        seated = set(plan.seatings_of(plan.games_of(entry.chunk)).flat)
        return all(plan.entrants[entrant].prompt_version is None for entrant in seated)

    def _with_records(self, entries: list[Entry], damaged: int) -> list[Entry]:
        """The saved chunks whose records are there too."""
        if records := self._records:
            for number, entry in enumerate(entries):
                if entry.chunk != number or not records.take(
                    entry.records_bytes, entry.records_crc
                ):
                    has_ended = (self._folder / RESULTS_FILE).exists() and not damaged
                    if has_ended and records.path.exists():
                        raise records.foreign()
                    return entries[:number]
        return entries

    def _go_on_from(self, header: Header, entries: list[Entry]) -> None:
        self.saved = [ChunkResult(one.chunk, one.tally, one.record.encode()) for one in entries]
        if self._records:
            self._records.check_rest(self._following_records(len(entries)))
        if len(entries) < self._job.plan.chunks or not (self._folder / RESULTS_FILE).exists():
            # Written anew, so that no later line is joined to a torn one.
            write_atomically(self._path, _line(header) + b"".join(map(_line, entries)))
            if self._records:
                self._records.cut()

    def _following_records(self, chunk: int) -> Iterator[bytes]:
        return (self._job.play(number).records for number in range(chunk, self._job.plan.chunks))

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


class _GameProgressFile(ProgressFile):
    """For chunks of one game. records.jsonl has those up to the first that is not finished."""

    _IN_USE = "holds the saved games of an earlier run: add --resume to go on from them"

    def __init__(
        self, folder: Path, job: Job, command: str | None, resume: bool, gzip: bool
    ) -> None:
        self._written = 0
        self._waiting: dict[int, bytes] = {}
        super().__init__(folder, job, command, resume, gzip)

    def add(self, played: ChunkResult) -> None:
        entry = Entry(played.chunk, played.tally, 0, 0, played.records.decode())
        with all_or_nothing(self._path):
            append(self._path, _line(entry))
        self.has_saved, self._waiting[played.chunk] = True, played.records
        self._write_records()

    def _with_records(self, entries: list[Entry], damaged: int) -> list[Entry]:
        self._waiting = {entry.chunk: entry.record.encode() for entry in entries}
        records = self._records
        while records and self._written in self._waiting:
            data = records.stored(self._waiting[self._written])
            if not records.take(len(data), zlib.crc32(data)):
                break
            del self._waiting[self._written]
            self._written += 1
        return entries

    def _following_records(self, chunk: int) -> Iterator[bytes]:
        return map(self._waiting.__getitem__, takewhile(self._waiting.get, count(self._written)))

    def _go_on_from(self, header: Header, entries: list[Entry]) -> None:
        super()._go_on_from(header, entries)
        if self._records and self._waiting:
            self._records.cut()
        self._write_records()

    def _write_records(self) -> None:
        while self._written in self._waiting:
            record = self._waiting.pop(self._written)
            if self._records:
                append(self._records.path, self._records.stored(record))
            self._written += 1


@contextmanager
def open_progress(
    folder: Path, job: Job, command: str | None, resume: bool, gzip: bool = False
) -> Iterator[ProgressFile]:
    """The folder's progress, which no other tournament can use until the block ends."""
    with locked(folder, "a training run or another tournament"):
        kind = _GameProgressFile if job.plan.by_game else ProgressFile
        progress = kind(folder, job, command, resume, gzip)
        try:
            yield progress
        except (KeyboardInterrupt, Exception) as error:
            if progress.has_saved and not isinstance(error, NameTakenError):
                error.add_note(
                    f"the finished games are saved in {folder}; "
                    "the same command with --resume goes on from there"
                )
            elif job.plan.by_game and not progress.has_saved:
                error.add_note("no game was finished; the same command with --resume starts again")
            raise


def saved_agents(folder: Path) -> list[str]:
    """The labels of the agents whose games are saved in a folder, if any are."""
    path = folder / PROGRESS_FILE
    has_games = path.exists() and len(list(islice(_lines(path), 2))) == 2
    return _header(path).settings.get(AGENTS, []) if has_games else []


def _header(path: Path) -> Header:
    first = next(_lines(path), "")
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        found = None
        found = json.loads(first)["format"]
        if found in (FIRST_FORMAT, FORMAT):
            return msgspec.convert(_checked(first), Header)
    if found not in (None, FIRST_FORMAT, FORMAT):
        raise JungleError(f"{path}: has format {found!r}; this version reads up to {FORMAT}")
    raise JungleError(
        f"{path}: its first line is damaged or is not that of a tournament's progress, "
        "so it cannot be resumed"
    )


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
