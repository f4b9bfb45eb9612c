"""Seeding the global random generators, which a bot may use in place of its own seed."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.machinery import PathFinder
from typing import Any

import numpy as np

_seed: ContextVar[int | None] = ContextVar("seed", default=None)


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed Python's, NumPy's and PyTorch's global generators, and restore them afterwards."""
    if "torch" not in sys.modules and _TorchFinder not in sys.meta_path:
        sys.meta_path.insert(0, _TorchFinder)
    restore, token = save_generators(), _seed.set(seed)
    random.seed(seed)
    np.random.seed(seed)
    _seed_torch()
    try:
        yield
    finally:
        _seed.reset(token)
        _seed_torch()  # If this block imported PyTorch, an enclosing block has yet to seed it.
        restore()


def save_generators() -> Callable[[], None]:
    """Return a function that puts the global generators back into their present state."""
    saved: list[Any] = [
        (random.setstate, random.getstate()),
        (np.random.set_state, np.random.get_state()),
    ]
    if torch := sys.modules.get("torch"):
        saved.append((torch.set_rng_state, torch.get_rng_state()))

    def restore() -> None:
        for set_state, state in saved:
            set_state(state)

    return restore


def _seed_torch() -> None:
    if _seed.get() is not None and (torch := sys.modules.get("torch")):
        torch.default_generator.manual_seed(_seed.get())


class _TorchFinder:
    """Seeds PyTorch when a bot imports it. Importing it up front would cost every bot seconds."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = PathFinder.find_spec(name) if name == "torch" else None
        if spec is None or spec.origin is None or _seed.get() is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_seed(module: Any) -> None:
            execute(module)
            _seed_torch()

        spec.loader.exec_module = execute_and_seed
        return spec
