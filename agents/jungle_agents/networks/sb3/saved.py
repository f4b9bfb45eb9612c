"""Loading a `model.zip` as an agent, or else showing a factory that would load it."""

import warnings
from pathlib import Path
from typing import Any

from jungle_agents.networks.sb3.agent import ModelAgent
from jungle_agents.networks.sb3.archive import damaged, read_archive, read_tensors
from jungle_agents.networks.sb3.description import Description
from jungle_agents.networks.sb3.inputs import Inputs, given_statistics
from jungle_agents.networks.sb3.rebuilding import NotRebuilt, check_stock, rebuilt
from jungle_env import Game, JungleError

_IN_SB3 = ("PPO", "A2C", "DQN")
_RAW = "add ,normalize=false to its name"


def saved_agent(path: Path, game: Game, seed: int, normalize: Any = None) -> ModelAgent:
    """Make the agent of a model file."""
    data, policy = read_archive(path)
    model = Description(data)
    for entry in ("policy_class", "observation_space", "action_space"):
        if not model.fields(entry):
            raise damaged(f"its data has no {entry}")
    model.spaces.check_kinds()
    names_pickle = isinstance(normalize, str | Path)
    lacks_statistics = names_pickle or (normalize is None and model.is_normalized)
    try:
        check_stock(model)
        if names_pickle:
            raise NotRebuilt("VecNormalize saves its statistics as a pickle")
        if lacks_statistics:
            sign = (
                "it learned from rescaled observations, as under VecNormalize"
                if model.saw_fractions
                else "its file leaves open whether observations or only rewards were normalised "
                f"(if only rewards, {_RAW}), but it was trained under VecNormalize"
            )
            raise NotRebuilt(f"{sign}, whose statistics are in a pickle of their own")
        model.spaces.check_sizes(game)
        network = rebuilt(model, read_tensors(policy))
    except NotRebuilt as cause:
        statistics = str(normalize) if names_pickle else str(path.with_name("vecnormalize.pkl"))
        lines = _factory(model, path, statistics if lacks_statistics else None, normalize is False)
        raise JungleError(
            f"{cause}. Loading it takes unpickling, which can run any code, so it is left to you. "
            f"If you trust the file, save these lines as sb3_agent.py and name the agent "
            f"sb3_agent.py:make\n\n{lines}"
        ) from None
    if normalize is None and model.saw_fractions:
        warnings.warn(
            f"{path} is played on raw observations, but learned from ones that a wrapper rescaled. "
            "Repeat that change in a factory, with jungle_train.integrations.TorchAgent.",
            stacklevel=1,
        )
    elif normalize is None and (model.is_normalized is None or model.has_negative_bounds):
        warnings.warn(
            f"{path} is played on raw observations, but its file leaves open whether it learned "
            f"from rescaled ones. If it did not, {_RAW}. If it did, it needs its VecNormalize, as "
            "in jungle_agents.load(path, game, normalize=env), or the wrapper that rescaled them.",
            stacklevel=1,
        )
    return ModelAgent(network, Inputs(model.spaces, given_statistics(normalize)), game, seed)


def _factory(model: Description, path: Path, statistics: str | None, is_raw: bool) -> str:
    algorithm = model.algorithm or "YourAlgorithm"
    package = "stable_baselines3" if algorithm in _IN_SB3 else "sb3_contrib"
    imports = ["import jungle_agents"]
    imports += [f"from {package if model.algorithm else 'your_module'} import {algorithm}"]
    parameters, option = f"path={str(path)!r}", ", normalize=False" if is_raw else ""
    body = [f"model = {algorithm}.load(path, device='cpu')"]
    if statistics:
        imports.insert(0, "import pickle")
        parameters, option = f"{parameters}, statistics={statistics!r}", ", normalize=env"
        body += ["with open(statistics, 'rb') as file:", "    env = pickle.load(file)"]
    body.append(f"return jungle_agents.load(model, game{option})")
    definition = f"def make(game, seed, {parameters}):"
    return "\n".join([*imports, "", definition, *(f"    {line}" for line in body)])
