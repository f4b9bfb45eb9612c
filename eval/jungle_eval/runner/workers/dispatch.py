"""Handing out chunks of games to workers, a bounded number at a time."""

from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from pathlib import Path
from typing import Any

from jungle_env import JungleError
from jungle_env.errors import import_extra, whole_number
from jungle_eval.runner.jobs import Work, WorkerPool
from jungle_eval.runner.workers.local_pool import local_pool
from jungle_eval.runner.workers.packing import pack
from jungle_eval.runner.workers.ray_cluster import LOCAL
from jungle_eval.runner.workers.ray_pool import ray_pool
from jungle_eval.runner.workers.thread_pool import thread_pool, waiting_pool

MAX_LOCAL_WORKERS = 512
MAX_CONCURRENCY = 1000


class Dispatcher:
    """Runs chunks in this process, on its threads, in local worker processes or on Ray."""

    def __init__(
        self, workers: int | None, ray: str | bool | None, threads: int, concurrency: int = 1
    ) -> None:
        # Workers start in this folder, because a bot may change it in this process.
        self._threads, self._folder = threads, Path.cwd()
        self._concurrency = whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY)
        if not isinstance(ray, str | bool | None):
            raise JungleError(f"ray must be an address or True, not {ray!r}")
        self._address = LOCAL if ray is True or ray == "" else ray or None
        if self._address:
            import_extra("ray", "ray")
        most = MAX_LOCAL_WORKERS if self._address in (None, LOCAL) else None
        self._count = None if workers is None else whole_number("workers", workers, 1, most)
        if self._concurrency > 1 and (self._address or (self._count or 1) > 1):
            raise JungleError(
                "--concurrency keeps games going in one process: leave out --workers and --ray"
            )

    def play(self, job: Work, chunks: Iterator[Any]) -> Generator[Any, None, None]:
        """Yield results as they come, or in order if the job needs it. Closing stops workers."""
        if self._address:
            opening = ray_pool(pack(job, with_files=True), self._folder, self._address, self._count)
        elif self._count and self._count > 1:
            opening = local_pool(pack(job), self._folder, self._count, queues=not job.is_costly)
        elif self._concurrency > 1 and job.is_costly:
            opening = waiting_pool(job, self._concurrency)
        elif self._threads > 1:
            opening = thread_pool(job, self._threads)
        else:
            yield from map(job.play, chunks)
            return
        with opening as pool:
            yield from finished_chunks(pool, chunks, in_order=job.in_order)


def finished_chunks(pool: WorkerPool, chunks: Iterator[Any], in_order: bool) -> Iterator[Any]:
    """Keep the pool full, and yield what it finishes."""
    waiting: list[Future[Any]] = []
    while True:
        if not any(future.done() and _has_failed(future) for future in waiting):
            waiting += map(pool.submit, islice(chunks, max(0, pool.capacity() - len(waiting))))
        if not waiting:
            return
        done, _ = wait(waiting[:1] if in_order else waiting, return_when=FIRST_COMPLETED)
        # What has been played is handed over before an error ends the run.
        first = min(done, key=lambda future: (_has_failed(future), waiting.index(future)))
        waiting.remove(first)
        if isinstance(played := first.result(), Exception):
            raise played
        yield played


def _has_failed(future: Future[Any]) -> bool:
    return isinstance(future.exception() or future.result(), Exception)
