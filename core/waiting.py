"""Sparing a user the wait for the compiler where little work is asked for, and explaining it where it comes."""

import sys
import threading
import time
from collections import defaultdict
from typing import Any

from numba.core import event

from .cache import MendingCache

NOTICE = "note: twentyone is compiling, which takes some seconds. What is compiled is kept for next time."
ROWS_IN_PYTHON = 20_000
"""How many observations a kernel is given, in all, before it is worth compiling."""
_SECONDS_IN_SILENCE = 1.5
_spent: dict[Any, float] = defaultdict(float)


def runs_as_python(kernel: Any, share: float) -> bool:
    """Whether a call should go to `kernel.py_func`, which gives the same result with no wait.

    It should while the kernel is neither compiled nor cached, until such calls' shares add up to 1.
    """
    if not hasattr(kernel, "py_func") or _spent[kernel] >= 1:  # the first with NUMBA_DISABLE_JIT=1
        return False
    is_cached = not _spent[kernel] and isinstance(kernel._cache, MendingCache) and kernel._cache.holds_any()
    _spent[kernel] += 1 if kernel.signatures or is_cached else share
    return _spent[kernel] < 1


def soonest(kernel: Any, share: float) -> Any:
    """The kernel, or the same in plain Python."""
    return kernel.py_func if runs_as_python(kernel, share) else kernel


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once that the package is compiling, as soon as all its compiling has taken long enough to notice."""

    def __init__(self) -> None:
        self.kernels: set[Any] = set()
        self.seconds, self.has_spoken = 0.0, False

    def speak(self) -> None:
        self.has_spoken = True
        if sys.__stderr__:  # it is said from another thread, so it keeps out of any stream that a caller captures
            print(NOTICE, file=sys.__stderr__, flush=True)

    def on_start(self, happening: Any) -> None:
        if happening.data["dispatcher"] in self.kernels:
            self._began, self._timer = time.monotonic(), threading.Timer(_SECONDS_IN_SILENCE - self.seconds, self.speak)
            self._timer.daemon = True
            if not self.has_spoken:
                self._timer.start()

    def on_end(self, happening: Any) -> None:
        if happening.data["dispatcher"] in self.kernels:
            self._timer.cancel()
            self.seconds += time.monotonic() - self._began


_announcer = _Announcer()
event.register("numba:compile", _announcer)


def announce_compiling(kernel: Any) -> None:
    _announcer.kernels.add(kernel)
