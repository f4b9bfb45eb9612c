"""The runner, which has a job's chunks played, saves them and reports the progress."""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jungle_env import AgentError, JungleError
from jungle_env.files.disk import PathLike, user_path
from jungle_eval.runner.jobs import Job, Work
from jungle_eval.runner.storage.folder import prepare_folder, save_position
from jungle_eval.runner.storage.progress import SavedProgress, open_progress
from jungle_eval.runner.workers.dispatch import Dispatcher

Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class Run:
    """A job under way. `played` yields each chunk's result, starting with the saved ones."""

    played: Iterator[Any]
    saved: SavedProgress | None


class Runner:
    """Runs a job, with the arguments of `tournament`. Make it before a bot can change folder."""

    def __init__(
        self,
        *,
        workers: int | None = None,
        ray: str | bool | None = None,
        threads: int = 1,
        concurrency: int = 1,
        progress: Progress | None = None,
        out: PathLike | None = None,
        resume: bool = False,
        gzip: bool = False,
        command: str | None = None,
    ) -> None:
        if resume and out is None:
            raise JungleError("--resume needs a folder: give --out")
        self._dispatcher, self._progress = Dispatcher(workers, ray, threads, concurrency), progress
        self.folder = None if out is None else absolute(out)
        self._saving = command, resume, gzip

    @contextmanager
    def run(self, job: Work) -> Iterator[Run]:
        """Start a job, whose chunks are played on demand. The block's end stops the workers."""
        with ExitStack() as running:
            file = None
            if self.folder:
                prepare_folder(self.folder)
                if isinstance(job, Job) and job.saved_in is not None:
                    folder = prepare_folder(self.folder / job.saved_in)
                    file = running.enter_context(open_progress(folder, job, *self._saving))
            try:
                with closing(self._played(job, file)) as played:
                    yield Run(played, file)
            except (AgentError, KeyboardInterrupt) as error:
                if job.is_costly and not file:
                    error.add_note(
                        "no game is saved; with --out, a tournament or a report of mistakes keeps "
                        "each finished game, and --resume goes on from there"
                    )
                if isinstance(error, AgentError):
                    save_position(error, self.folder)
                raise

    def _played(self, job: Work, file: SavedProgress | None) -> Generator[Any, None, None]:
        earlier = file.earlier if file else []
        games, saved = sum(map(job.games_in, earlier)), {one.chunk for one in earlier}
        if self._progress:
            self._progress(games, job.total_games)
        yield from earlier
        if not earlier or games < job.total_games:
            chunks = (chunk for chunk in job.chunks() if chunk not in saved)
            with closing(self._dispatcher.play(job, chunks)) as finished:
                for played in finished:
                    if file:
                        file.add(played)
                    games += job.games_in(played)
                    if self._progress:
                        self._progress(games, job.total_games)
                    yield played
        if file:
            file.join_records()


def absolute(path: PathLike) -> Path:
    """Make a path absolute, before a bot can change the working folder."""
    return user_path(path).absolute()
