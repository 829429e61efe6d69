"""Printing a notice when the user has to wait for Numba to compile."""

import multiprocessing
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

NOTICE = "note: twentyone is compiling, which takes some seconds. What is compiled is kept for next time."
_SECONDS_IN_SILENCE = 1.5


class _Announcer(event.Listener):  # type: ignore[misc]
    """A Numba listener that prints `NOTICE` once, when the package's total compile time becomes noticeable."""

    def __init__(self) -> None:
        self.kernels: set[Any] = set()
        self.seconds, self.has_spoken = 0.0, False

    def _speak(self) -> None:
        self.has_spoken = True
        if multiprocessing.parent_process():  # each worker of a sweep would say it again, over the progress bar
            return
        if sys.__stderr__:  # it is said from another thread, so it keeps out of any stream that a caller captures
            print(NOTICE, file=sys.__stderr__, flush=True)

    def _start(self) -> None:
        self._began, self._timer = time.monotonic(), threading.Timer(_SECONDS_IN_SILENCE - self.seconds, self._speak)
        self._timer.daemon = True
        if not self.has_spoken:
            self._timer.start()

    def _stop(self) -> None:
        self._timer.cancel()
        self.seconds += time.monotonic() - self._began

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Count the time spent waiting for another process to compile as compile time."""
        self._start()
        try:
            yield
        finally:
            self._stop()

    def on_start(self, happening: Any) -> None:
        if happening.data["dispatcher"] in self.kernels:
            self._start()

    def on_end(self, happening: Any) -> None:
        if happening.data["dispatcher"] in self.kernels:
            self._stop()


announcer = _Announcer()
event.register("numba:compile", announcer)
