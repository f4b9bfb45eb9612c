"""The render modes of the environments."""

from collections.abc import Sequence
from typing import Any

from jungle_env.drawing.composition import draw_game
from jungle_env.drawing.raster import can_rasterize, to_array
from jungle_env.drawing.viewers import FRAMES_PER_SECOND, Viewer, best_viewer
from jungle_env.errors import JungleError, suggest
from jungle_env.internal import snapshot_of
from jungle_env.state import State
from jungle_env.stepping.one_game import EventLog, GameStepper
from jungle_env.words.log import describe

RENDER_MODES = ("ansi", "human", "rgb_array")
# These can show text, which tells the events that led to the position.
NARRATED_MODES = ("ansi", "human")


def render_metadata(asked: str | None = None) -> dict[str, Any]:
    """Declare the render modes that work here, which checkers all try, and the one asked for.

    Gymnasium refuses to render an undeclared mode, which would hide the advice on what to install.
    """
    modes = RENDER_MODES if asked == "rgb_array" or can_rasterize() else NARRATED_MODES
    return {"render_modes": list(modes), "render_fps": FRAMES_PER_SECOND}


class Renderer:
    def __init__(self, mode: str | None) -> None:
        # Stable-Baselines3 asks every env for "rgb_array", so a missing extra is no fault yet.
        if mode not in (None, *RENDER_MODES):
            raise JungleError(f"unknown render_mode {mode!r}: {suggest(mode, RENDER_MODES)}")
        self.mode = mode
        self._viewer: Viewer | None = None

    def new_log(self) -> EventLog | None:
        """Make the event log that a stepper needs for this mode, if it needs one."""
        return EventLog() if self.mode in NARRATED_MODES else None

    def render_episode(self, episode: GameStepper) -> Any:
        log = episode.observer if isinstance(episode.observer, EventLog) else ()
        return self.render(episode.position, log, episode.early_ending)

    def render(self, state: State, log: Sequence[str] = (), ending: str | None = None) -> Any:
        """Render a state, after the events in `log`. `ending` heads a game that was stopped."""
        if self.mode is None:
            return None
        snapshot = snapshot_of(state)
        if self.mode == "rgb_array":
            return to_array(draw_game(snapshot, ending=ending))
        text = (
            "".join(f"- {line}\n" for line in log) + "\n" * bool(log) + describe(snapshot, ending)
        )
        if self.mode == "ansi":
            return text
        self._viewer = self._viewer or best_viewer()
        self._viewer.show(snapshot, text, ending)
        return None

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()
        self._viewer = None

    def __reduce__(self) -> tuple[Any, ...]:
        # A window cannot be copied, so a copy of an env opens its own.
        return Renderer, (self.mode,)
