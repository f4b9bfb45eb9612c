"""Saving a policy that was trained elsewhere, so that it plays like one of ours."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from jungle_agents.networks.weights_file import Layers, save_weights
from jungle_env import Game, JungleError
from jungle_env.files.disk import PathLike, user_path
from jungle_env.kernels.schema import Array

_TRANSPOSE = "; a weight is (inputs, outputs), so pass PyTorch's as linear.weight.T"


def save_policy(path: PathLike, layers: Iterable[tuple[Any, Any]], game: Game) -> None:
    """Write a policy network as a weights file, which plays anywhere without PyTorch.

    The network takes the observation as it is, has a ReLU after every layer but the last, and
    gives a logit for each action. The agent plays the legal action with the highest logit.

    Args:
        path: The file to write, usually `NAME.safetensors`. Missing folders are made. A file that
            is there already is replaced, but only by a complete and valid one.
        layers: A `(weight, bias)` pair for each layer, as arrays or PyTorch tensors, which are
            stored as float32. A weight has the shape (inputs, outputs), so a `torch.nn.Linear`
            gives `(linear.weight.T, linear.bias)`.
        game: The game that it was trained for. The agent plays only on this game's layout, or
            for a family's game, on any layout with the same prizes and bunches in other places.

    Raises:
        JungleError: If the layers do not fit each other or the game, hold numbers that are not
            finite, or are too large for a weights file. Nothing is written then.
        OSError: If the file cannot be written.
    """
    if not isinstance(game, Game):
        raise JungleError(f"game must be a jungle_env.Game, not {type(game).__name__}")
    pairs = list(layers) if isinstance(layers, Iterable) else []
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise JungleError(
            "layers must be one or more (weight, bias) pairs, such as "
            "[(linear.weight.T, linear.bias) for linear in linears]"
        )
    arrays = [
        (_numbers(weight, f"layer {index}'s weight", 2), _numbers(bias, f"layer {index}'s bias", 1))
        for index, (weight, bias) in enumerate(pairs)
    ]
    _check_shapes(arrays, game)
    target = user_path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    save_weights(target, "policy", arrays, [game], {})


def _numbers(value: Any, name: str, dimensions: int) -> Array:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if value.is_floating_point() else value).numpy()
    try:
        array = np.asarray(value)
    except ValueError:
        raise JungleError(f"{name} has rows of different lengths") from None
    if array.dtype.kind not in "iuf":
        raise JungleError(f"{name} must be an array of real numbers, not {value!r:.60}")
    if array.ndim != dimensions:
        shape = "(inputs, outputs)" if dimensions == 2 else "(outputs,)"
        raise JungleError(f"{name} must have the shape {shape}, not {array.shape}")
    if not (np.abs(array) <= np.finfo(np.float32).max).all():
        raise JungleError(f"{name} holds numbers that are not finite in float32")
    return array


def _check_shapes(layers: Layers, game: Game) -> None:
    inputs, source = len(game.observation_names), "entries of an observation"
    for index, (weight, bias) in enumerate(layers):
        if weight.shape != (needed := (inputs, len(bias))):
            raise JungleError(
                f"layer {index}'s weight has the shape {weight.shape}, but the {inputs} {source} "
                f"and its bias need {needed}{_TRANSPOSE if weight.T.shape == needed else ''}"
            )
        inputs, source = len(bias), f"outputs of layer {index}"
    if inputs != len(game.action_names):
        raise JungleError(
            f"the last layer has {inputs} outputs, "
            f"but the game has {len(game.action_names)} actions"
        )
