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
    SHEET_KIND,
    Header,
    Layers,
    misfit,
    read_weights,
    value_networks,
)
from jungle_env import Game, JungleError
from jungle_env.files.disk import read_bytes
from jungle_env.kernels.schema import Array
from jungle_train.runs import checkpoints

_UNITS = ("steps", "games")


@dataclass(frozen=True)
class Start:
    header: Header
    layers: Layers
    module: dict[str, Array]
    """The tensors of a user's network. Ours have none."""
    checkpoint: checkpoints.Tensors
    """Those of the checkpoint that the agent was saved with, if it is still beside it."""
    fits: bool
    """Whether it plays the run's layout as it is, and need not be carried over."""
    source: dict[str, Any]
    """What the new run records: the agent's name, its SHA-256 and its steps or games."""

    @property
    def sheet_layers(self) -> Layers:
        """Of a pair of value networks, training goes on with the first."""
        if self.header.kind != SHEET_KIND:
            return []
        return value_networks(self.layers, self.module, "--init")[0].sheet


def load_start(init: str | None, games: list[Game]) -> Start | None:
    if init is None:
        return None
    try:
        path = _weights_path(resolved_name(init, games[0]))
        header, layers, module = read_weights(path)
        # A network that reads sheets can be carried over to any layout.
        reason, is_bound = misfit(header, games[0]), header.kind != SHEET_KIND
        if is_bound and reason:
            raise JungleError(f"{path}: {reason}")
        if is_bound and header.family and not games[0].family:
            raise JungleError(
                f"{init} takes the observation of a family; train it on with a family "
                f"as --layout, such as its own, {header.layout}"
            )
        digest = hashlib.sha256(read_bytes(path, MAX_FILE_BYTES)).hexdigest()
    except JungleError as error:
        raise JungleError(f"--init: {error}") from None
    done = {unit: header.training[unit] for unit in _UNITS if unit in header.training}
    source = {"name": init, "sha256": digest, **done}
    return Start(header, layers, module, _own_checkpoint(path, layers), not reason, source)


def trained_players(header: Header) -> tuple[int, ...]:
    """The agent's counts of players, repeated as they were in its training."""
    with suppress(KeyError, TypeError):
        mix = tuple(header.training["settings"]["players"])
        if set(mix) == set(header.players):
            return mix
    return header.players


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
