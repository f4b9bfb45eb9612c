"""The agent that a run starts from, which `--init` names."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jungle_agents.loading.default_judge import resolved_name
from jungle_agents.loading.specs import AGENT_FILE, parse_spec
from jungle_agents.networks.weights_file import (
    MAX_FILE_BYTES,
    Layers,
    Weights,
    misfit,
    read_weights,
)
from jungle_env import Game, JungleError
from jungle_env.files.disk import read_bytes
from jungle_train.runs import checkpoints


@dataclass(frozen=True)
class Start:
    weights: Weights
    checkpoint: checkpoints.Tensors
    """The tensors of the checkpoint that was saved with the agent, if it is still beside it."""
    fits: bool
    """Whether it plays the run's layout as it is, without being transferred."""
    source: dict[str, Any]
    """What the new run records: the agent's name, its SHA-256, its length and any teacher."""

    @property
    def players(self) -> tuple[int, ...]:
        """The agent's numbers of players, repeated as they were in its training."""
        header = self.weights.header
        with suppress(KeyError, TypeError):
            mix = tuple(header.training["settings"]["players"])
            if set(mix) == set(header.players):
                return mix
        return header.players


def load_start(init: str | None, method: str, game: Game) -> Start | None:
    """Load the agent of `--init`, if there is one, and check that this method can train it."""
    if init is None:
        return None
    try:
        path = _weights_path(resolved_name(init, game))
        weights = read_weights(path)
        header, kind = weights.header, weights.header.traits
        if kind.trainer.split()[0] != method:
            raise JungleError(f"{init} {wrong_kind(weights)}")
        reason = misfit(header, game)
        if reason and not kind.reads_sheets:
            raise JungleError(f"{path}: {reason}")
        if header.family and not game.family and not kind.reads_sheets:
            raise JungleError(
                f"{init} takes the observation of a family; train it on with a family "
                f"as --layout, such as its own, {header.layout}"
            )
        digest = hashlib.sha256(read_bytes(path, MAX_FILE_BYTES)).hexdigest()
    except JungleError as error:
        raise JungleError(f"--init: {error}") from None
    source: dict[str, Any] = {"name": init, "sha256": digest}
    inherited = ("steps", "games", "taught_by")
    source |= {name: value for name, value in header.training.items() if name in inherited}
    return Start(weights, _own_checkpoint(path, weights.layers), not reason, source)


def wrong_kind(weights: Weights) -> str:
    """Say what a file holds and which command trains that."""
    kind = weights.header.traits
    return f"holds {kind.description}; train it further with `jungle {kind.trainer}`"


def _weights_path(name: str) -> Path:
    spec = parse_spec(name)
    if spec.factory or spec.path is None:
        raise JungleError(
            f"{name!r} has no weights to start from; name a shipped network, a weights file or a "
            "run folder"
        )
    if spec.options:
        raise JungleError(f"{name!r}: name the agent alone, without options")
    return spec.path


def _own_checkpoint(path: Path, layers: Layers) -> checkpoints.Tensors:
    if path.name == AGENT_FILE:
        # The agent is enough to start from, so a damaged checkpoint is no obstacle.
        with suppress(JungleError):
            *_, tensors = checkpoints.load(path.parent)
            # Every update moves the last bias, which both files hold as it is.
            _, bias = layers[-1]
            if any(np.array_equal(tensor.float(), bias) for tensor in tensors.values()):
                return tensors
    return {}
