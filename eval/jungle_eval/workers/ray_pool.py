"""Playing chunks as Ray tasks, on a cluster or on a local Ray that keeps to the loopback."""

import logging
import os
import socket
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from jungle_env import JungleError
from jungle_env.errors import import_extra
from jungle_eval.workers.jobs import ATTEMPTS, PackedJob, Played, keeps_dying
from jungle_eval.workers.local_pool import Workers

LOCAL = "local"
_CONNECT_SECONDS = 10
_CLIENT_PORT = 10001
_LOCAL_ENVIRONMENT = {
    # Despite its name this also holds on Linux, where Ray would otherwise look for its address by
    # opening a socket to a public DNS server, and then listen on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}


@contextmanager
def ray_workers(job: PackedJob, address: str, count: int | None) -> Iterator[Workers]:
    ray = import_extra("ray", "ray")
    with ExitStack() as cleanup:
        if not ray.is_initialized():
            cleanup.enter_context(local_ray(count) if address == LOCAL else _joined(address))
        task, shared_job = ray.remote(max_retries=ATTEMPTS - 1)(_play), ray.put(job)
        running: dict[int, Any] = {}

        def start(chunk: int) -> Future[Played | Exception]:
            played: Future[Played | Exception] = Future()

            def finish(done: Future[Played | Exception]) -> None:
                running.pop(chunk, None)
                error = done.exception()
                if isinstance(error, ray.exceptions.WorkerCrashedError):
                    played.set_result(keeps_dying(chunk))
                else:
                    played.set_result(_failure(error) if error else done.result())

            reference = running[chunk] = task.remote(shared_job, chunk)
            reference.future().add_done_callback(finish)
            return played

        try:
            # Tasks that wait for a core are what makes an autoscaling cluster grow.
            yield Workers(
                start, lambda: count or 2 * max(1, int(ray.cluster_resources().get("CPU", 0)))
            )
        finally:
            for reference in list(running.values()):
                ray.cancel(reference)


def _play(job: PackedJob, chunk: int) -> Played | Exception:
    return job.play(chunk)


def _failure(error: BaseException) -> JungleError:
    return JungleError(f"Ray could not play a chunk (each node needs junglefeest): {error}")


@contextmanager
def local_ray(cores: int | None) -> Iterator[str]:
    """Start a Ray of our own, and yield its address."""
    ray = import_extra("ray", "ray")
    with (
        patch.dict(os.environ, _LOCAL_ENVIRONMENT),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # With the dashboard and the statistics off, Ray still starts the dashboard's process, which
        # asks the cloud providers' metadata services where it is running. No option prevents that.
        patch("ray._private.node.Node.start_api_server"),
        # Finding a TPU would lead to a metadata service too.
        _started(LOCAL, num_cpus=cores, include_dashboard=False, resources={"TPU": 0}),
    ):
        yield ray.get_runtime_context().gcs_address


@contextmanager
def _joined(address: str) -> Iterator[None]:
    if address != "auto":
        # Ray itself would keep trying a mistyped address for many minutes.
        try:
            parts = urlsplit(address if "://" in address else f"//{address}")
            if not parts.hostname or not (parts.port or parts.scheme):
                raise ValueError("expected host:port, ray://host:port or auto")
            place = parts.hostname, parts.port or _CLIENT_PORT
            socket.create_connection(place, _CONNECT_SECONDS).close()
        except (OSError, ValueError) as error:
            raise JungleError(f"no Ray cluster answers at {address!r}: {error}") from None
    with _started(address):
        yield


@contextmanager
def _started(address: str, **options: Any) -> Iterator[None]:
    ray = import_extra("ray", "ray")
    try:
        try:
            ray.init(address, logging_level=logging.ERROR, **options)
        except Exception as error:
            raise JungleError(f"Ray cannot be used at {address!r}: {error}") from error
        yield
    finally:
        ray.shutdown()
