"""A run's checkpoint: tensors and some JSON in one safetensors file, so nothing is pickled."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from jungle_agents.networks.weights_file import CHECKPOINT_PREFIX
from jungle_env import JungleError
from jungle_env.files import json_text
from jungle_env.files.disk import write_atomically
from jungle_eval.runner.storage.identity import check_unchanged
from jungle_train.runs.file_names import CHECKPOINT_FILE

FORMAT = 1
_MAX_HEADER_BYTES = 64 * 2**20

Tensors = dict[str, torch.Tensor]


@dataclass
class Progress:
    """A run's steps or games so far, its seconds of training, and the rows of its log."""

    done: int = 0
    seconds: float = 0.0
    rows: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Origin:
    """Identifies the run that wrote a checkpoint. The oldest checkpoints have none."""

    run: str | None
    """The id in settings.json."""
    fixed: dict[str, Any]
    """The values that must not change on a resume, by the names that errors give them."""


def check_origin(folder: Path, saved: Origin | None, now: Origin) -> None:
    if (saved.run if saved else None) != now.run:
        raise JungleError(
            f"{folder}: its {CHECKPOINT_FILE} and its settings.json are of different runs"
        )
    check_unchanged(folder, saved.fixed if saved else {}, now.fixed)


def save(folder: Path, progress: Progress, origin: Origin, tensors: Tensors) -> None:
    metadata = {
        "junglefeest": json.dumps({"format": FORMAT, **vars(progress)}),
        "origin": json.dumps(asdict(origin)),
    }
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    for name, tensor in copies.items():
        # A user's buffer may hold infinities on purpose, as an attention mask does.
        faults = tensor.isnan() if ".module." in name else ~tensor.isfinite()
        if name.startswith(CHECKPOINT_PREFIX) and faults.any():
            raise JungleError(
                f"training has diverged: {name} holds numbers that are not finite. What was saved "
                f"in {folder} is kept; start a new run with a lower --learning-rate"
            )
    write_atomically(folder / CHECKPOINT_FILE, safetensors.torch.save(copies, metadata))


def load(folder: Path) -> tuple[Progress, Origin | None, Tensors]:
    """Read a folder's checkpoint. If it has none yet, the result has no tensors."""
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        return Progress(), None, {}
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise JungleError(f"{path}: is cut off or is not a checkpoint ({error})") from None
    if not any(name.startswith(CHECKPOINT_PREFIX) for name in tensors):
        raise JungleError(f"{path}: is not a checkpoint, though it may be an agent's weights")
    header = metadata.get("junglefeest", "{}")
    document = json_text.parse_versioned(header, str(path), _MAX_HEADER_BYTES, FORMAT)
    origin = None
    if "origin" in metadata:
        try:
            # Its keys quote the names of agents, so they must keep their letter case.
            origin = msgspec.json.decode(metadata["origin"], type=Origin)
        except (msgspec.DecodeError, RecursionError) as error:
            raise JungleError(f"{path}: its origin is damaged: {error}") from None
    return json_text.convert(document, Progress, str(path)), origin, tensors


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
        raise JungleError(f"{CHECKPOINT_FILE} does not fit this run's network: {error}") from None


def _section(tensors: Tensors, prefix: str) -> Tensors:
    return {name.removeprefix(prefix): tensors[name] for name in tensors if name.startswith(prefix)}
