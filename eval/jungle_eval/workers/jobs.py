"""What a worker is given, and what it hands back for a chunk."""

import pickle
import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import cloudpickle

from jungle_env import JungleError
from jungle_env.records.record import record_from_decisions
from jungle_eval.games.chunks import Outcomes, play_chunk
from jungle_eval.schedule.plan import Plan
from jungle_eval.stats.tally import Tally, count
from jungle_eval.workers.bundles import Bundle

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
    """`submit` begins a chunk. `capacity` says how many may be under way at once."""

    submit: Callable[[int], Future[ChunkResult | Exception]]
    capacity: Callable[[], int]


class Job:
    """A plan with its agents' files, which is all that playing a chunk takes."""

    def __init__(self, plan: Plan, keeps_records: bool = False) -> None:
        self.plan, self.keeps_records = plan, bool(keeps_records)
        self._bundles = [Bundle.of(entrant) for entrant in plan.entrants]

    def play(self, chunk: int) -> ChunkResult:
        with ExitStack() as bundles:
            entrants = tuple(
                bundles.enter_context(bundle.opened(entrant)) if bundle else entrant
                for bundle, entrant in zip(self._bundles, self.plan.entrants, strict=True)
            )
            plan = replace(self.plan, entrants=entrants)
            outcomes = play_chunk(plan, chunk, keep_actions=self.keeps_records)
        return ChunkResult(chunk, count(self.plan, outcomes), self._records(outcomes))

    def _records(self, outcomes: Outcomes) -> bytes:
        if outcomes.actions is None or outcomes.dice_keys is None:
            return b""
        plan, lines = self.plan, bytearray()
        labels = [[plan.entrants[entrant].label for entrant in row] for row in plan.seatings]
        for number, dice_key in enumerate(outcomes.dice_keys.tolist()):
            actions, agents = outcomes.actions[number].tolist(), labels[number % len(labels)]
            record = record_from_decisions(
                plan.game, dice_key, actions, agents=agents, max_rounds=plan.max_rounds
            )
            lines += record.to_json().rstrip("\n").encode() + b"\n"
        return bytes(lines)

    def packed(self) -> "PackedJob":
        try:
            return PackedJob(version("junglefeest"), list(sys.path), cloudpickle.dumps(self))
        except Exception as error:
            raise _unsendable_error(error) from error


@dataclass(frozen=True)
class PackedJob:
    """A job on its way to another process. It is never stored."""

    version: str
    import_path: list[str]
    job: bytes

    def play(self, chunk: int) -> ChunkResult | Exception:
        """An error is returned, so that it arrives as itself and is not taken for a crash."""
        if (here := version("junglefeest")) != self.version:
            return JungleError(f"a worker has junglefeest {here}, and needs {self.version}")
        sys.path += [
            entry for entry in self.import_path if entry not in sys.path and Path(entry).exists()
        ]
        try:
            # Unpacked for each chunk, so that no agent object remembers the worker's earlier ones.
            job = pickle.loads(self.job)
        except Exception as error:
            return _unsendable_error(error)
        try:
            return job.play(chunk)
        except (JungleError, OSError) as error:
            return error


def crash_error(chunk: int) -> JungleError:
    return JungleError(
        f"{ATTEMPTS} workers in a row died while playing chunk {chunk}: "
        "an agent may be crashing, exiting or running out of memory"
    )


def _unsendable_error(error: Exception) -> JungleError:
    return JungleError(
        f"an agent cannot be sent to a worker ({type(error).__name__}: {error}); "
        "name it as a weights file, module:factory or path/bot.py:factory"
    )
