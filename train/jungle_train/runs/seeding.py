"""Deriving a run's seeds, and restoring the global random generators."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from jungle_agents.loading.global_seeds import save_generators
from jungle_env.kernels.dice import stream_key
from jungle_train.runs.settings import RunSettings


def seed_for(settings: RunSettings, purpose: str) -> int:
    return stream_key(settings.seed, purpose) % 2**32


@contextmanager
def kept_generators() -> Iterator[None]:
    # Asking a GPU for its generator would start CUDA in a process that does not use it.
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with torch.random.fork_rng(gpus), ExitStack() as restoring:
        restoring.callback(save_generators())
        yield
