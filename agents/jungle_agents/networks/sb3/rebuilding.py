"""Rebuilding the network of a stock policy from a saved model's description and tensors."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from jungle_agents.networks.sb3.description import Description
from jungle_env import JungleError
from jungle_env.errors import import_extra
from jungle_env.kernels.schema import Array

# Each algorithm's module of policies, with the class for a flat and for a Dict observation.
_ACTOR_CRITIC = (
    "stable_baselines3.common.policies",
    "ActorCriticPolicy",
    "MultiInputActorCriticPolicy",
)
_POLICIES = {
    "MaskablePPO": (
        "sb3_contrib.common.maskable.policies",
        "MaskableActorCriticPolicy",
        "MaskableMultiInputActorCriticPolicy",
    ),
    "PPO": _ACTOR_CRITIC,
    "A2C": _ACTOR_CRITIC,
    "DQN": ("stable_baselines3.dqn.policies", "DQNPolicy", "MultiInputPolicy"),
}
_EXTRACTORS = [
    f"<class 'stable_baselines3.common.torch_layers.{name}'>"
    for name in ("FlattenExtractor", "CombinedExtractor")
]
_ACTIVATION = re.compile(
    r"<class 'torch\.nn\.modules\.(?:activation|linear)\.(CELU|ELU|GELU|Hardshrink|Hardsigmoid"
    r"|Hardswish|Hardtanh|Identity|LeakyReLU|LogSigmoid|Mish|PReLU|ReLU|ReLU6|RReLU|SELU|Sigmoid"
    r"|SiLU|Softplus|Softshrink|Softsign|Tanh|Tanhshrink)'>"
)
# Those that are read here, and those that cannot change a discrete choice from flat inputs.
_KNOWN_KEYWORDS = {
    *("net_arch", "activation_fn", "features_extractor_class", "features_extractor_kwargs"),
    *("share_features_extractor", "normalize_images", "ortho_init"),
    *("optimizer_class", "optimizer_kwargs"),
    *("use_sde", "log_std_init", "full_std", "use_expln", "squash_output"),
}
_DEFAULT_WIDTHS = [64, 64]
_MAX_LAYERS = 1000
_CRITICS = ("mlp_extractor.value_net.", "value_net.", "q_net_target.")


class NotRebuilt(JungleError):
    """The model may be valid, but loading it needs its own code."""


@dataclass(frozen=True)
class Network:
    """Chooses moves by the layers of an actor or of a Q-network."""

    layers: Any
    gives_values: bool

    def __call__(self, inputs: Any, masks: Array) -> Any:
        flat = np.hstack(list(inputs.values())) if isinstance(inputs, dict) else inputs
        ratings = self.layers(import_extra("torch", "train").tensor(flat))
        return ratings if self.gives_values else _probabilities(ratings, masks)


def _probabilities(logits: Any, masks: Array) -> Any:
    """Compute a masked softmax with `predict`'s rounding, so that near ties fall the same way."""
    logits = logits - logits.logsumexp(dim=1, keepdim=True)
    legal = logits.masked_fill(import_extra("torch", "train").from_numpy(~masks), -np.inf)
    return (legal - legal.logsumexp(dim=1, keepdim=True)).softmax(dim=1)


def check_stock(model: Description) -> None:
    """Refuse a model whose moves depend on anything but layers that we know."""
    if (algorithm := model.algorithm) not in _POLICIES:
        raise NotRebuilt(
            f"its algorithm is {algorithm or 'unknown'}, and not one of {', '.join(_POLICIES)}"
        )
    module, flat, multi_input = _POLICIES[str(algorithm)]
    if model.policy != (module, multi_input if model.spaces.is_dict else flat):
        raise NotRebuilt(f"it has a custom policy, from the module {model.policy[0]!r:.100}")
    if not isinstance(model.data.get("policy_kwargs"), dict):
        raise NotRebuilt("it was saved without its policy_kwargs")
    keywords = model.fields("policy_kwargs")
    if (extractor := keywords.get("features_extractor_class", _EXTRACTORS[0])) not in _EXTRACTORS:
        raise NotRebuilt(f"it has a custom feature extractor, {extractor!s:.100}")
    if unknown := sorted(keywords.keys() - _KNOWN_KEYWORDS):
        raise NotRebuilt(f"its policy has the unknown keyword {unknown[0]!r:.100}")
    _activation(model)


def rebuilt(model: Description, tensors: dict[str, Any] | None) -> Network:
    """Rebuild the network of a stock model, if the file has exactly the expected tensors."""
    torch, is_dqn = import_extra("torch", "train"), model.algorithm == "DQN"
    if tensors is None:
        raise NotRebuilt("its policy holds other things than tensors")
    body = "q_net.q_net." if is_dqn else "mlp_extractor.policy_net."
    inputs = sum(width or 0 for width in model.spaces.widths.values())
    widths = [inputs, *_hidden_widths(model), model.spaces.actions]
    layers = torch.nn.Sequential()
    with torch.device("meta"):  # No memory is taken, and no random number is drawn.
        for before, after in pairwise(widths):
            layers.extend([torch.nn.Linear(before, after), getattr(torch.nn, _activation(model))()])
    del layers[-1]

    own, head = {}, f"{len(layers) - 1}."
    left = {name: tensor for name, tensor in tensors.items() if not name.startswith(_CRITICS)}
    for name, expected in layers.state_dict().items():
        in_head = name.startswith(head) and not is_dqn
        saved = "action_net." + name.removeprefix(head) if in_head else body + name
        own[name] = tensor = left.pop(saved, None)
        if tensor is None or _form(tensor) != _form(expected.to(torch.float32)) or tensor.is_meta:
            raise _altered(f"its tensor {saved} is missing, or is not what its settings say")
        if not tensor.isfinite().all():
            raise JungleError(f"its tensor {saved} holds numbers that are not finite")
    if left:
        raise _altered(f"it has the tensor {min(left)!r:.100}, which no stock policy has")
    layers.load_state_dict(own, assign=True)
    return Network(layers.requires_grad_(False).eval(), is_dqn)


def _altered(sign: str) -> JungleError:
    """Make the error for a changed policy, which the algorithm's own `load` would miss too."""
    return JungleError(
        f"{sign}. If the policy was changed after the model was made, write a factory that makes "
        "the model with the same change, calls set_parameters with the file, and returns the model"
    )


def _form(tensor: Any) -> tuple[Any, ...]:
    return tensor.shape, tensor.dtype, tensor.layout


def _activation(model: Description) -> str:
    if (given := model.fields("policy_kwargs").get("activation_fn")) is None:
        return "ReLU" if model.algorithm == "DQN" else "Tanh"
    if not (named := _ACTIVATION.fullmatch(str(given))):
        raise NotRebuilt(f"it has a custom activation function, {given!s:.100}")
    return named[1]


def _hidden_widths(model: Description) -> list[int]:
    widths = given = model.fields("policy_kwargs").get("net_arch")
    if given is None:
        return _DEFAULT_WIDTHS
    if isinstance(widths, list) and len(widths) == 1 and isinstance(widths[0], dict):
        widths = widths[0]  # The older spelling.
    if isinstance(widths, dict):
        widths = widths.get("pi", [])
    if isinstance(widths, str):  # NumPy's integers, as a sweep gives them, are no JSON.
        actor = re.search(r"(?:^|'pi': )\[([^\[\]{]*)\]", widths)
        widths = actor and [int(width) for width in re.findall(r"\b\d{1,9}\b", actor[1])]
    if not (
        isinstance(widths, list)
        and len(widths) <= _MAX_LAYERS
        and all(type(width) is int and 0 < width < 2**30 for width in widths)
    ):
        raise NotRebuilt(f"its net_arch is not a list of widths: {given!r:.100}")
    return widths
