"""Playing chunks as Ray tasks."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from typing import Any

from jungle_env import JungleError
from jungle_env.errors import import_extra
from jungle_eval.workers.jobs import ATTEMPTS, ChunkResult, PackedJob, WorkerPool, crash_error
from jungle_eval.workers.ray_cluster import connect_ray


@contextmanager
def ray_pool(job: PackedJob, address: str, count: int | None) -> Iterator[WorkerPool]:
    """A Ray that the program has started already is used, and left running."""
    ray = import_extra("ray", "ray")
    with ExitStack() as cleanup:
        if not ray.is_initialized():
            cleanup.enter_context(connect_ray(address, count))
        task, shared_job = ray.remote(max_retries=ATTEMPTS - 1)(_play), ray.put(job)
        running: dict[int, Any] = {}

        def submit(chunk: int) -> Future[ChunkResult | Exception]:
            played: Future[ChunkResult | Exception] = Future()

            def finish(done: Future[ChunkResult | Exception]) -> None:
                running.pop(chunk, None)
                error = done.exception()
                if isinstance(error, ray.exceptions.WorkerCrashedError):
                    played.set_result(crash_error(chunk))
                else:
                    played.set_result(_failure(error) if error else done.result())

            reference = running[chunk] = task.remote(shared_job, chunk)
            reference.future().add_done_callback(finish)
            return played

        try:
            # Tasks that wait for a core are what makes an autoscaling cluster grow.
            yield WorkerPool(
                submit, lambda: count or 2 * max(1, int(ray.cluster_resources().get("CPU", 0)))
            )
        finally:
            for reference in list(running.values()):
                ray.cancel(reference)


def _play(job: PackedJob, chunk: int) -> ChunkResult | Exception:
    return job.play(chunk)


def _failure(error: BaseException) -> JungleError:
    return JungleError(f"Ray could not play a chunk (each node needs junglefeest): {error}")
