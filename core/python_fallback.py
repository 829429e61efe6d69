"""Running kernels as plain Python while they have no machine code, so that a user need not wait for Numba.

A kernel's Python source gives the same result as its machine code. Small work runs that way. If it goes on for long,
another process compiles the kernel meanwhile, and the machine code takes over when it is in the cache.
"""

import os
import pickle
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, cast

import numba

from .background import BackgroundCompiler
from .compiled import entry_point
from .kernel_cache import has_cache, is_cached

ROWS_IN_PYTHON = 20_000
"""The most observations that plain Python handles in one call. A larger batch waits for the compiler."""
SECONDS_BEFORE_COMPILING = 0.5
"""How long kernels run as plain Python, in all, before they are worth compiling."""


class _Interpreter:
    """Runs kernels as plain Python for as long as they have no machine code."""

    def __init__(self) -> None:
        self.ready: set[Any] = set()
        """The kernels to call directly: they have machine code, or are to be compiled in this process."""
        self.start_afresh()

    def start_afresh(self) -> None:
        self._signatures: dict[Any, Any] = {}
        """The argument types of each kernel that is running as plain Python."""
        self._seconds = 0.0
        self._compiler: BackgroundCompiler | None = None
        self._lock = threading.Lock()

    def call(self, kernel: Any, *arguments: Any) -> Any:
        with self._lock:
            if kernel not in self._signatures:
                self._meet(kernel, tuple(map(numba.typeof, arguments)))
            self._attend_to_compiling()
        if kernel in self.ready:
            return kernel(*arguments)
        began = time.perf_counter()
        result = kernel.py_func(*arguments)
        self._seconds += time.perf_counter() - began
        return result

    def _meet(self, kernel: Any, signature: Any) -> None:
        if signature in kernel.overloads or is_cached(kernel, signature):
            self.ready.add(kernel)
        else:
            self._signatures[kernel] = signature

    def _attend_to_compiling(self) -> None:
        if self._compiler is None:
            if self._signatures and self._seconds >= SECONDS_BEFORE_COMPILING:
                self._start_compiling()
        elif self._compiler.has_ended:
            self._compiler.stop()
            self._hand_over(self._compiler.kernels)

    def _start_compiling(self) -> None:
        if all(map(has_cache, self._signatures)):
            with suppress(OSError, pickle.PicklingError):
                self._compiler = BackgroundCompiler(self._signatures)
        if self._compiler is None:
            self._hand_over(list(self._signatures))

    def _hand_over(self, kernels: list[Any]) -> None:
        """Stop running `kernels` as plain Python. Any that is not in the cache compiles here on its next call."""
        self.ready.update(kernels)
        for kernel in kernels:
            del self._signatures[kernel]
        self._compiler, self._seconds = None, 0.0


_interpreter = _Interpreter()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_interpreter.start_afresh)


def jit_or_python(kernel: Any, is_small: bool = True) -> Callable[..., Any]:
    """Return a callable that runs `kernel` as plain Python until its machine code is ready.

    If the kernel is already known to be ready, or the work is too large for plain Python (`is_small` is false), the
    kernel itself is returned.
    """
    if not is_small or kernel in _interpreter.ready or not hasattr(kernel, "py_func"):  # NUMBA_DISABLE_JIT=1
        return cast(Callable[..., Any], kernel)
    return partial(_interpreter.call, kernel)


def kernel_attribute(owner: object, name: str, kernel: Any, is_small: bool = True) -> Callable[..., Any]:
    """Return a function that runs `kernel` as `jit_or_python` does, for `owner` to keep as its attribute `name`.

    The machine code then replaces that attribute, so that later calls have no overhead.
    """

    def at_first(*arguments: Any) -> Any:
        if (stand_in := jit_or_python(kernel, is_small)) is not kernel:
            return stand_in(*arguments)
        vars(owner)[name] = entry_point(kernel, *arguments)
        return vars(owner)[name](*arguments)

    return at_first
