"""A run's checkpoint: tensors and some JSON in one safetensors file, so nothing is pickled."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from jungle_agents.weights_file import CHECKPOINT_PREFIX
from jungle_env import JungleError
from jungle_env.support import json_text
from jungle_env.support.files import write_atomically

FORMAT = 1
FILE = "checkpoint.safetensors"
_MAX_HEADER_BYTES = 64 * 2**20

Tensors = dict[str, torch.Tensor]


@dataclass
class Progress:
    """How far a run has come: its steps or games, its seconds, and what it logged on the way."""

    done: int = 0
    seconds: float = 0.0
    rows: list[dict[str, Any]] = field(default_factory=list)


def save(folder: Path, progress: Progress, tensors: Tensors) -> None:
    header = json.dumps({"format": FORMAT, **vars(progress)})
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    write_atomically(folder / FILE, safetensors.torch.save(copies, {"junglefeest": header}))


def load(folder: Path) -> tuple[Progress, Tensors]:
    """A run that was stopped before its first checkpoint has no tensors."""
    path = folder / FILE
    if not path.exists():
        return Progress(), {}
    try:
        with safe_open(path, "pt") as file:
            header = (file.metadata() or {}).get("junglefeest", "{}")
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise JungleError(f"{path}: is cut off or is not a checkpoint ({error})") from None
    document = json_text.parse_object(header, str(path), _MAX_HEADER_BYTES)
    json_text.check_format(document, str(path), FORMAT)
    del document["format"]
    if not tensors:
        raise JungleError(f"{path}: holds no network")
    return json_text.convert(document, Progress, str(path)), tensors


def learner_tensors(network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> Tensors:
    tensors = {CHECKPOINT_PREFIX + name: tensor for name, tensor in network.state_dict().items()}
    for parameter, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{parameter}/{name}": value for name, value in moments.items()}
    return tensors


def restore_learner(
    network: torch.nn.Module, optimizer: torch.optim.Optimizer, tensors: Tensors
) -> None:
    moments: dict[int, Tensors] = {}
    try:
        network.load_state_dict(_section(tensors, CHECKPOINT_PREFIX))
        for name, tensor in _section(tensors, "optimizer/").items():
            parameter, moment = name.split("/")
            if (
                moment != "step"
                and tensor.shape != list(network.parameters())[int(parameter)].shape
            ):
                raise ValueError(f"optimizer/{name} has the wrong shape")
            moments.setdefault(int(parameter), {})[moment] = tensor
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    except (RuntimeError, ValueError, KeyError, IndexError) as error:
        raise JungleError(f"{FILE} does not fit this run's network: {error}") from None


def _section(tensors: Tensors, prefix: str) -> Tensors:
    return {name.removeprefix(prefix): tensors[name] for name in tensors if name.startswith(prefix)}
