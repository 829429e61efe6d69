"""Showing a scene as text, as pixels or in a window."""

import os
import sys
import warnings
from collections.abc import Callable
from typing import Any

from ...core.errors import MissingExtra, require
from ...games.scene import Scene


def terminal_text(scene: Scene) -> str:
    """Return a scene as text, without suit symbols if standard output's encoding is not Unicode."""
    return scene.text(suits="utf" in (getattr(sys.stdout, "encoding", None) or "utf").lower())


class Display:
    """Renders scenes in one of Gymnasium's render modes. Without pygame, `human` prints text."""

    def __init__(self, mode: str | None, fps: int) -> None:
        self.mode, self.fps = mode, fps
        self.pygame: Any = None
        self.has_warned = False
        if mode == "human":
            os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
            try:
                self.pygame = require("pygame", "window")
                self.clock = self.pygame.time.Clock()
            except MissingExtra as error:
                warnings.warn(f"showing text, not a window, because {error}", stacklevel=2)

    def render(self, scene: Callable[[], Scene]) -> Any:
        """Return what an environment's `render` returns. With no render mode, return None and warn once."""
        if self.mode is not None:
            return self.show(scene())
        if not self.has_warned:
            self.has_warned = True
            warnings.warn("render() has nothing to show: make the environment with a render_mode", stacklevel=3)
        return None

    def show(self, scene: Scene) -> Any:
        from .picture import draw  # Pillow is slow to import

        if self.mode != "human":
            return terminal_text(scene) if self.mode == "ansi" else draw(scene)
        if self.pygame is None:
            print(terminal_text(scene))
            return None
        screen, frame = self.pygame.display, self.pygame.surfarray.make_surface(draw(scene).swapaxes(0, 1))
        screen.init()
        if screen.get_surface() is None or screen.get_surface().get_size() != frame.get_size():
            screen.set_mode(frame.get_size())
            screen.set_caption("twentyone")
        screen.get_surface().blit(frame, (0, 0))
        self.pygame.event.pump()
        screen.flip()
        self.clock.tick(self.fps)
        return None

    def close(self) -> None:
        if self.pygame is not None:
            self.pygame.display.quit()
