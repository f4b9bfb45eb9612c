"""Starting a training run, from a command or from a function."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jungle_env.errors import JungleError, import_extra
from jungle_train.runs.config import layered
from jungle_train.runs.settings import Settings

# Runs draw from the global generators, so those of one process take turns to keep to their seeds.
_ONE_RUN = threading.RLock()


def run_training(
    shape: type[Settings],
    override: Callable[[Settings], Settings],
    callback: Callable[[dict[str, Any]], object] | None = None,
) -> Path:
    """Train, and return the run folder. `override` applies the caller's own settings."""
    settings = layered(shape, override)
    training = import_extra(f"jungle_train.{shape.METHOD}.training", "train")
    with training_alone():
        return training.train(settings, callback)


@contextmanager
def training_alone() -> Iterator[None]:
    """Wait for other runs, and leave PyTorch's threads and the global generators as they were."""
    import torch

    from jungle_train.runs.seeding import kept_generators

    with _ONE_RUN, kept_generators(), torch.enable_grad():
        threads = torch.get_num_threads()
        try:
            yield
        except MemoryError as error:
            refusal = JungleError(f"these settings need more memory than there is: {error}")
            refusal.__notes__ = getattr(error, "__notes__", [])
            raise refusal from None
        finally:
            torch.set_num_threads(threads)
