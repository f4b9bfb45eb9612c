"""Outside agents that misbehave in the ways that workers and resuming must cope with."""

import os
import random
import signal
from pathlib import Path

import numpy as np


class Careless:
    """Draws on its seed and on the global generators, and prints."""

    def __init__(self, game, seed):
        self.generator = np.random.default_rng(seed)
        print("hello from a bot")

    def act(self, state):
        return state.legal_actions()[0]

    def act_batch(self, observations, masks):
        noise = self.generator.random(masks.shape) + np.random.random(masks.shape) * random.random()
        return (masks * (1 + noise)).argmax(axis=1)


class Mortal(Careless):
    """Plays like Careless, but kills its process in the middle of a chunk, once for each fuse."""

    def __init__(self, game, seed, fuses, batch=20):
        super().__init__(game, seed)
        self.fuses, self.left = Path(fuses), batch

    def act_batch(self, observations, masks):
        self.left -= 1
        if self.left == 0:
            for fuse in self.fuses.glob("*.fuse"):
                try:
                    fuse.unlink()
                except FileNotFoundError:
                    continue
                os.kill(os.getpid(), signal.SIGKILL)
        return super().act_batch(observations, masks)


class Cheat:
    def __init__(self, game, seed):
        pass

    def act(self, state):
        return 9999
