"""A model in memory as an agent. It plays by its own policy, whatever that is made of."""

import inspect
import sys
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary

from jungle_agents.agent import Agent
from jungle_agents.networks.sb3.agent import ModelAgent
from jungle_agents.networks.sb3.inputs import (
    OBSERVATION,
    Inputs,
    Spaces,
    Statistics,
    given_statistics,
)
from jungle_agents.networks.user_networks import evaluating
from jungle_env import Game, JungleError, State
from jungle_env.errors import import_extra
from jungle_env.kernels.schema import Array


def as_factory(source: Any) -> Any:
    """Wrap a model that has no `act` of its own in a `LiveModel`, and leave all else as it is."""
    if _is_a(source, "policies", "BasePolicy") and not hasattr(source, "act"):
        raise JungleError("give the model, not its policy, which does not know of a VecNormalize")
    is_model = _is_a(source, "base_class", "BaseAlgorithm") and not hasattr(source, "act")
    return LiveModel(source) if is_model else source


class LiveModel:
    """A factory for a model. It leaves out the env and the buffers, so a worker can be sent it."""

    def __init__(self, model: Any) -> None:
        self.__name__, self._policy = type(model).__name__, model.policy
        env = model.get_vec_normalize_env()
        self._statistics = None if env is None else Statistics(env)
        self._lacks_statistics = env is None and _learned_from_rescaled(model)

    def __call__(self, game: Game, seed: int, normalize: Any = None) -> Agent:
        spaces = _spaces(self._policy)
        spaces.check_kinds()
        spaces.check_sizes(game)
        if normalize is None and self._lacks_statistics:
            raise JungleError(
                "it learned from rescaled observations, but has no VecNormalize now. Give it, as "
                "in jungle_agents.load(model, game, normalize=env), or give normalize=False to "
                "play on raw observations"
            )
        statistics = self._statistics if normalize is None else given_statistics(normalize)
        inputs = Inputs(spaces, statistics)
        if hasattr(self._policy, "lstm_actor"):
            return RecurrentAgent(self._policy, inputs, game, seed)
        return ModelAgent(LivePolicy(self._policy), inputs, game, seed)


class LivePolicy:
    """Scores actions so that `predict`'s choice wins, or if it is illegal, the best legal one."""

    def __init__(self, policy: Any) -> None:
        self._policy = policy
        self._takes_masks = "action_masks" in inspect.signature(policy.predict).parameters
        raters = ("get_distribution", "q_net", "quantile_net", "action_net")
        if not self._takes_masks and not any(hasattr(policy, name) for name in raters):
            raise JungleError(
                f"its {type(policy).__name__} rates actions in no way that we know; give a "
                "function that does to jungle_train.integrations.TorchAgent"
            )

    def __call__(self, inputs: Any, masks: Array) -> Any:
        keywords = {"action_masks": masks} if self._takes_masks else {}
        with evaluating(self._policy):
            actions = self._policy.predict(inputs, deterministic=True, **keywords)[0]
            chosen = (actions[:, None] == np.arange(masks.shape[1])) & masks
            if chosen.any(axis=1).all():
                return import_extra("torch", "train").from_numpy(chosen).float()
            ratings = self._ratings(self._policy.obs_to_tensor(inputs)[0])
            return ratings.masked_fill(ratings.new_tensor(chosen).bool(), np.inf)

    def _ratings(self, seen: Any) -> Any:
        policy = self._policy
        if hasattr(policy, "get_distribution"):
            return policy.get_distribution(seen).distribution.logits
        if hasattr(policy, "q_net"):
            return policy.q_net(seen)
        if hasattr(policy, "quantile_net"):
            return policy.quantile_net(seen).mean(dim=1)
        return policy.action_net(policy.extract_features(seen, policy.features_extractor))


class RecurrentAgent:
    """Plays by a recurrent policy, and keeps one seat's hidden state until `reset`."""

    def __init__(self, policy: Any, inputs: Inputs, game: Game, seed: int) -> None:
        self._policy, self._agent = policy, ModelAgent(self._rate, inputs, game, seed)
        self.reset(seed)

    def reset(self, seed: int) -> None:
        """Forget the last game."""
        torch = import_extra("torch", "train")
        blank = torch.zeros(self._policy.lstm_hidden_state_shape, device=self._policy.device)
        self._hidden = blank, blank

    def act(self, state: State) -> int:
        """Choose the action for this seat's next decision. See `Agent.act`."""
        return self._agent.act(state)

    def _rate(self, inputs: Any, masks: Array) -> Any:
        with evaluating(self._policy):
            seen, starts = self._policy.obs_to_tensor(inputs)[0], self._hidden[0].new_zeros(1)
            choice, self._hidden = self._policy.get_distribution(seen, self._hidden, starts)
            return choice.distribution.logits


def _is_a(source: Any, module: str, name: str) -> bool:
    """Check for a Stable-Baselines3 class, without importing that library."""
    imported = sys.modules.get(f"stable_baselines3.common.{module}")
    return isinstance(source, getattr(imported, name, ()))


def _spaces(policy: Any) -> Spaces:
    seen, moves = policy.observation_space, policy.action_space
    parts = seen.spaces if isinstance(seen, Dict) else {OBSERVATION: seen}
    widths = {
        key: part.shape[0] if isinstance(part, Box | MultiBinary) and len(part.shape) == 1 else None
        for key, part in parts.items()
    }
    actions = int(moves.n) if isinstance(moves, Discrete) and moves.start == 0 else None
    return Spaces(widths, isinstance(seen, Dict), actions)


def _learned_from_rescaled(model: Any) -> bool:
    """Whether the model's last observation has fractions, which ours never do."""
    seen, original = (vars(model).get(name) for name in ("_last_obs", "_last_original_obs"))
    if seen is None:
        # Algorithms with a replay buffer keep an original even where there is no VecNormalize.
        return original is not None and not hasattr(model, "replay_buffer")
    return any((part % 1).any() for part in (seen.values() if isinstance(seen, dict) else [seen]))
