"""A stand-in for a language model, which logs its calls and whose server can go down."""

import os
import random
from pathlib import Path

from jungle_agents import TextAgent


def model(game, seed):
    """It answers at random, and fails once the folder in CALLS holds a file `down`."""
    answers, folder = random.Random(seed), Path(os.environ["CALLS"])

    def ask(messages):
        if (folder / "down").exists():
            raise ConnectionError("the server is down")
        with (folder / "seeds").open("a") as log:
            log.write(f"{seed}\n")
        named = [name for name in game.action_names if name in messages[-1]["content"]]
        return answers.choice(named or game.action_names)

    return TextAgent(ask, game, retries=4)
