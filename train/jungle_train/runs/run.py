"""Running a training loop with a progress bar, evaluations, logs and checkpoints.

The checkpoint is the run's only state. The agent, the log and the curve are written from it.
"""

import csv
import io
import math
import shlex
import time
from collections.abc import Callable, Sequence
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from tensorboard.compat.proto.summary_pb2 import Summary
from torch.utils.tensorboard import SummaryWriter

from jungle_agents import Agent
from jungle_agents.agent import JudgingAgent
from jungle_agents.loading.specs import AGENT_FILE
from jungle_agents.networks.weights_file import Layers, ModuleTensors, save_weights
from jungle_env import Game, JungleError
from jungle_env.files.disk import write_atomically
from jungle_env.internal import layouts_of
from jungle_train.runs import checkpoints
from jungle_train.runs.file_names import (
    CHECKPOINT_FILE,
    CURVE_FILE,
    LOG_FILE,
    SCORE_COLUMNS,
    SCORES_FILE,
    SNAPSHOTS_FOLDER,
)
from jungle_train.runs.final_scores import show_final_scores
from jungle_train.runs.folder import find_run, fixed_settings, hyperparameters, open_folder
from jungle_train.runs.judging import named_files, run_judges
from jungle_train.runs.learning_curve import draw_learning_curve
from jungle_train.runs.scoring import costs, evaluation_plan, score
from jungle_train.runs.seeding import kept_generators, seed_for
from jungle_train.runs.settings import RunSettings, flag
from jungle_train.runs.start import Start, load_start

_CHECKPOINT_SECONDS = 60
_DRAWING_SECONDS = 30
_SCORING_TIME = "evaluation_seconds"

Callback = Callable[[dict[str, Any]], object]
# A learner calls this after each update, with its steps or games so far and its metrics.
Report = Callable[[int, dict[str, float]], object]


class _Stopped(BaseException):
    """Leaves the training loop when the callback returns False."""


class Learner(Protocol):
    """A training algorithm with its network and optimiser."""

    kind: str

    def learn(self, done: int, report: Report) -> None: ...

    def layers(self) -> Layers: ...

    def module_tensors(self) -> ModuleTensors: ...

    def agent(self, game: Game) -> Agent: ...

    def tensors(self) -> checkpoints.Tensors: ...

    def restore(self, tensors: checkpoints.Tensors) -> None: ...

    def start_from(self, start: Start) -> None: ...


def linear_decay(rate: float, decay: float, remaining: float) -> float:
    """Return the learning rate when this fraction of the run remains."""
    return rate * (min(1.0, max(0.0, remaining) / decay) if decay else 1.0)


def run_learner(
    settings: RunSettings,
    games: list[Game],
    learner: Learner,
    callback: Callback | None,
    opponents: Sequence[str] = (),
) -> Path:
    """Train in a new or resumed run folder, print the final scores, and return the folder."""
    layout = layouts_of(games[0])
    judges, fixed = run_judges(settings, games)
    fixed |= fixed_settings(settings) | {"the layout": layout.fingerprint}
    for name in opponents:
        fixed |= named_files(name, "agent", games)
    for setting in ("network", "teacher"):
        if named := getattr(settings, setting, None):
            fixed |= named_files(named, flag(setting), games)
    source = None
    has_checkpoint = settings.resume and (find_run(settings) / CHECKPOINT_FILE).exists()
    if not has_checkpoint and (start := load_start(settings.init, settings.METHOD, games[0])):
        learner.start_from(start)
        source = start.source
    with open_folder(settings, layout, source) as (folder, document):
        origin = checkpoints.Origin(document.get("run"), fixed)
        run = Run(settings, games, learner, judges, callback, folder, origin, document.get("init"))
        try:
            if not run.is_finished:
                with chdir("."):  # An opponent may change the working folder.
                    run.train()
            if run.is_finished:  # The callback may have stopped it.
                show_final_scores(settings, games, folder, opponents, run.taught_by)
        except (KeyboardInterrupt, Exception) as stop:
            stop.add_note(_resume_hint(folder))
            raise
    return folder


class Run:
    """Evaluates, logs and saves a learner while it trains. A new one loads any checkpoint."""

    def __init__(
        self,
        settings: RunSettings,
        games: list[Game],
        learner: Learner,
        judges: dict[Game, JudgingAgent],
        callback: Callback | None,
        folder: Path,
        origin: checkpoints.Origin,
        source: dict[str, Any] | None,
    ) -> None:
        self.settings, self.games, self._origin = settings, games, origin
        self.folder, self._resume_hint = folder.absolute(), _resume_hint(folder)
        self._learner, self._total = learner, getattr(settings, settings.UNIT)
        self._source, self._callback, self._judges = source, callback, judges
        self._progress, saved, tensors = checkpoints.load(folder)
        if tensors:
            checkpoints.check_origin(folder, saved, origin)
            learner.restore(tensors)
            self._rewrite_outputs()
        elif (folder / AGENT_FILE).exists():
            raise JungleError(
                f"{folder}: holds {AGENT_FILE} but no {CHECKPOINT_FILE}, and starting again would "
                "replace it; put the checkpoint back, or train in another folder"
            )
        elif source or judges:  # The run can then resume without its source, and knows its judges.
            self._save()

    @property
    def done(self) -> int:
        return self._progress.done

    @property
    def is_finished(self) -> bool:
        return self.done >= self._total

    @property
    def taught_by(self) -> str | None:
        """The run's teacher, or else that of the agent which it fine-tunes."""
        return getattr(self.settings, "teacher", None) or (self._source or {}).get("taught_by")

    def train(self) -> None:
        """Run the learner until it has finished or the callback stops it."""
        columns = *Progress.get_default_columns(), TimeElapsedColumn()
        self._bar = Progress(*columns, console=Console(stderr=True), refresh_per_second=2)
        self._task = self._bar.add_task("training", total=self._total, completed=self.done)
        # `purge_step` hides what an interrupted run logged after its last checkpoint.
        self._board: Any = SummaryWriter(
            self.folder / "tensorboard", purge_step=self.done + 1, flush_secs=1
        )
        self._reported = self._saved = time.monotonic()
        self._drawn = -math.inf
        try:
            with self._bar, self._board:
                self._learner.learn(self.done, self.report)
        except _Stopped:
            self._draw_curve()
            hint = self._resume_hint
            self._bar.console.print(f"stopped; {hint}", markup=False, soft_wrap=True)

    def report(self, done: int, metrics: dict[str, float]) -> None:
        """Log an update, and evaluate and save the learner if that is due."""
        progress, points = self._progress, self.settings.evaluations
        evaluates = (
            min(done, self._total) * points // self._total > self.done * points // self._total
        )
        progress.done = done
        progress.seconds += time.monotonic() - self._reported
        row = {self.settings.UNIT: done, "seconds": round(progress.seconds, 2), **metrics}
        if evaluates:
            with kept_generators():  # Making a user's network draws from them.
                row |= self._evaluate()
        progress.rows.append(row)
        # One event for the whole row, because an `add_scalar` for each value is much slower.
        values = [Summary.Value(tag=name, simple_value=value) for name, value in row.items()]
        self._board.file_writer.add_summary(Summary(value=values), done)
        if evaluates or time.monotonic() - self._saved > _CHECKPOINT_SECONDS:
            self._save()
            if self.is_finished or time.monotonic() - self._drawn > _DRAWING_SECONDS:
                self._draw_curve()
            self._write_log()
            self._saved = time.monotonic()
        self._bar.update(self._task, completed=done)
        if evaluates and self._callback_stops(row) and not self.is_finished:
            raise _Stopped
        self._reported = time.monotonic()

    def _callback_stops(self, row: dict[str, Any]) -> bool:
        """Call the callback. Only False stops the run, because a logger returns None."""
        if self._callback is None:
            return False
        with kept_generators():  # A seed gives the same run with any callback.
            answer = self._callback(dict(row))
        return isinstance(answer, bool | np.bool_) and not answer

    def _evaluate(self) -> dict[str, float]:
        """Score the learner against greedy, on dice that training never uses."""
        settings, began = self.settings, time.monotonic()
        metrics, summary, seed = {}, [], seed_for(settings, "learning curve")
        for game in self.games:
            match = self._learner.agent(game), "greedy", game, settings.evaluation_games
            plan = evaluation_plan(*match, seed, settings.protocol)
            result = score(plan, settings.threads)
            for name in SCORE_COLUMNS:
                metrics[f"greedy/{game.players}p/{name}"] = round(getattr(result, name), 5)
            summary.append(f"{result.score:.1%}")
            if judge := self._judges.get(game):
                lost = costs(replace(plan, games=settings.judged_games), judge)
                for name, value in lost.items():
                    metrics[f"greedy/{game.players}p/{name}"] = round(value, 5)
                summary.append(f"(cost {100 * lost['cost']:.1f})")
        description = f"{self.done:,} {settings.UNIT}, {' '.join(summary)} against greedy"
        self._bar.update(self._task, description=description)
        if not self._bar.console.is_terminal:
            self._bar.console.print(description)
        earlier = max((row.get(_SCORING_TIME, 0) for row in self._progress.rows), default=0)
        return metrics | {_SCORING_TIME: round(earlier + time.monotonic() - began, 2)}

    def _save(self) -> None:
        checkpoints.save(self.folder, self._progress, self._origin, self._learner.tensors())
        self._write_agent()

    def _rewrite_outputs(self) -> None:
        """Bring the outputs up to the checkpoint. A completed run gets only the missing ones."""
        is_complete = self.is_finished and (self.folder / SCORES_FILE).exists()
        for name, write in (
            (AGENT_FILE, self._write_agent),
            (CURVE_FILE, self._draw_curve),
            (LOG_FILE, self._write_log),
        ):
            if not (is_complete and (self.folder / name).exists()):
                write()

    def _write_agent(self) -> None:
        settings, learner = self.settings, self._learner
        training: dict[str, Any] = {
            "method": settings.METHOD,
            "settings": hyperparameters(settings),
        }
        training |= {"init": self._source} if self._source else {}
        training |= {"taught_by": self.taught_by} if self.taught_by else {}
        training |= {settings.UNIT: self.done, "seconds": round(self._progress.seconds)}
        path, module = self.folder / AGENT_FILE, learner.module_tensors()
        save_weights(path, learner.kind, learner.layers(), self.games, training, module=module)
        rows = self._progress.rows
        if settings.keep_snapshots and rows and _SCORING_TIME in rows[-1]:
            (folder := self.folder / SNAPSHOTS_FOLDER).mkdir(exist_ok=True)
            # The zeros make a shell list them in the order of training.
            write_atomically(folder / f"{self.done:09}.safetensors", path.read_bytes())

    def _draw_curve(self) -> None:
        if points := [row for row in self._progress.rows if any("/score" in name for name in row)]:
            draw_learning_curve(self.folder / CURVE_FILE, points, self.settings)
            self._drawn = time.monotonic()

    def _write_log(self) -> None:
        if rows := self._progress.rows:
            table = io.StringIO()
            names = list(dict.fromkeys(name for row in rows for name in row))
            writer = csv.DictWriter(table, names, lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
            write_atomically(self.folder / LOG_FILE, table.getvalue())


def _resume_hint(folder: Path) -> str:
    return f"go on from the last checkpoint with: --resume --out {shlex.quote(str(folder))}"
