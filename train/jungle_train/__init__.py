"""Training of agents: masked PPO, value learning and judges. It needs the `train` extra.

The names in `__all__` are the public interface. The modules behind them may change.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jungle_train.judge.making import train_judge
    from jungle_train.ppo.vec_env import VersusVecEnv
    from jungle_train.train_functions import train_ppo, train_value

__all__ = ["VersusVecEnv", "train_judge", "train_ppo", "train_value"]

_MODULES = {
    "VersusVecEnv": "ppo.vec_env",
    "train_judge": "judge.making",
    "train_ppo": "train_functions",
    "train_value": "train_functions",
}


def __getattr__(name: str) -> Any:
    # Importing on first use lets --help answer without waiting for PyTorch.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from jungle_env.errors import import_extra

    return getattr(import_extra(f"jungle_train.{_MODULES[name]}", "train"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
