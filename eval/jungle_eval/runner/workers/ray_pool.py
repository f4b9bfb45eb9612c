"""Playing chunks as Ray tasks."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from jungle_env import JungleError
from jungle_env.errors import import_extra
from jungle_eval.runner.jobs import ATTEMPTS, WorkerPool, crash_error
from jungle_eval.runner.workers.packing import PackedJob
from jungle_eval.runner.workers.ray_cluster import connect_ray


@contextmanager
def ray_pool(job: PackedJob, folder: Path, address: str, count: int | None) -> Iterator[WorkerPool]:
    """Run chunks on Ray. If the program has started Ray itself, that is used and left running."""
    ray = import_extra("ray", "ray")
    with ExitStack() as cleanup:
        if not ray.is_initialized():
            cleanup.enter_context(connect_ray(address, count))
        # We retry tasks ourselves, because Ray would retry one that ran out of memory for ever.
        task, shared_job = ray.remote(max_retries=0)(_play), ray.put(job)
        kinds = ray.exceptions
        losses = (
            kinds.WorkerCrashedError,
            kinds.OutOfMemoryError,
            kinds.NodeDiedError,
            kinds.LocalRayletDiedError,
            kinds.ObjectLostError,
        )
        running: dict[int, Any] = {}
        # Ray calls `finish` on a thread of its own, which must not wait for Ray.
        retries = ThreadPoolExecutor(1)

        def attempt(chunk: Any, played: Future[Any], number: int) -> None:
            def finish(done: Future[Any]) -> None:
                running.pop(chunk, None)
                error = done.exception()
                if isinstance(error, losses) and number < ATTEMPTS:
                    with suppress(RuntimeError):  # The pool has been closed.
                        retries.submit(attempt, chunk, played, number + 1)
                        return
                played.set_result(_failure(error, chunk) if error else done.result())

            try:
                reference = running[chunk] = task.remote(shared_job, folder, chunk)
                reference.future().add_done_callback(finish)
            except Exception as error:
                played.set_result(_failure(error, chunk))

        def submit(chunk: Any) -> Future[Any]:
            played: Future[Any] = Future()
            attempt(chunk, played, 1)
            return played

        try:
            # Tasks that wait for a core are what makes an autoscaling cluster grow.
            yield WorkerPool(
                submit, lambda: count or 2 * max(1, int(ray.cluster_resources().get("CPU", 0)))
            )
        finally:
            retries.shutdown(cancel_futures=True)
            for reference in list(running.values()):
                ray.cancel(reference)


def _play(job: PackedJob, folder: Path, chunk: Any) -> Any:
    _start_in(folder)
    return job.play(chunk)


@lru_cache(maxsize=1)
def _start_in(folder: Path) -> None:
    """Move a worker to the caller's working folder once, if its node has that folder."""
    with suppress(OSError):
        os.chdir(folder)


def _failure(error: BaseException, chunk: Any) -> JungleError:
    """Name the cause in one line, where Ray's own messages run to dozens."""
    kinds = import_extra("ray", "ray").exceptions
    match error:
        case kinds.WorkerCrashedError():
            return crash_error(chunk)
        case kinds.OutOfMemoryError():
            cause = "its worker was killed because the node ran out of memory; use fewer --workers"
        case MemoryError() | kinds.ObjectStoreFullError():
            cause = "a node ran out of memory"
        case kinds.OutOfDiskError():
            cause = "a node's disk is full"
        case kinds.NodeDiedError() | kinds.LocalRayletDiedError():
            cause = "its worker was lost with its node, which died or left the cluster"
        case kinds.ObjectLostError():
            cause = "its data was lost, as happens when a node dies or leaves the cluster"
        case _:
            last_line = str(error).strip().rpartition("\n")[2]
            cause = f"{type(error).__name__}: {last_line}"
            if "No module named 'jungle_" in str(error):
                cause += " (each node needs junglefeest)"
    return JungleError(f"Ray could not play chunk {chunk}: {cause}")
