"""What surrounds any training loop: the progress bar, evaluation, logs and checkpoints."""

import math
import shlex
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

from jungle_agents import Agent
from jungle_agents.agent import JudgingAgent
from jungle_agents.loading.specs import AGENT_FILE
from jungle_agents.networks.weights_file import Layers, ModuleTensors, save_weights
from jungle_env import Game
from jungle_env.files.disk import write_atomically
from jungle_env.internal import layouts_of
from jungle_env.kernels.dice import stream_key
from jungle_train.runs import checkpoints, outputs
from jungle_train.runs.board import Board
from jungle_train.runs.file_names import LOG_FILE
from jungle_train.runs.folder import find_run, fixed_settings, open_folder, recipe
from jungle_train.runs.generators import kept_generators
from jungle_train.runs.judging import named_files, run_judges
from jungle_train.runs.learning_curve import draw_learning_curve
from jungle_train.runs.measures import COST_COLUMNS, SCORE_COLUMNS
from jungle_train.runs.scoring import cost, evaluation_plan, score
from jungle_train.runs.settings import RunSettings
from jungle_train.runs.start import Start, load_start

_CHECKPOINT_SECONDS = 60
_DRAWING_SECONDS = 30
_SCORING_TIME = "evaluation_seconds"

Callback = Callable[[dict[str, Any]], object]


class _Stopped(BaseException):
    """Leaves the training loop when the callback asks for that."""


class Learner(Protocol):
    kind: str

    def layers(self) -> Layers: ...

    def module_tensors(self) -> ModuleTensors: ...

    def agent(self, game: Game) -> Agent: ...

    def tensors(self) -> checkpoints.Tensors: ...

    def restore(self, tensors: checkpoints.Tensors) -> None: ...

    def start_from(self, start: Start) -> None: ...


def seed_for(settings: RunSettings, purpose: str) -> int:
    return stream_key(settings.seed, purpose) % 2**32


def decayed(rate: float, decay: float, remaining: float) -> float:
    """The learning rate when this fraction of the run remains."""
    return rate * (min(1.0, max(0.0, remaining) / decay) if decay else 1.0)


class Run:
    """A training loop calls `report` after each update, inside `with run.watching():`."""

    def __init__(
        self,
        settings: RunSettings,
        method: str,
        games: list[Game],
        learner: Learner,
        total: int,
        unit: str,
        folder: Path,
        origin: checkpoints.Origin,
        source: dict[str, Any] | None,
        callback: Callback | None,
        judges: dict[Game, JudgingAgent],
    ) -> None:
        self.settings, self.games, self.folder, self._origin = settings, games, folder, origin
        self._method, self._learner, self._total, self._unit = method, learner, total, unit
        self._source, self._callback, self._judges = source, callback, judges
        self._progress, saved, tensors = checkpoints.load(folder)
        if not tensors:
            outputs.check_no_outputs(folder)
            # From now on the run can resume without its source, and knows its judges.
            if source or judges:
                self._save()
            return
        checkpoints.check_origin(folder, saved, origin)
        learner.restore(tensors)
        has_agent = outputs.agent_is_current(
            folder, games[0], learner.layers(), self._training(), unit, saved
        )
        if not self.is_finished:
            outputs.check_unfinished(folder, self._progress.rows)
        if not has_agent:
            self._write_agent()
        self._catch_up_logs()

    @property
    def done(self) -> int:
        return self._progress.done

    @property
    def is_finished(self) -> bool:
        return self.done >= self._total

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Show the progress. The block ends early, without an error, if the callback stops it."""
        columns = *Progress.get_default_columns(), TimeElapsedColumn()
        self._bar = Progress(*columns, console=Console(stderr=True), refresh_per_second=2)
        self._task = self._bar.add_task("training", total=self._total, completed=self.done)
        if not self.is_finished:
            self._board = Board(self.folder / "tensorboard", self.done + 1)
        self._reported = self._saved = time.monotonic()
        self._drawn = -math.inf
        try:
            with self._bar:
                yield
        except _Stopped:
            self._draw_curve()
            self._bar.console.print(
                f"stopped; {_way_on(self.folder)}", markup=False, soft_wrap=True
            )

    def report(self, done: int, measures: dict[str, float]) -> None:
        progress, points = self._progress, self.settings.evaluations
        is_point = (
            min(done, self._total) * points // self._total > self.done * points // self._total
        )
        progress.done = done
        progress.seconds += time.monotonic() - self._reported
        row = {self._unit: done, "seconds": round(progress.seconds, 2), **measures}
        if is_point:
            with kept_generators():  # Making a user's network draws from them.
                row |= self._evaluate()
        progress.rows.append(row)
        self._board.add(done, row)
        if is_point or time.monotonic() - self._saved > _CHECKPOINT_SECONDS:
            self._save()
            if self.is_finished or time.monotonic() - self._drawn > _DRAWING_SECONDS:
                self._draw_curve()
            self._write_log()
            self._saved = time.monotonic()
        self._bar.update(self._task, completed=done)
        if is_point and self._callback_stops(row) and not self.is_finished:
            raise _Stopped
        self._reported = time.monotonic()

    def _callback_stops(self, row: dict[str, Any]) -> bool:
        """Only False stops a run, so that `print` or a logger cannot do so by returning None."""
        if self._callback is None:
            return False
        with kept_generators():  # A seed gives the same run with any callback.
            answer = self._callback(dict(row))
        return isinstance(answer, bool | np.bool_) and not answer

    def _evaluate(self) -> dict[str, float]:
        """Tournament dice are keyed apart from training's, so these games are unseen."""
        settings, began = self.settings, time.monotonic()
        measures, summary, seed = {}, [], seed_for(settings, "learning curve")
        for game in self.games:
            match = self._learner.agent(game), "greedy", game, settings.evaluation_games
            plan = evaluation_plan(*match, seed, settings.protocol)
            result = score(plan, settings.threads)
            for name in SCORE_COLUMNS:
                measures[f"greedy/{game.players}p/{name}"] = round(getattr(result, name), 5)
            summary.append(f"{result.score:.1%}")
            if judge := self._judges.get(game):
                costs = cost(replace(plan, games=settings.judged_games), judge)
                for name, value in zip(COST_COLUMNS, costs, strict=True):
                    measures[f"greedy/{game.players}p/{name}"] = round(value or 0, 5)
                summary.append(f"(cost {100 * costs[0]:.1f})")
        description = f"{self.done:,} {self._unit}, {' '.join(summary)} against greedy"
        self._bar.update(self._task, description=description)
        if not self._bar.console.is_terminal:
            self._bar.console.print(description)
        earlier = max((row.get(_SCORING_TIME, 0) for row in self._progress.rows), default=0)
        return measures | {_SCORING_TIME: round(earlier + time.monotonic() - began, 2)}

    def _training(self) -> dict[str, Any]:
        training: dict[str, Any] = {"method": self._method, "settings": recipe(self.settings)}
        training |= {"init": self._source} if self._source else {}
        return training | {self._unit: self.done, "seconds": round(self._progress.seconds)}

    def _save(self) -> None:
        origin = replace(self._origin, previous_agent=outputs.agent_hash(self.folder))
        checkpoints.save(self.folder, self._progress, origin, self._learner.tensors())
        self._write_agent()

    def _write_agent(self) -> None:
        kind, layers = self._learner.kind, self._learner.layers()
        path, module = self.folder / AGENT_FILE, self._learner.module_tensors()
        save_weights(path, kind, layers, self.games, self._training(), module=module)

    def _draw_curve(self) -> None:
        rows, picture = self._progress.rows, self.folder / outputs.CURVE_FILE
        if points := [row for row in rows if any("/score" in name for name in row)]:
            draw_learning_curve(picture, points, self._unit, self.settings)
            self._drawn = time.monotonic()

    def _write_log(self) -> None:
        if self._progress.rows:
            write_atomically(self.folder / LOG_FILE, outputs.log_text(self._progress.rows))

    def _catch_up_logs(self) -> None:
        """Write what is missing or what a crash left behind the checkpoint, and keep the rest."""
        logged = outputs.logged_rows(self.folder, self._progress.rows)
        has_ended = (self.folder / outputs.SCORES_FILE).exists()
        is_behind = bool(logged) and logged != len(self._progress.rows) and not has_ended
        # The log is written last, so the curve is behind only if the log is.
        if is_behind or not (self.folder / outputs.CURVE_FILE).exists():
            self._draw_curve()
        if is_behind or logged == 0:
            self._write_log()


@contextmanager
def open_run(
    settings: RunSettings,
    method: str,
    games: list[Game],
    learner: Learner,
    total: int,
    unit: str,
    opponents: Iterable[str] = (),
    callback: Callback | None = None,
) -> Iterator[Run]:
    """A new or resumed run, whose folder nothing else can use until the block ends."""
    layout = layouts_of(games[0])
    fixed = fixed_settings(recipe(settings)) | {"the layout": layout.fingerprint}
    for name in opponents:
        fixed |= named_files(name, "agent", games)
    if network := getattr(settings, "network", None):
        fixed |= named_files(network, "--network", games)
    judges, files_of_judges = run_judges(settings, method, games)
    fixed |= files_of_judges
    source = _start_learner(settings, method, games, learner)
    with open_folder(settings, method, layout, source) as (folder, document):
        origin, source = checkpoints.Origin(document.get("run"), fixed), document.get("init")
        run = Run(
            settings, method, games, learner, total, unit, folder, origin, source, callback, judges
        )
        try:
            yield run
        except (KeyboardInterrupt, Exception) as stop:
            stop.add_note(_way_on(folder))
            raise


def _start_learner(
    settings: RunSettings, method: str, games: list[Game], learner: Learner
) -> dict[str, Any] | None:
    """Apply --init, unless there is a checkpoint to resume. Returns what describes its agent."""
    if settings.resume and (find_run(settings.out, method) / checkpoints.FILE).exists():
        return None
    if (start := load_start(settings.init, games)) is None:
        return None
    learner.start_from(start)
    return start.source


def _way_on(folder: Path) -> str:
    return f"go on from the last checkpoint with: --resume --out {shlex.quote(str(folder))}"
