"""Saving each chunk as it finishes, and resuming from the saved ones.

The folder `progress` holds settings.json and a file for each chunk. That file's first line is the
chunk's tally, and the rest is its part of the records file. The records file is joined from these
parts at the end or at a stop, and is removed when a further chunk makes it incomplete.
"""

import gzip
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from jungle_env import JungleError
from jungle_env.files.disk import expecting, read_bytes, replacing, write_atomically
from jungle_env.files.folder_lock import locked
from jungle_env.files.json_text import check_format, convert, parse_object
from jungle_eval.results import MAX_FILE_BYTES, RESULTS_FILE
from jungle_eval.runner.jobs import ChunkResult, Job
from jungle_eval.runner.storage import progress_jsonl
from jungle_eval.runner.storage.identity import (
    AGENTS,
    ON_ILLEGAL,
    RELEASE,
    check_unchanged,
    identity,
    take_saved_names,
)
from jungle_eval.runner.tally import Tally

FORMAT = 3
PROGRESS_FOLDER = "progress"
_SETTINGS_FILE = f"{PROGRESS_FOLDER}/settings.json"
_CHUNK_FILES = f"{PROGRESS_FOLDER}/*.chunk"
_REPORTS = ("results.html", "results.md", "results.tex", "results-agents.csv", "results-pairs.csv")


@dataclass(frozen=True)
class Header:
    """The content of settings.json."""

    format: int
    command: str | None
    settings: dict[str, Any]


class SavedProgress:
    """A tournament's saved chunks. `earlier` lists those that it is resumed from."""

    def __init__(
        self, folder: Path, job: Job, command: str | None, resume: bool, gzip: bool
    ) -> None:
        self._folder, self._job, self._gzip = folder, job, bool(gzip)
        self._records = folder / ("records.jsonl.gz" if gzip else "records.jsonl")
        self.command = command
        self.earlier: list[ChunkResult] = []
        if (header := _saved_header(folder)) and resume:
            settings = self._resume(header)
        else:
            self._check_unused(has_games=header is not None)
            settings = identity(job, self._gzip)
        self.chunks = {one.chunk for one in self.earlier}
        (folder / PROGRESS_FOLDER).mkdir(exist_ok=True)
        text = json.dumps(asdict(Header(FORMAT, self.command, settings)), indent=2) + "\n"
        write_atomically(folder / _SETTINGS_FILE, text)

    def add(self, played: ChunkResult) -> None:
        if self._job.keeps_records:
            self._records.unlink(missing_ok=True)
        self.chunks.add(played.chunk)  # First, so that Ctrl-C leaves no saved chunk unjoined.
        self._write(self._compressed(played))

    def join_records(self) -> None:
        """Write the records of all saved chunks to one file, unless that is up to date."""
        self.chunks = {chunk for chunk in self.chunks if self._path(chunk).exists()}
        if not (self._job.keeps_records and self.chunks):
            return
        if not self._records.exists():
            with replacing(self._records) as scratch, scratch.open("wb") as records:
                for chunk in sorted(self.chunks):
                    records.write(self._path(chunk).read_bytes().partition(b"\n")[2])
        # The parts would double the disk space. Only a language model's are worth keeping.
        if len(self.chunks) == self._job.plan.chunks and not self._job.is_costly:
            for chunk in self.chunks:
                with self._path(chunk).open("rb+") as file:
                    file.truncate(len(file.readline()))

    def _check_unused(self, has_games: bool) -> None:
        taken = [name for name in (RESULTS_FILE, *_REPORTS) if (self._folder / name).exists()]
        if has_games and not taken:
            raise JungleError(
                f"{self._folder} holds the saved games of an earlier run: add --resume to go on "
                "from them, or choose another folder"
            )
        if self._job.keeps_records and self._records.exists() and self._records.stat().st_size:
            taken.append(self._records.name)
        if taken:
            raise JungleError(
                f"{self._folder} already holds a {taken[0]}; move it away, or choose another folder"
            )

    def _resume(self, header: Header) -> dict[str, Any]:
        """Check that the saved games are this job's, load them, and return their settings."""
        job, saved = self._job, header.settings
        take_saved_names(job, saved)
        now, has_ended = identity(job, self._gzip), (self._folder / RESULTS_FILE).exists()
        if job.plan.forfeits and saved.get(ON_ILLEGAL) == "raise" and not has_ended:
            saved[ON_ILLEGAL] = "forfeit"  # No saved game has an illegal move, so none changes.
        else:
            self.command = header.command
        check_unchanged(f"the tournament in {self._folder}", saved, now)
        is_old, old = header.format < FORMAT, (self._folder, self._records, job.plan.game.players)
        stored = progress_jsonl.chunks(*old) if is_old else self._read()
        self._check_play(stored, saved.get(RELEASE), now[RELEASE])
        if is_old:
            (self._folder / PROGRESS_FOLDER).mkdir(exist_ok=True)
            for one in progress_jsonl.chunks(*old):
                self._write(self._compressed(one) if one.tally.single_games else one)
            if job.keeps_records and not has_ended:
                self._records.unlink(missing_ok=True)

        without_records = set()
        for one in self._read():
            if job.keeps_records and not one.records:
                without_records.add(one.chunk)
            self.earlier.append(one if job.is_costly else replace(one, records=b""))
        if len(self.earlier) < job.plan.chunks or not self._records.exists():
            self.earlier = [one for one in self.earlier if one.chunk not in without_records]
        return saved

    def _check_play(self, saved: Iterable[ChunkResult], then: object, now: str) -> None:
        """Replay one chunk if the release has changed, or if an agent has no file to hash."""
        plan = self._job.plan
        suspects = [f"agent {one.label!r}" for one in plan.entrants if one.spec is None]
        if then != now:
            suspects.append(f"junglefeest (then {then}, now {now})")
        for one in saved if suspects else ():
            seated = set(plan.seatings_of(plan.games_of(one.chunk)).flat)
            if all(plan.entrants[entrant].prompt_version is None for entrant in seated):
                if _play_of(self._job.play(one.chunk).tally) == _play_of(one.tally):
                    return
                raise JungleError(
                    f"the tournament in {self._folder} cannot be resumed: "
                    f"{' or '.join(suspects)} no longer plays as it did"
                )

    def _path(self, chunk: int) -> Path:
        return self._folder / PROGRESS_FOLDER / f"{chunk}.chunk"

    def _compressed(self, played: ChunkResult) -> ChunkResult:
        """Make a gzip member of the records if need be. Members in a row are a valid gzip file."""
        if not self._gzip:
            return played
        return replace(played, records=gzip.compress(played.records, 6, mtime=0))

    def _write(self, played: ChunkResult) -> None:
        # The folder is locked, so the slower `write_atomically` is not needed.
        path = self._path(played.chunk)
        scratch = path.with_name("partial")
        try:
            with scratch.open("wb") as file:
                file.write(msgspec.json.encode(played.tally) + b"\n" + played.records)
                if played.records:  # Unlike a tally, records that a power cut shortens still parse.
                    file.flush()
                    os.fsync(file.fileno())
            scratch.replace(path)
        except OSError as error:  # Python names no file if the disk is full.
            raise OSError(error.errno, error.strerror, str(path)) from error

    def _read(self) -> Iterator[ChunkResult]:
        """Yield the saved chunks in order. A damaged one is skipped, and so is played again."""
        names = [path.stem for path in self._folder.glob(_CHUNK_FILES)]
        for chunk in sorted(map(int, filter(str.isdecimal, names))):
            line, _, records = self._path(chunk).read_bytes().partition(b"\n")
            with suppress(msgspec.DecodeError):
                yield ChunkResult(chunk, msgspec.json.decode(line, type=Tally), records)


@contextmanager
def open_progress(
    folder: Path, job: Job, command: str | None, resume: bool, gzip: bool = False
) -> Iterator[SavedProgress]:
    """Lock the folder and open its progress. An error in the block says how to resume."""
    with locked(folder, "a training run or another tournament"):
        progress = SavedProgress(folder, job, command, resume, gzip)
        try:
            yield progress
        except (KeyboardInterrupt, Exception) as error:
            if progress.chunks:
                error.add_note(
                    f"the finished games are saved in {folder}; "
                    "the same command with --resume goes on from there"
                )
            with suppress(OSError):  # A full disk must not hide the first error.
                progress.join_records()
            raise


def saved_agents(folder: Path) -> list[str]:
    """List the labels of the agents whose games are saved in a folder, if any are."""
    header = _saved_header(folder)
    return header.settings.get(AGENTS, []) if header else []


def _saved_header(folder: Path) -> Header | None:
    """Read the settings of a folder's saved games. Return None if no game is saved."""
    path, has_chunks = folder / _SETTINGS_FILE, any(folder.glob(_CHUNK_FILES))
    if not path.exists() and (old := progress_jsonl.header(folder)):
        return Header(*old)
    if not (has_chunks or path.exists()):
        return None
    with expecting("the settings of a tournament", path):
        document = parse_object(read_bytes(path, MAX_FILE_BYTES), str(path), MAX_FILE_BYTES)
        check_format(document, str(path), FORMAT)
        header = convert(document, Header, str(path))
    return header if has_chunks else None


def _play_of(tally: Tally) -> object:
    """Pick the statistics to compare a replay by, which every release has saved."""
    return tally.scores, tally.lengths, tally.habits, tally.single_games
