"""Making a researcher's own PyTorch module from its factory, and checking it before use."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from jungle_agents.kernels.dense import MAX_WIDTH
from jungle_agents.loading.global_seeds import seeded_globals
from jungle_agents.loading.specs import Spec, parse_factory
from jungle_agents.loading.user_bots import opened_factory
from jungle_agents.networks.user_networks import (
    ModuleAgent,
    module_features,
    module_inputs,
    module_tensors,
    restore_module,
)
from jungle_agents.networks.weights_file import MAX_FILE_BYTES, Weights
from jungle_env import Game, JungleError
from jungle_env.errors import import_extra

Network = str | Spec | Callable[[Game], Any]

_PROBE_ROWS = 3


def make_network(network: Network, game: Game) -> tuple[Any, int]:
    """Make a module, check that it can be trained and saved, and count its output features."""
    torch = import_extra("torch", "train")
    with _opened(network) as factory:
        module, width = _made(factory, game)
        # A second copy tries a backward pass and a reload, before training spends any time.
        with seeded_globals(1):
            twin, _ = _made(factory, game)
            if twin is module or set(twin.parameters()) & set(module.parameters()):
                raise JungleError("its factory must make a new module each time that it is called")
            _try_training(twin, game, width)
        tensors = module_tensors(module)
        if sum(tensor.nbytes for tensor in tensors.values()) > MAX_FILE_BYTES - 2**20:
            raise JungleError(f"it is too large for a weights file of {MAX_FILE_BYTES >> 20} MiB")
        restore_module(twin, tensors)
        if not torch.allclose(_probe(module, game), _probe(twin, game), atol=1e-5):
            raise JungleError(
                "it depends on random or changing numbers that are not in its state_dict, so it "
                "could not be loaded again; keep them with register_buffer"
            )
    return module, width


def module_agent(
    weights: Weights,
    game: Game,
    seed: int,
    network: Network | None = None,
    sample: bool = False,
) -> ModuleAgent:
    """Make the agent of a weights file. The network that the file names is never run."""
    header, layers, tensors = weights
    if network is None:
        settings = header.training.get("settings")
        trained_with = settings.get("network") if isinstance(settings, dict) else None
        hint = f" (its file says {trained_with!r:.200})" if isinstance(trained_with, str) else ""
        raise JungleError(
            "it was trained with a network of its own, whose code runs only if you name it: add "
            f",network=FILE.py:FACTORY to the agent's name{hint}"
        )
    import_extra("torch", "train")
    with _opened(network) as factory, seeded_globals(0):
        module, width = _made(factory, game)
        restore_module(module, tensors)
        if width != len(layers[0][0]):
            raise JungleError(f"it gives {width} features, but was saved with {len(layers[0][0])}")
    module.eval()
    return ModuleAgent(module, layers, game, seed, sample)


@contextmanager
def _opened(network: Network) -> Iterator[Callable[[Game], Any]]:
    """Yield the network's factory, and add the network's name to any error in the block."""
    name = network.text if isinstance(network, Spec) else getattr(network, "__name__", network)
    try:
        if callable(network):
            yield network
        else:
            spec = network if isinstance(network, Spec) else parse_factory(str(network))
            with opened_factory(spec) as factory:
                yield factory
    except JungleError as error:
        raise JungleError(f"network {name!r}: {error}") from error
    except (Exception, SystemExit) as error:
        raise JungleError(f"network {name!r}: raised {type(error).__name__}: {error}") from error


def _made(factory: Callable[[Game], Any], game: Game) -> tuple[Any, int]:
    torch, module = import_extra("torch", "train"), factory(game)
    if not isinstance(module, torch.nn.Module):
        raise JungleError(f"its factory must return a torch.nn.Module, not {type(module).__name__}")
    features = _probe(module, game)  # This also gives a lazy layer its shape.
    if not features.isfinite().all():
        raise JungleError("it gives features that are not finite")
    if not torch.allclose(features, _probe(module, game), atol=1e-5):
        raise JungleError("it must give the same features every time in evaluation mode")
    return module, features.shape[1]


def _try_training(module: Any, game: Game, width: int) -> None:
    torch, was_training = import_extra("torch", "train"), module.training
    observations = np.tile(game.new_state().observation(0), (2, 1))
    try:
        with torch.enable_grad():
            features = module.train()(module_inputs(module, observations))
            if not torch.is_tensor(features) or features.shape != (2, width):
                raise JungleError(f"it must return one tensor of shape (2, {width}), as in play")
            if features.requires_grad:
                features.sum().backward()
    except Exception as error:
        raise JungleError(f"it fails in training mode: {type(error).__name__}: {error}") from error
    for name, parameter in module.named_parameters():
        if parameter.grad is not None and parameter.grad.is_sparse:
            raise JungleError(f"its {name} has a sparse gradient, which Adam does not take")
    module.train(was_training)


def _probe(module: Any, game: Game) -> Any:
    torch, features = import_extra("torch", "train"), None
    observation = game.new_state().observation(0)
    # With one row, a module that squeezes its batch away shows itself.
    for rows in (1, _PROBE_ROWS):
        try:
            features = module_features(module, np.tile(observation, (rows, 1)))
        except Exception as error:
            raise JungleError(
                f"it fails on float32 observations of shape {(rows, len(observation))}: "
                f"{type(error).__name__}: {error}"
            ) from error
        if not torch.is_tensor(features):
            raise JungleError(f"it must return one tensor, not a {type(features).__name__}")
        shape = tuple(features.shape)
        fits = len(shape) == 2 and shape[0] == rows and 1 <= shape[1] <= MAX_WIDTH
        if not fits or features.dtype != torch.float32:
            raise JungleError(
                f"it must return float32 features of shape ({rows}, k), with k from 1 to "
                f"{MAX_WIDTH}, not {features.dtype} of shape {shape}"
            )
    return features
