"""Jobs: the work that is split into chunks, and the result that a worker returns for each."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from jungle_env import JungleError
from jungle_env.internal import shuffled_game
from jungle_env.kernels.schema import NONE
from jungle_env.records.record import record_from_decisions
from jungle_eval.runner.bundles import Bundle
from jungle_eval.runner.chunks import Outcomes, Watcher, play_chunk, seat_agents
from jungle_eval.runner.entrants import Entrant
from jungle_eval.runner.plan import Plan
from jungle_eval.runner.reserved_names import check_not_written, is_run_file
from jungle_eval.runner.tally import Tally, count

# A chunk that is under way when this many workers die is taken to be what kills them.
ATTEMPTS = 4


@dataclass(frozen=True)
class ChunkResult:
    """A chunk's tally, and its lines of records.jsonl if those are kept."""

    chunk: int
    tally: Tally
    records: bytes


@dataclass(frozen=True)
class WorkerPool:
    """A pool of workers. `submit` starts a chunk, and `capacity` says how many may run at once."""

    submit: Callable[[Any], Future[Any]]
    capacity: Callable[[], int]


class Work(ABC):
    """Work that is split into chunks. A chunk is any value that can be hashed and pickled."""

    in_order = False
    # Whether a finished chunk is too costly to lose, so that none may wait to be saved.
    is_costly = False
    total_games: int

    @abstractmethod
    def chunks(self) -> Iterator[Any]: ...

    def games_in(self, played: Any) -> int:
        """Count the games that a chunk's result stands for."""
        return played.tally.games

    @abstractmethod
    def play(self, chunk: Any) -> Any:
        """Play a chunk and return its result, which depends on no other chunk."""

    def apart(self) -> "Work":
        """Copy the work for a chunk that is played while others are under way."""
        return self


class Job(Work):
    """A plan with its agents' files, which is all that playing a chunk takes."""

    # The subfolder of the runner's folder in which chunks are saved, or None to save none.
    saved_in: str | None = ""

    def __init__(self, plan: Plan, keeps_records: bool = False, out: Path | None = None) -> None:
        """Make each agent once, so that one that cannot be made is refused now.

        That also shows which are text agents, so from here on use the job's own `plan`.
        """
        self.plan, self.keeps_records = plan, bool(keeps_records)
        self.bundles = [
            None if entrant.spec is None else Bundle(entrant.spec, out and out.resolve())
            for entrant in plan.entrants
        ]
        writes = partial(self._writes, out) if out else lambda _: False
        for bundle in filter(None, self.bundles):
            check_not_written(bundle.spec.options, writes)
        made = seat_agents(self._opened(), 0, range(len(plan.entrants))).agents
        for seated in made:  # An agent that was given as an object has no options.
            transcripts = getattr(seated.agent, "_transcripts", None)
            check_not_written({"transcripts": transcripts}, writes)
        entrants = tuple(
            _described(entrant, seated.agent)
            for entrant, seated in zip(plan.entrants, made, strict=True)
        )
        self.plan = replace(plan, entrants=entrants)
        self.is_costly, self.total_games = self.plan.has_language_model, self.plan.total_games
        for bundle in filter(None, self.bundles):
            bundle.add_own_files()

    def _writes(self, out: Path, path: Path) -> bool:
        return is_run_file(path, out, self.keeps_records)

    def chunks(self) -> Iterator[int]:
        chunks = range(self.plan.chunks)
        return takewhile(lambda chunk: self.plan.first_game(chunk) < self.total_games, chunks)

    def apart(self) -> "Job":
        job = copy(self)
        entrants = tuple(map(_with_own_memory, self.plan.entrants))
        job.plan = replace(self.plan, entrants=entrants)
        return job

    def _opened(self) -> Plan:
        entrants = tuple(
            replace(entrant, source=bundle.opened()) if bundle else entrant
            for bundle, entrant in zip(self.bundles, self.plan.entrants, strict=True)
        )
        return replace(self.plan, entrants=entrants)

    def outcomes(self, chunk: int, watcher: Watcher | None = None) -> Outcomes:
        return play_chunk(self._opened(), chunk, self.keeps_records, watcher)

    def play(self, chunk: int) -> ChunkResult:
        outcomes = self.outcomes(chunk)
        tally = count(self.plan, outcomes, self.plan.first_game(chunk))
        return ChunkResult(chunk, tally, self._records(chunk, outcomes))

    def _records(self, chunk: int, outcomes: Outcomes) -> bytes:
        if outcomes.moves is None or outcomes.dice_keys is None:
            return b""
        plan, lines = self.plan, bytearray()
        for game, seating in enumerate(plan.seatings_of(plan.games_of(chunk)).tolist()):
            offender, seeds = int(outcomes.forfeited[game]), outcomes.layout_seeds
            actions, is_explored = outcomes.moves[game].T.tolist()
            record = record_from_decisions(
                shuffled_game(plan.game, seeds[game]) if plan.game.family else plan.game,
                int(outcomes.dice_keys[game]),
                actions,
                agents=[plan.entrants[entrant].label for entrant in seating],
                max_rounds=plan.max_rounds,
                forfeited=None if offender == NONE else offender,
                is_explored=is_explored,
            )
            lines += record.to_json().rstrip("\n").encode() + b"\n"
        return bytes(lines)


def _described(entrant: Entrant, agent: Any) -> Entrant:
    if (prompt_version := getattr(agent, "prompt_version", None)) is None:
        return entrant
    return replace(entrant, prompt_version=prompt_version, facts=dict(getattr(agent, "facts", {})))


def _with_own_memory(entrant: Entrant) -> Entrant:
    """Copy a stateful agent, which can follow only one game at a time."""
    if not hasattr(entrant.source, "reset"):
        return entrant
    try:
        return replace(entrant, source=deepcopy(entrant.source))
    except Exception as error:
        raise JungleError(
            f"agent {entrant.label!r} has a memory, and cannot be copied for each game "
            f"({type(error).__name__}: {error}); give its factory instead"
        ) from error


def crash_error(chunk: object) -> JungleError:
    return JungleError(
        f"{ATTEMPTS} workers in a row died while playing chunk {chunk}: "
        "an agent may be crashing, exiting or running out of memory"
    )
