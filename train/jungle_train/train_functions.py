"""The training commands as functions."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from jungle_env import JungleError
from jungle_train.ppo.settings import PpoSettings
from jungle_train.runs.config import checked_values
from jungle_train.runs.settings import RunSettings
from jungle_train.start_training import run_training
from jungle_train.value.settings import ValueSettings


def train_ppo(
    *, callback: Callable[[dict[str, Any]], object] | None = None, **settings: Any
) -> Path:
    """Train a policy with masked PPO, as `jungle ppo` does.

    Args:
        callback: A function that is called after each evaluation with that row of `progress.csv`,
            as a dict of numbers. If it returns `False`, the run stops with its agent and
            checkpoint saved, and `resume=True` takes it up again. Any other result is ignored.
        **settings: The hyperparameters and other flags of `jungle ppo --help`, with underscores,
            such as `learning_rate`. They override those of `config`. One value may stand for a list
            of one, and `reward` may be a mapping of modes to weights.

    Returns:
        The run folder, which names the agent wherever one is asked for.

    Raises:
        JungleError: A setting is unknown or invalid, a file that it names does not fit, or the
            folder cannot be used or resumed.
        OSError: A file of the run cannot be written.
    """
    return _train(PpoSettings, settings, callback)


def train_value(
    *, callback: Callable[[dict[str, Any]], object] | None = None, **settings: Any
) -> Path:
    """Train a value network by self-play, as `jungle value` does.

    Args:
        callback: A function that is called after each evaluation with that row of `progress.csv`,
            as a dict of numbers. If it returns `False`, the run stops with its agent and
            checkpoint saved, and `resume=True` takes it up again. Any other result is ignored.
        **settings: The hyperparameters and other flags of `jungle value --help`, with underscores,
            such as `games`. They override those of `config`. One value may stand for a list of one.

    Returns:
        The run folder, which names the agent wherever one is asked for.

    Raises:
        JungleError: A setting is unknown or invalid, a file that it names does not fit, or the
            folder cannot be used or resumed.
        OSError: A file of the run cannot be written.
    """
    return _train(ValueSettings, settings, callback)


def _train(shape: type[RunSettings], keywords: dict[str, Any], callback: Any) -> Path:
    name = f"train_{shape.METHOD}"
    given = checked_values(keywords, shape, name)
    if callback is not None and not callable(callback):
        raise JungleError(f"{name}: callback must be a function, not {callback!r:.80}")
    return run_training(shape, lambda below: replace(below, **given), callback)
