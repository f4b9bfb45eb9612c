"""Module paths, names and fields of earlier releases, which pickles and `EnvSpec`s still use."""

import sys
from dataclasses import MISSING, fields
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# The old module, its new home, and the classes that have another name there.
MOVED: dict[str, tuple[str, dict[str, str]]] = {
    "jungle_agents.advice": ("jungle_agents.judges.chances", {}),
    "jungle_agents.policy": ("jungle_agents.networks.policy", {}),
    "jungle_agents.sb3": ("jungle_agents.networks.sb3", {}),
    **{
        f"jungle_agents.sb3.{name}": (f"jungle_agents.networks.sb3.{name}", {})
        for name in ("agent", "inputs", "live", "rebuilding")
    },
    "jungle_agents.user_networks": ("jungle_agents.networks.user_networks", {}),
    "jungle_env.aec": ("jungle_env.envs.aec", {}),
    "jungle_env.batch": ("jungle_env.envs.batch", {}),
    "jungle_env.episode": ("jungle_env.stepping.one_game", {"Episode": "GameStepper"}),
    "jungle_env.gym_env": ("jungle_env.envs.gym_env", {}),
    "jungle_env.opponents": ("jungle_env.stepping.agents", {"Opponent": "SeatedAgent"}),
    "jungle_env.recycling": ("jungle_env.runtime.reused_buffers", {}),
    "jungle_env.rendering": ("jungle_env.envs.rendering", {}),
    "jungle_env.settings": ("jungle_env.stepping.settings", {}),
    "jungle_env.slots": ("jungle_env.stepping.many_games", {"Slots": "BatchStepper"}),
    "jungle_env.support": ("jungle_env.runtime", {}),
    "jungle_env.support.process_state": ("jungle_agents.loading.outside.process_state", {}),
    "jungle_env.support.reused_buffers": ("jungle_env.runtime.reused_buffers", {}),
    "jungle_env.vector_env": ("jungle_env.envs.vector_env", {}),
    "jungle_train.vec_env": ("jungle_train.ppo.vec_env", {}),
    "jungle_eval.comparing": ("jungle_eval.tournaments.compare", {}),
    "jungle_eval.habits": ("jungle_eval.results", {}),
    "jungle_eval.ratings": ("jungle_eval.results", {}),
}


class _MovedModules:
    """Imports an old path as a module that holds what the new one does."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        home, renamed = MOVED[module.__name__]
        names = vars(import_module(home))
        vars(module).update(names | vars(module) | {old: names[renamed[old]] for old in renamed})


def fill_in_newer_fields(self: Any, state: dict[str, Any]) -> None:
    """A dataclass's `__setstate__`. A default that a factory makes is not found on the class."""
    for field in fields(self):
        if field.default_factory is not MISSING:
            vars(self)[field.name] = field.default_factory()
    vars(self).update(state)


def resolve_old_paths() -> None:
    sys.meta_path.insert(0, _MovedModules())
