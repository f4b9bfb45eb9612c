"""A researcher's own PyTorch module as the body of a policy. PyTorch is imported on first use."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from jungle_agents.networks.agent import NetworkAgent
from jungle_agents.networks.weights_file import Layers, ModuleTensors
from jungle_env import Game, JungleError
from jungle_env.errors import import_extra
from jungle_env.kernels.schema import Array


class ModuleAgent(NetworkAgent):
    """Plays by a module's features and one linear head, always in evaluation mode."""

    def __init__(
        self, module: Any, layers: Layers, game: Game, seed: int, sample: bool = False
    ) -> None:
        super().__init__(game, seed, sample)
        self.module = module
        self.set_layers(layers)

    def set_layers(self, layers: Layers) -> None:
        """Play by this head from now on."""
        actions = len(self.game.action_names)
        if [len(bias) for _, bias in layers] != [actions]:
            raise JungleError(f"a module's head must be one layer with {actions} outputs")
        self._weight, self._bias = (np.array(part, np.float32) for part in layers[0])

    def logits(self, observations: Array, masks: Array) -> Array:
        torch = import_extra("torch", "train")
        try:
            features = module_features(self.module, observations).float().cpu()
        except Exception as error:
            raise JungleError(f"the network raised {type(error).__name__}: {error}") from error
        if not features.isfinite().all():
            raise JungleError("the network gave features that are not finite")
        return (features @ torch.from_numpy(self._weight) + torch.from_numpy(self._bias)).numpy()


def module_tensors(module: Any) -> ModuleTensors:
    """Copy a module's parameters and buffers. One that is shared stands under each name."""
    torch, tensors = import_extra("torch", "train"), {}
    for name, tensor in module.state_dict().items():
        if not torch.is_tensor(tensor) or tensor.is_complex() or tensor.layout != torch.strided:
            raise JungleError(f"its {name} cannot be saved: it is not a dense, real tensor")
        saved = tensor.float() if tensor.dtype == torch.bfloat16 else tensor
        tensors[name] = saved.detach().cpu().numpy().copy()
    return tensors


def restore_module(module: Any, tensors: ModuleTensors) -> None:
    """Put saved tensors into a module, or say why they do not fit it."""
    torch, own = import_extra("torch", "train"), module_tensors(module)
    faults = [f"it has no {name}" for name in sorted(tensors) if name not in own]
    for name, tensor in own.items():
        if name not in tensors:
            faults.append(f"its {name} was not saved")
        elif tensor.shape != (shape := tensors[name].shape):
            faults.append(f"its {name} has the shape {tensor.shape}, but was saved as {shape}")
        elif (tensor.dtype.kind == "f") != (tensors[name].dtype.kind == "f"):
            faults.append(f"its {name} is {tensor.dtype}, but was saved as {tensors[name].dtype}")
    if not faults:
        module.load_state_dict({name: torch.tensor(tensors[name]) for name in own})
        faults = [
            f"its {name} is shared with another tensor, but was saved apart"
            for name, tensor in module_tensors(module).items()
            if tensor.dtype == tensors[name].dtype and not np.allclose(tensor, tensors[name], 0.01)
        ]
    if faults:
        more = f"; and {len(faults) - 3} more" if len(faults) > 3 else ""
        raise JungleError(f"the module does not fit the saved one: {'; '.join(faults[:3])}{more}")


def module_features(module: Any, observations: Array) -> Any:
    """Run a module on observations in evaluation mode."""
    with evaluating(module):
        return module(module_inputs(module, observations))


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Put a module into evaluation mode without gradients, and restore its modes afterwards."""
    modes = {part: part.training for part in module.modules()}
    if any(modes.values()):
        module.eval()
    try:
        with import_extra("torch", "train").no_grad():
            yield
    finally:
        if any(modes.values()):
            module.train(modes[module])  # It may have work of its own to undo, as LoRA has.
            for part, mode in modes.items():
                part.training = mode


def module_inputs(module: Any, observations: Array) -> Any:
    torch = import_extra("torch", "train")
    device = next((tensor.device for tensor in module.parameters()), None)
    return torch.tensor(observations, dtype=torch.float32, device=device)
