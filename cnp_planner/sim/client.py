"""A connection to a pybullet engine of one's own."""

import os
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

STDERR = 2
WINDOW_VIEW = (1.3, -40.0, -25.0, (0.3, 0.0, 0.35))  # Distance in metres, yaw and pitch in degrees, and the target.


@contextmanager
def _muted_stderr() -> Iterator[None]:
    """Discard what C code writes there, which replacing `sys.stderr` does not."""
    with open(os.devnull, "wb") as nowhere:
        saved = os.dup(STDERR)
        os.dup2(nowhere.fileno(), STDERR)
        try:
            yield
        finally:
            os.dup2(saved, STDERR)
            os.close(saved)


with _muted_stderr():  # Importing it prints its build time.
    import pybullet

EngineError = pybullet.error
"""What pybullet raises, as on any call after the user has closed its window."""


class Client:
    """pybullet's functions, bound to a new engine. It disconnects on `close`, or else when it is collected.

    pybullet gives a closed engine's number to the next one, so a closed client must refuse every call.
    """

    def __init__(self, gui: bool) -> None:
        if gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):  # pybullet would end the process.
            raise RuntimeError("cannot open a window: there is no display (DISPLAY is not set)")
        self._id = pybullet.connect(pybullet.GUI if gui else pybullet.DIRECT)
        if self._id < 0:
            raise RuntimeError("pybullet could not start an engine")
        self.close = weakref.finalize(self, _disconnect, self._id)
        if gui:
            self.configureDebugVisualizer(pybullet.COV_ENABLE_GUI, False)
            self.resetDebugVisualizerCamera(*WINDOW_VIEW)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if not self.close.alive:
            raise RuntimeError("the simulator is closed")
        return partial(getattr(pybullet, name), physicsClientId=self._id)


def _disconnect(client: int) -> None:
    if pybullet.isConnected(client):  # The user may have closed the window.
        pybullet.disconnect(client)
