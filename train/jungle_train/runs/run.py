"""What surrounds any training loop: the progress bar, evaluation, logs and checkpoints."""

import csv
import io
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from torch.utils.tensorboard import SummaryWriter

import jungle_eval
from jungle_agents import Agent
from jungle_agents.specs import AGENT_FILE
from jungle_agents.weights_file import Layers, save_weights
from jungle_env import Game
from jungle_env.kernels.dice import stream_key
from jungle_env.support.files import write_atomically
from jungle_eval.running import protocol_score
from jungle_train.runs import checkpoints
from jungle_train.runs.folder import open_folder, recipe
from jungle_train.runs.learning_curve import draw_learning_curve
from jungle_train.runs.settings import RunSettings

_CHECKPOINT_SECONDS = 60


class Learner(Protocol):
    kind: str

    def layers(self) -> Layers: ...

    def agent(self, game: Game) -> Agent: ...

    def tensors(self) -> checkpoints.Tensors: ...

    def restore(self, tensors: checkpoints.Tensors) -> None: ...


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
    ) -> None:
        self.settings, self.games = settings, games
        self._method, self._learner, self._total, self._unit = method, learner, total, unit
        self.folder = open_folder(settings, method, games[0].layout)
        self._progress, tensors = checkpoints.load(self.folder)
        if tensors:
            learner.restore(tensors)

    @property
    def done(self) -> int:
        return self._progress.done

    @contextmanager
    def watching(self) -> Iterator[None]:
        columns = *Progress.get_default_columns(), TimeElapsedColumn()
        self._bar = Progress(*columns, console=Console(stderr=True), refresh_per_second=2)
        self._task = self._bar.add_task("training", total=self._total, completed=self.done)
        self._board = SummaryWriter(self.folder / "tensorboard", purge_step=self.done + 1)
        self._reported = self._saved = time.monotonic()
        try:
            with self._bar, self._board:
                yield
                self._publish()
        except (KeyboardInterrupt, OSError) as stop:
            out = shlex.quote(str(self.folder))
            stop.add_note(f"go on from the last checkpoint with: --resume --out {out}")
            raise

    def report(self, done: int, measures: dict[str, float]) -> None:
        progress, points = self._progress, self.settings.evaluations
        is_point = (
            min(done, self._total) * points // self._total > self.done * points // self._total
        )
        progress.done = done
        progress.seconds += time.monotonic() - self._reported
        row = {self._unit: done, "seconds": round(progress.seconds, 2), **measures}
        row |= self._evaluate() if is_point else {}
        progress.rows.append(row)
        for name, value in row.items():
            self._board.add_scalar(name, value, done)
        if is_point or time.monotonic() - self._saved > _CHECKPOINT_SECONDS:
            checkpoints.save(self.folder, progress, self._learner.tensors())
            self._publish()
            self._saved = time.monotonic()
        self._bar.update(self._task, completed=done)
        self._reported = time.monotonic()

    def _evaluate(self) -> dict[str, float]:
        """Tournament dice are keyed apart from training's, so these games are unseen."""
        games, seed = self.settings.evaluation_games, seed_for(self.settings, "learning curve")
        measures, summary = {}, []
        for game in self.games:
            agent = self._learner.agent(game)
            if protocol := self.settings.protocol:
                result = protocol_score(agent, "greedy", game.players, games, protocol)
            else:
                result = jungle_eval.score(agent, "greedy", games, game.players, game.layout, seed)
            for name in ("score", "low", "high"):
                measures[f"greedy/{game.players}p/{name}"] = round(getattr(result, name), 5)
            summary.append(f"{result.score:.1%}")
        description = f"{self.done:,} {self._unit}, {' '.join(summary)} against greedy"
        self._bar.update(self._task, description=description)
        if not self._bar.console.is_terminal:
            self._bar.console.print(description)
        return measures

    def _publish(self) -> None:
        """Write the files that follow from the checkpoint."""
        progress, learner = self._progress, self._learner
        training: dict[str, Any] = {"method": self._method, "settings": recipe(self.settings)}
        training |= {self._unit: progress.done, "seconds": round(progress.seconds)}
        save_weights(self.folder / AGENT_FILE, learner.kind, learner.layers(), self.games, training)

        table = io.StringIO()
        names = list(dict.fromkeys(name for row in progress.rows for name in row))
        writer = csv.DictWriter(table, names, lineterminator="\n")
        writer.writeheader()
        writer.writerows(progress.rows)
        write_atomically(self.folder / "progress.csv", table.getvalue())

        if points := [row for row in progress.rows if any("/score" in name for name in row)]:
            picture = self.folder / "learning_curve.png"
            draw_learning_curve(picture, points, self._unit, self.settings.evaluation_games)
