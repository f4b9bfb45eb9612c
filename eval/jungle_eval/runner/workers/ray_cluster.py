"""Joining a Ray cluster, or starting a local one that keeps to the loopback."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from jungle_env import JungleError
from jungle_env.errors import import_extra

LOCAL = "local"
_CONNECT_SECONDS = 10
_CLIENT_PORT = 10001
_LOCAL_ENVIRONMENT = {
    # Despite its name this also holds on Linux, where Ray would otherwise look for its address by
    # opening a socket to a public DNS server, and then listen on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}
# Ray has no options for these. Check them before the bound on Ray in pyproject.toml is raised.
_LOCAL_PATCHES = {
    # The first variable above, for a Ray that has been imported already.
    "ray._private.ray_constants.ENABLE_RAY_CLUSTER": False,
    # With the dashboard and the statistics off, Ray still starts the dashboard's process, which
    # asks the cloud providers' metadata services where it is running.
    "ray._private.node.Node.start_api_server": lambda *_, **__: None,
}
# Under `uv run`, Ray would upload the whole working folder to the cluster.
_UV_UPLOAD = "ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV"


def connect_ray(address: str, cores: int | None) -> AbstractContextManager[Any]:
    """Connect to the cluster at `address` for a block, or start one with this many cores."""
    return local_ray(cores) if address == LOCAL else _joined(address)


@contextmanager
def local_ray(cores: int | None) -> Iterator[str]:
    """Start a Ray of our own, and yield its address."""
    # Finding a TPU would lead to a metadata service too.
    options = {"num_cpus": cores, "include_dashboard": False, "resources": {"TPU": 0}}
    with on_loopback(), _started(LOCAL, **options):
        yield import_extra("ray", "ray").get_runtime_context().gcs_address


@contextmanager
def on_loopback() -> Iterator[None]:
    """Make the nodes that the block starts listen on the loopback alone, with no telemetry."""
    ray = import_extra("ray", "ray")
    with patch.dict(os.environ, _LOCAL_ENVIRONMENT), ExitStack() as patches:
        for name, replacement in _LOCAL_PATCHES.items():
            try:
                patches.enter_context(patch(name, replacement))
            except (AttributeError, ImportError) as error:
                raise JungleError(
                    f"Ray {ray.__version__} has no {name}, so a local Ray cannot be kept to the "
                    "loopback and was not started; install the version that the 'ray' extra names"
                ) from error
        yield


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
            with patch(_UV_UPLOAD, False):
                ray.init(address, logging_level=logging.ERROR, **options)
        except Exception as error:
            raise JungleError(f"Ray cannot be used at {address!r}: {error}") from error
        yield
    finally:
        ray.shutdown()
