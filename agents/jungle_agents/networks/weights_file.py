"""The weights file: a ReLU network in safetensors, with the game that it was trained for."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from jungle_agents.agent import Measured
from jungle_agents.kernels.dense import MAX_WIDTH, pack
from jungle_agents.networks.kinds import KINDS, Kind
from jungle_env import ENV_VERSION, Game, JungleError, LayoutFamily
from jungle_env.errors import suggest
from jungle_env.files import json_text
from jungle_env.files.disk import PathLike, expecting, read_bytes, write_atomically
from jungle_env.internal import NamedLayout, fitted_game, judged_layouts, layouts_of
from jungle_env.kernels.schema import Array
from jungle_env.layout import MAX_PLAYERS
from jungle_env.layouts.family import parse_seeds, seed_count, spelled_seeds
from jungle_env.layouts.loading import layout_from_dict

# A file without a family keeps the first format, which every release reads.
FORMAT, FAMILY_FORMAT = 1, 2
MAX_FILE_BYTES = 256 * 2**20
# What a training checkpoint puts before the names of its network's tensors.
CHECKPOINT_PREFIX = "network/"
# The kind that `jungle value` trains by default, and that every trained judge has.
SHEET_KIND = "sheet-value"
_MODULE_PREFIX = "module/"
# A judge's file has a second network, whose dense layers and sheet layers have these prefixes.
_SECOND, _SECOND_SHEET = "second/", "second-sheet/"
_MAX_HEADER_BYTES = 2**20
_HEADER_KEY = "junglefeest"

Layers = list[tuple[Array, Array]]
ModuleTensors = dict[str, Array]


class ValueLayers(NamedTuple):
    """A value network. The kind `value` has no sheet layers."""

    sheet: Layers
    later: Layers

    @property
    def shapes(self) -> list[list[tuple[int, ...]]]:
        return [[weight.shape for weight, _ in layers] for layers in self]


@dataclass(frozen=True)
class _Accuracy:
    error: Annotated[float, msgspec.Meta(ge=0, le=100)]
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None


_AccuracyByPlayers = dict[Annotated[int, msgspec.Meta(ge=2, le=MAX_PLAYERS)], _Accuracy]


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
    seeds: str | None = None
    like: dict[str, Any] | None = None
    """With `seeds`, the family that `layout` and `fingerprint` name, if they name one."""

    @property
    def traits(self) -> Kind:
        return KINDS[self.kind]

    @cached_property
    def family(self) -> LayoutFamily | None:
        if self.like is None and self.seeds is None:
            return None
        return LayoutFamily(parse_seeds(self.seeds or ""), layout_from_dict(self.like, "like"))

    @property
    def is_for_many_layouts(self) -> bool:
        return self.family is not None and seed_count(self.family) > 1

    @cached_property
    def measured(self) -> Measured | None:
        """The accuracy that `jungle judge` has stored, if it made this file."""
        if not self.traits.reads_sheets or "accuracy" not in self.training:
            return None
        stated = msgspec.convert(self.training["accuracy"], _AccuracyByPlayers, str_keys=True)
        by_players = {players: (one.error, one.threshold) for players, one in stated.items()}
        judged = self.family[0] if self.family and not self.is_for_many_layouts else self
        return Measured(judged.fingerprint, self.is_for_many_layouts, by_players)


class Weights(NamedTuple):
    """The content of a weights file."""

    header: Header
    layers: Layers
    module: ModuleTensors

    @property
    def value_networks(self) -> list[ValueLayers]:
        """The one or two networks of a file that `jungle value` or `jungle judge` wrote."""
        if self.header.traits.reads_sheets:
            return _sheet_networks(self.layers, self.module, self.header.kind)
        return [ValueLayers([], self.layers)]


def save_weights(
    path: PathLike,
    kind: str,
    layers: Layers,
    games: list[Game],
    training: dict[str, Any],
    module: ModuleTensors | None = None,
) -> None:
    """Write a weights file. Each layer is a weight of shape (inputs, outputs) and a bias.

    The content is checked first, so a good file is never replaced by an unreadable one.
    """
    family = games[0].family
    layout, players = layouts_of(games[0]), tuple(game.players for game in games)
    header = Header(FORMAT, kind, ENV_VERSION, layout.name, layout.fingerprint, players, training)
    if family:
        seeds, like = spelled_seeds(family.seeds), family.like.to_dict()
        header = replace(header, format=FAMILY_FORMAT, seeds=seeds, like=like)
    tensors = layer_tensors(layers)
    for name, tensor in (module or {}).items():
        tensors[_MODULE_PREFIX + name] = np.asarray(tensor, order="C")
    fields = {name: value for name, value in vars(header).items() if value is not None}
    metadata = {_HEADER_KEY: json.dumps(fields)}
    data, source = safetensors.numpy.save(tensors, metadata), f"{path}: not written"
    if len(data) > MAX_FILE_BYTES:
        raise JungleError(f"{source}: is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    _read_network(_read_header(data, source), tensors, source)
    write_atomically(path, data)


def layer_tensors(layers: Layers) -> dict[str, Array]:
    """Name the layers' tensors as `read_layers` expects them."""
    return {
        f"{index}.{name}": np.ascontiguousarray(tensor, np.float32)
        for index, layer in enumerate(layers)
        for name, tensor in zip(("weight", "bias"), layer, strict=True)
    }


def pair_tensors(first: ValueLayers, second: ValueLayers) -> ModuleTensors:
    """Name the tensors of two networks, except the first one's dense layers, for `module`."""
    parts = {"": first.sheet, _SECOND: second.later, _SECOND_SHEET: second.sheet}
    return {
        prefix + name: tensor
        for prefix, layers in parts.items()
        for name, tensor in layer_tensors(layers).items()
    }


def _sheet_networks(layers: Layers, module: ModuleTensors, source: str) -> list[ValueLayers]:
    """Split the tensors under `module/` into one or two networks, and check their shapes."""
    parts: dict[str, ModuleTensors] = {"": {}, _SECOND: {}, _SECOND_SHEET: {}}
    for name, tensor in module.items():
        prefix = next((one for one in (_SECOND, _SECOND_SHEET) if name.startswith(one)), "")
        parts[prefix][name.removeprefix(prefix)] = tensor
    first = ValueLayers(read_layers(parts[""], f"{source}: its sheet layers"), layers)
    if len(module) == len(parts[""]):
        return [first]
    place = f"{source}: its second network"
    second = ValueLayers(
        read_layers(parts[_SECOND_SHEET], place), read_layers(parts[_SECOND], place)
    )
    if first.shapes != second.shapes:
        raise JungleError(f"{place} does not have the shape of the first")
    return [first, second]


def load_weights(path: PathLike, game: Game) -> Weights:
    """Read and check a weights file, which must fit this game's layout or family."""
    weights = read_weights(path)
    if reason := misfit(weights.header, game):
        raise JungleError(f"{path}: {reason}")
    return weights


def read_weights(path: PathLike) -> Weights:
    """Read and check a weights file, whichever game it is for."""
    source = str(path)
    with expecting("an agent's weights file", path):
        data = read_bytes(path, MAX_FILE_BYTES)
        tensors = _read_tensors(data, source)
    if any(name.startswith(CHECKPOINT_PREFIX) for name in tensors):
        raise JungleError(
            f"{source}: is a training checkpoint, not an agent's weights file; "
            "name the run's folder or its agent.safetensors"
        )
    header = _read_header(data, source)
    if header.env != ENV_VERSION:
        raise JungleError(f"{source}: is for {header.env!r}, but this is {ENV_VERSION!r}")
    return _read_network(header, tensors, source)


def read_header(path: PathLike) -> Header:
    """Read the header of a file that has already been checked."""
    return _read_header(read_bytes(path, MAX_FILE_BYTES), str(path))


def game_seen(header: Header, game: Game) -> Game:
    """Return the game whose observation the network takes. The file must fit `game`."""
    seen = _fitted(header, game)
    assert isinstance(seen, Game)
    return seen


def packed(layers: Layers, inputs: int, outputs: int, *more: Layers) -> tuple[Array, Array]:
    """Pack the layers for the kernels, after checking their numbers of inputs and outputs."""
    strips, sizes = pack(layers, *more)
    if (sizes[0], sizes[-1]) != (inputs, outputs):
        raise JungleError(
            f"the network has {sizes[0]} inputs and {sizes[-1]} outputs, "
            f"but its kind needs {inputs} and {outputs} on this layout"
        )
    return strips, sizes


def misfit(header: Header, game: Game) -> str | None:
    """Explain why the network cannot play this game, or return None if it can."""
    seen = _fitted(header, game)
    return f"was trained on {seen}" if isinstance(seen, str) else None


def _fitted(header: Header, game: Game) -> Game | str:
    """Fit the network to the game's layouts. The number of players does not matter."""
    if header.family:
        return fitted_game(Game(game.players, header.family), game)
    # This kind reads the prizes from the layout, so a family's observation makes no difference.
    if header.traits.reads_sheets and judged_layouts(game).fingerprint == header.fingerprint:
        return game
    return fitted_game(NamedLayout(header.layout, header.fingerprint), game)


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
    json_text.check_format(document, source, FAMILY_FORMAT)
    header = json_text.convert(document, Header, source)
    if header.kind not in KINDS:
        hint = suggest(header.kind, KINDS)
        raise JungleError(f"{source}: holds an unknown kind of network, {header.kind!r}; {hint}")
    try:
        family = header.family
    except JungleError as error:
        raise JungleError(f"{source}: its family cannot be read: {error}") from None
    if family and family.fingerprint != header.fingerprint:
        raise JungleError(f"{source}: its family does not match its fingerprint, so one was edited")
    try:
        _ = header.measured
    except msgspec.ValidationError as error:
        raise JungleError(f"{source}: its accuracy cannot be read: {error}") from None
    return header


def _read_network(header: Header, tensors: dict[str, Array], source: str) -> Weights:
    layers, module = dict(tensors), {}
    for name in tensors:
        if header.traits.has_module and name.startswith(_MODULE_PREFIX):
            # A buffer may hold infinities on purpose, as an attention mask does.
            if np.isnan(tensors[name]).any():
                raise JungleError(f"{source}: {name} holds NaN")
            module[name.removeprefix(_MODULE_PREFIX)] = layers.pop(name)
    weights = Weights(header, read_layers(layers, source), module)
    if header.traits.reads_sheets:
        _sheet_networks(weights.layers, module, source)
    return weights


def read_layers(tensors: dict[str, Array], source: str) -> Layers:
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
