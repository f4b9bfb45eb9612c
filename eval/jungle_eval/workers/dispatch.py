"""Handing out chunks to whoever plays them, a bounded number at a time."""

from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice

from jungle_env import JungleError
from jungle_env.errors import import_extra, whole_number
from jungle_eval.workers.jobs import Job, Played
from jungle_eval.workers.local_pool import Workers, local_workers
from jungle_eval.workers.ray_pool import LOCAL, ray_workers

MAX_LOCAL_WORKERS = 512


class Crew:
    """This process alone, local workers, or Ray."""

    def __init__(self, workers: int | None = None, ray: str | bool | None = None) -> None:
        if not isinstance(ray, str | bool | None):
            raise JungleError(f"ray must be an address or True, not {ray!r}")
        self._address = LOCAL if ray is True or ray == "" else ray or None
        if self._address:
            import_extra("ray", "ray")
        most = MAX_LOCAL_WORKERS if self._address in (None, LOCAL) else None
        self._count = None if workers is None else whole_number("workers", workers, 1, most)

    def play(self, job: Job, chunks: Iterator[int]) -> Generator[Played, None, None]:
        """Chunks as they finish, or in order if they carry records. Closing ends the workers."""
        if self._address:
            hired = ray_workers(job.packed(), self._address, self._count)
        elif self._count and self._count > 1:
            hired = local_workers(job.packed(), self._count)
        else:
            yield from map(job.play, chunks)
            return
        with hired as workers:
            yield from _finished(workers, chunks, in_order=job.keeps_records)


def _finished(workers: Workers, chunks: Iterator[int], in_order: bool) -> Iterator[Played]:
    waiting: list[Future[Played | Exception]] = []
    while True:
        waiting += map(workers.start, islice(chunks, max(0, workers.room() - len(waiting))))
        if not waiting:
            return
        done, _ = wait(waiting[:1] if in_order else waiting, return_when=FIRST_COMPLETED)
        first = min(done, key=waiting.index)
        waiting.remove(first)
        if isinstance(played := first.result(), Exception):
            raise played
        yield played
