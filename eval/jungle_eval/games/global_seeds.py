"""Seeding the generators that a bot uses when it ignores its own seed."""

import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np

from jungle_env.stepping.agents import SeatedAgent


@contextmanager
def seeded_globals(seed: int, agents: Sequence[SeatedAgent]) -> Iterator[None]:
    """Seed Python's, NumPy's and PyTorch's global generators, and put them back afterwards."""
    with ExitStack() as restoring:
        if not all(agent.is_compiled for agent in agents):
            restoring.callback(random.setstate, random.getstate())
            random.seed(seed)
            restoring.callback(np.random.set_state, np.random.get_state())
            np.random.seed(seed)
            if torch := sys.modules.get("torch"):
                restoring.callback(torch.set_rng_state, torch.get_rng_state())
                torch.default_generator.manual_seed(seed)
        yield
