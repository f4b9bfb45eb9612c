"""How agents learn. It needs the `train` extra.

The names in `__all__` are the public interface. The modules behind them may change.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jungle_train.ppo.vec_env import VersusVecEnv

__all__ = ["VersusVecEnv"]


def __getattr__(name: str) -> Any:
    # Importing on first use lets --help answer without waiting for PyTorch.
    if name != "VersusVecEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from jungle_env.errors import import_extra

    return import_extra("jungle_train.ppo.vec_env", "train").VersusVecEnv
