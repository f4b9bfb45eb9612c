"""The render modes of the environments."""

from typing import Any

from jungle_env.errors import JungleError, suggest
from jungle_env.state import State

RENDER_MODES = ("ansi", "human")


class Renderer:
    def __init__(self, mode: str | None) -> None:
        # Stable-Baselines3 asks every environment for "rgb_array", drawn or not.
        if mode not in (None, "rgb_array", *RENDER_MODES):
            raise JungleError(f"unknown render_mode {mode!r}: {suggest(mode, RENDER_MODES)}")
        self.mode = mode

    def render(self, state: State) -> Any:
        if self.mode == "ansi":
            return str(state)
        if self.mode == "human":
            print(state, end="\n\n")
        return None

    def close(self) -> None:
        pass
