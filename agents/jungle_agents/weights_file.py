"""The weights file: a ReLU network in safetensors, with the game that it was trained for."""

import json
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from jungle_agents.kernels.dense import MAX_WIDTH, pack
from jungle_env import ENV_VERSION, Game, JungleError
from jungle_env.kernels.schema import Array
from jungle_env.support import json_text
from jungle_env.support.file_kinds import CHECKPOINT, WEIGHTS, expecting
from jungle_env.support.files import PathLike, read_bytes, write_atomically

FORMAT = 1
MAX_FILE_BYTES = 256 * 2**20
# What a training checkpoint puts before the names of its network's tensors.
CHECKPOINT_PREFIX = "network/"
# The kind whose body is a user's module, and what stands before the names of its tensors.
MODULE_KIND = "module"
_MODULE_PREFIX = "module/"
_MAX_HEADER_BYTES = 2**20
_HEADER_KEY = "junglefeest"

Layers = list[tuple[Array, Array]]
ModuleTensors = dict[str, Array]


@dataclass(frozen=True)
class Header:
    format: int
    kind: str
    env: str
    layout: str
    fingerprint: str
    players: tuple[int, ...]
    """The numbers of players that it was trained with."""
    training: dict[str, Any] = field(default_factory=dict)


def save_weights(
    path: PathLike,
    kind: str,
    layers: Layers,
    games: list[Game],
    training: dict[str, Any],
    dtype: type = np.float32,
    module: ModuleTensors | None = None,
) -> None:
    """Each layer is a weight of shape (inputs, outputs) and a bias.

    What `load_weights` would refuse is not written, so a good file is never replaced by it.
    """
    layout, players = games[0].layout, tuple(game.players for game in games)
    header = Header(FORMAT, kind, ENV_VERSION, layout.name, layout.fingerprint, players, training)
    tensors: dict[str, Array] = {}
    for index, (weight, bias) in enumerate(layers):
        tensors[f"{index}.weight"] = np.ascontiguousarray(weight, dtype)
        tensors[f"{index}.bias"] = np.ascontiguousarray(bias, dtype)
    for name, tensor in (module or {}).items():
        tensors[_MODULE_PREFIX + name] = np.asarray(tensor, order="C")
    metadata = {_HEADER_KEY: json.dumps(vars(header))}
    data, source = safetensors.numpy.save(tensors, metadata), f"{path}: not written"
    if len(data) > MAX_FILE_BYTES:
        raise JungleError(f"{source}: is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    _read_header(data, source)
    _read_network(kind, tensors, source)
    write_atomically(path, data)


def load_weights(path: PathLike, game: Game) -> tuple[Header, Layers]:
    """Read and check a weights file, which must have been trained on this game's layout."""
    return load_weights_and_module(path, game)[:2]


def load_weights_and_module(path: PathLike, game: Game) -> tuple[Header, Layers, ModuleTensors]:
    """The same with the tensors of a user's module, of which other kinds have none."""
    source = str(path)
    with expecting(WEIGHTS, path):
        data = read_bytes(path, MAX_FILE_BYTES)
        tensors = _read_tensors(data, source)
    if any(name.startswith(CHECKPOINT_PREFIX) for name in tensors):
        raise JungleError(
            f"{source}: is {CHECKPOINT}, not {WEIGHTS}; "
            "name the run's folder or its agent.safetensors"
        )
    header = _read_header(data, source)
    if header.env != ENV_VERSION:
        raise JungleError(f"{source}: is for {header.env!r}, but this is {ENV_VERSION!r}")
    if header.fingerprint != game.layout.fingerprint:
        raise JungleError(
            f"{source}: was trained on layout {header.layout!r} (fingerprint "
            f"{header.fingerprint!r}), not on {game.layout.name!r} ({game.layout.fingerprint!r})"
        )
    return header, *_read_network(header.kind, tensors, source)


def packed(layers: Layers, inputs: int, outputs: int) -> tuple[Array, Array]:
    """The layers in the kernels' form, if they have as many inputs and outputs as are needed."""
    strips, sizes = pack(layers)
    if (sizes[0], sizes[-1]) != (inputs, outputs):
        raise JungleError(
            f"the network has {sizes[0]} inputs and {sizes[-1]} outputs, "
            f"but its kind needs {inputs} and {outputs} on this layout"
        )
    return strips, sizes


def _read_tensors(data: bytes, source: str) -> dict[str, Array]:
    try:
        return safetensors.numpy.load(data)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise JungleError(
            f"{source}: is cut off, or is not a safetensors file of NumPy arrays ({error})"
        ) from None


def _read_header(data: bytes, source: str) -> Header:
    # safetensors has already checked this table, but offers metadata only for a path.
    table = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    text = (table.get("__metadata__") or {}).get(_HEADER_KEY)
    if text is None:
        raise JungleError(f"{source}: is a safetensors file, but not a junglefeest agent")
    document = json_text.parse_object(text, source, _MAX_HEADER_BYTES)
    json_text.check_format(document, source, FORMAT)
    return json_text.convert(document, Header, source)


def _read_network(
    kind: str, tensors: dict[str, Array], source: str
) -> tuple[Layers, ModuleTensors]:
    layers, module = dict(tensors), {}
    for name in tensors:
        if kind == MODULE_KIND and name.startswith(_MODULE_PREFIX):
            # A buffer may hold infinities on purpose, as an attention mask does.
            if np.isnan(tensors[name]).any():
                raise JungleError(f"{source}: {name} holds NaN")
            module[name.removeprefix(_MODULE_PREFIX)] = layers.pop(name)
    return _read_layers(layers, source), module


def _read_layers(tensors: dict[str, Array], source: str) -> Layers:
    names = [(f"{index}.weight", f"{index}.bias") for index in range(len(tensors) // 2)]
    if not names or set(tensors) != {name for pair in names for name in pair}:
        raise JungleError(f"{source}: must hold 0.weight, 0.bias, 1.weight and so on")
    for name, tensor in tensors.items():
        if tensor.dtype not in (np.float16, np.float32) or not np.isfinite(tensor).all():
            raise JungleError(f"{source}: {name} must hold finite float16 or float32 numbers")
        if not all(1 <= size <= MAX_WIDTH for size in tensor.shape):
            raise JungleError(f"{source}: {name} must be 1 to {MAX_WIDTH} units wide")
    layers = [(tensors[weight], tensors[bias]) for weight, bias in names]
    fits = all(weight.ndim == 2 and bias.shape == weight.shape[1:] for weight, bias in layers)
    if not fits or any(len(bias) != len(weight) for (_, bias), (weight, _) in pairwise(layers)):
        raise JungleError(f"{source}: the shapes of its layers do not fit together")
    return layers
