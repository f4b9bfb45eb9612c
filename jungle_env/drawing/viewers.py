"""Where `render_mode="human"` shows a game: in a notebook, a window or the terminal."""

import os
import sys
from importlib.util import find_spec
from typing import Any

from jungle_env.drawing.composition import draw_game
from jungle_env.drawing.raster import can_rasterize, to_array
from jungle_env.snapshot.data import Snapshot

FRAMES_PER_SECOND = 2
_UNSEEN_DRIVERS = ("dummy", "offscreen")


class Viewer:
    """Prints the game as text, which works everywhere."""

    def show(self, snapshot: Snapshot, text: str, ending: str | None = None) -> None:
        """Show a frame. `ending` is the headline of a game that was stopped early."""
        print(text, end="\n\n")

    def close(self) -> None:
        pass


class NotebookViewer(Viewer):
    """Shows the game in a notebook, as one picture that is updated in place."""

    def __init__(self) -> None:
        self._output: Any = None

    def show(self, snapshot: Snapshot, text: str, ending: str | None = None) -> None:
        from IPython.display import display

        picture = {"image/svg+xml": draw_game(snapshot, ending=ending), "text/plain": text}
        if self._output is None:
            self._output = display(picture, raw=True, display_id=True)
        else:
            self._output.update(picture, raw=True)


class WindowViewer(Viewer):
    """Shows the game in a pygame window. If someone closes it, the game goes on unseen."""

    def __init__(self, pygame: Any) -> None:
        self._pygame = pygame
        self._window: Any = None
        self._dismissed = False
        self._clock = pygame.time.Clock()

    def show(self, snapshot: Snapshot, text: str, ending: str | None = None) -> None:
        pygame = self._pygame
        for event in pygame.event.get():
            if event.type == pygame.WINDOWCLOSE and self._window and event.window == self._window:
                self.close()
        if self._dismissed:
            return
        pixels = to_array(draw_game(snapshot, ending=ending))
        frame = pygame.surfarray.make_surface(pixels.swapaxes(0, 1))
        if self._window is None:
            screen = frame.get_rect(size=pygame.display.get_desktop_sizes()[0]).scale_by(0.9)
            size = min(frame.get_size(), frame.get_rect().fit(screen).size)
            self._window = pygame.Window("Junglefeest", size, resizable=True)
        surface = self._window.get_surface()
        area = frame.get_rect().fit(surface.get_rect())
        surface.fill("white")
        surface.blit(pygame.transform.smoothscale(frame, area.size), area)
        self._window.flip()
        if pygame.display.get_driver() not in _UNSEEN_DRIVERS:
            self._clock.tick(FRAMES_PER_SECOND)

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
        self._window, self._dismissed = None, True


def best_viewer() -> Viewer:
    ipython = sys.modules.get("IPython")
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        return NotebookViewer()
    if can_rasterize() and find_spec("pygame"):
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import pygame

        if _has_screen(pygame):
            return WindowViewer(pygame)
    return Viewer()


def _has_screen(pygame: Any) -> bool:
    # The pygame that pygame-ce was forked from has no Window.
    if not hasattr(pygame, "Window"):
        return False
    # SDL would otherwise swallow the signal that asks the process to end.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    try:
        pygame.display.init()
    except pygame.error:
        return False
    # With no screen, SDL falls back on a driver that shows nothing.
    return pygame.display.get_driver() not in _UNSEEN_DRIVERS or "SDL_VIDEODRIVER" in os.environ
