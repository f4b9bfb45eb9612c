"""What a tournament says when Ray fails a task. No Ray is started."""

from concurrent.futures import Future
from unittest.mock import Mock

import pytest

from jungle_env import JungleError
from jungle_eval import tournament

ray = pytest.importorskip("ray")
kinds = ray.exceptions


@pytest.fixture
def remote(monkeypatch):
    for name in ("is_initialized", "put", "cancel", "remote"):
        monkeypatch.setattr(ray, name, Mock())
    return ray.remote


def failed(error):
    future = Future()
    future.set_exception(error)
    return future


def raised_in_a_task(cause):
    text = f"Traceback (most recent call last):\n  ...\n{type(cause).__name__}: {cause}"
    return kinds.RayTaskError("play", text, cause).as_instanceof_cause()


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (kinds.OutOfMemoryError("many\nlines"), "killed because the node ran out of memory"),
        (raised_in_a_task(MemoryError()), "ran out of memory"),
        (kinds.ObjectStoreFullError(), "ran out of memory"),
        (kinds.OutOfDiskError(), "disk is full"),
        (kinds.NodeDiedError("many\nlines"), "lost with its node"),
        (kinds.LocalRayletDiedError(), "lost with its node"),
        (kinds.ObjectLostError("00", None, ""), "data was lost"),
        (kinds.WorkerCrashedError(), "workers in a row died"),
        (raised_in_a_task(KeyError("dice")), "KeyError: 'dice'"),
        (raised_in_a_task(ImportError("No module named 'jungle_eval'")), "needs junglefeest"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_the_cause_is_named_in_one_line(error, cause, remote):
    remote()().remote().future.return_value = failed(error)
    with pytest.raises(JungleError, match=cause) as caught:
        tournament(["random", "random"], 2, ray=True, workers=1)
    assert "\n" not in str(caught.value)
    assert ("junglefeest" in str(caught.value)) == ("junglefeest" in cause)


@pytest.mark.parametrize("error", [kinds.OutOfMemoryError(""), kinds.NodeDiedError("")], ids=repr)
def test_a_lost_chunk_is_tried_four_times_and_never_left_to_rays_endless_retries(error, remote):
    outcome = remote.return_value.return_value.remote.return_value.future
    outcome.return_value = failed(error)
    with pytest.raises(JungleError):
        tournament(["random", "random"], 2, ray=True, workers=1)
    assert outcome.call_count == 4
    remote.assert_called_once_with(max_retries=0)
