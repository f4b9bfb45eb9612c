"""What a saved model's JSON says about it.

Beside each pickle, Stable-Baselines3 writes the object's attributes as plain values or as their
`str`. Those are read, and the numbers of the last observation. No pickle is ever run.
"""

import base64
import pickletools
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from jungle_agents.networks.sb3.inputs import OBSERVATION, Spaces
from jungle_env.kernels.schema import Array

_PICKLE = ":serialized:"

# A file does not name its algorithm, but each has a setting that those after it lack.
_ALGORITHMS = {
    "n_quantiles": "QRDQN",
    "cg_max_steps": "TRPO",
    "n_delta": "ARS",
    "exploration_rate": "DQN",
    "n_epochs": "PPO",
    "vf_coef": "A2C",
}
_DTYPES = ("b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
_DICT_ENTRY = re.compile(r"'([^']*)'[:,] (\w+)\(([^']*)")
_WIDTH = {
    "Box": re.compile(r"\((\d{1,9}),\), \w+\)"),
    "MultiBinary": re.compile(r"^[(\[]?(\d{1,9}),?[)\]]"),
}


@dataclass(frozen=True)
class Description:
    """The `data` of a model file."""

    data: dict[str, Any]

    def fields(self, name: str) -> dict[str, Any]:
        """Return the plain fields of an entry, or none if it is missing or of another type."""
        entry = self.data.get(name)
        entry = entry if isinstance(entry, dict) else {}
        return {key: value for key, value in entry.items() if key not in (":type:", _PICKLE)}

    @property
    def algorithm(self) -> str | None:
        """The name of the class that saved it, or of the known class that it derives from."""
        name = next((name for key, name in _ALGORITHMS.items() if key in self.data), None)
        if name != "PPO":
            return name
        modules = f"{self.policy[0]} {self.fields('rollout_buffer_class').get('__module__')}"
        if "sb3_contrib.common.maskable." in modules:
            return "MaskablePPO"
        # Only RecurrentPPO makes its buffer without naming the class.
        lacks_buffer = self.data.get("rollout_buffer_class", "") is None
        is_recurrent = "sb3_contrib.common.recurrent." in modules or lacks_buffer
        return "RecurrentPPO" if is_recurrent else name

    @property
    def policy(self) -> tuple[str, str | None]:
        """The module of the policy's class, and its name if it has a constructor of its own."""
        fields = self.fields("policy_class")
        named = re.match(r"<function (\w+)\.__init__ ", str(fields.get("__init__")))
        return str(fields.get("__module__")), named[1] if named else None

    @property
    def spaces(self) -> Spaces:
        """The sizes of its observations and actions."""
        seen, moves = self.fields("observation_space"), self.fields("action_space")
        is_discrete = self._type("action_space") == "Discrete" and str(moves.get("start", 0)) == "0"
        actions = _number(r"^(\d{1,9})$", moves.get("n")) if is_discrete else None
        if (kind := self._type("observation_space")) == "Dict":
            entries = _DICT_ENTRY.findall(str(seen.get("spaces")))
            widths = {key: _number(_WIDTH.get(part), text) for key, part, text in entries}
            return Spaces(widths, True, actions)
        width = _number(r"^\[(\d{1,9})\]$", seen.get("_shape")) if kind == "Box" else None
        return Spaces({OBSERVATION: width}, False, actions)

    @property
    def is_normalized(self) -> bool | None:
        """Whether it learned from a `VecNormalize`'s observations, or None if that is unknown.

        A model keeps its last observation as it saw it, and under `VecNormalize` an original too.
        """
        if self.data.get("_last_original_obs") is None:
            return False
        if self.saw_fractions is not None:
            return self.saw_fractions
        # Algorithms with a replay buffer keep an original even where there is no VecNormalize.
        return None if "buffer_size" in self.data else True

    @cached_property
    def saw_fractions(self) -> bool | None:
        """Whether its last observation has fractions, which ours never do. None if it has none."""
        entry, envs = self.data.get("_last_obs"), _number(r"^(\d{1,9})$", self.data.get("n_envs"))
        if not isinstance(entry, dict) or not envs:
            return None
        sizes = {envs * width for width in self.spaces.widths.values() if width}
        arrays = _arrays_in(str(entry.get(_PICKLE)), sizes)
        return any((one != one.round()).any() for one in arrays) if arrays else None

    @property
    def has_negative_bounds(self) -> bool:
        """Whether its space has negative bounds, a sign that a wrapper rescaled observations."""
        space = self.fields("observation_space")
        return "-" in f"{space.get('low')} {space.get('spaces')}"

    def _type(self, name: str) -> str | None:
        entry = self.data.get(name)
        text = str(entry.get(":type:")) if isinstance(entry, dict) else ""
        named = re.fullmatch(r"<class 'gym(?:nasium)?\.spaces\.\w+\.(\w+)'>", text)
        return named[1] if named else None


def _arrays_in(encoded: str, sizes: set[int]) -> list[Array]:
    """Find the arrays of these sizes among a pickle's constants, without running it."""
    try:
        constants = [value for _, value, _ in pickletools.genops(base64.b64decode(encoded))]
    except ValueError:
        return []
    texts = {value for value in constants if isinstance(value, str)}
    dtypes = [np.dtype(f"<{code}") for code in _DTYPES if code in texts]
    return [
        np.frombuffer(value, dtype)
        for value in constants
        for dtype in dtypes
        if isinstance(value, bytes | bytearray) and len(value) / dtype.itemsize in sizes
    ]


def _number(pattern: re.Pattern[str] | str | None, value: object) -> int | None:
    found = re.search(pattern, str(value)) if pattern else None
    return int(found[1]) if found else None
