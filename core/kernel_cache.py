"""How one kernel's machine code is kept on disk, and shared between processes."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock, Timeout
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock

from .compile_notice import announcer

_LONGEST_WAIT = 60
"""Seconds to wait for another process's lock. A process that holds one for longer may have been suspended."""


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's on-disk cache of one function, changed so that a damaged or unwritable file never stops a program."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        # Numba reads this setting as it makes a cache. It is global, so one thread at a time may change it.
        with global_compiler_lock:
            before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                super().__init__(function)
            finally:
                numba.config.CACHE_DIR = before

    def holds(self, signature: Any, target_context: Any) -> bool:
        try:
            return self._cache_file.load(self._index_key(signature, target_context.codegen())) is not None
        except Exception:  # unpickling a damaged file can raise anything
            return False

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # the disk is full, or the damaged index could not be replaced
            super().save_overload(sig, data)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the kernel's file lock, so that another process that needs it waits, and then finds it in the cache."""
        lock = FileLock(f"{self._cache_file._index_path}.lock")
        with global_compiler_lock, ExitStack() as stack:
            with suppress(OSError, NotImplementedError):  # without the lock, each compiles for itself
                try:
                    stack.enter_context(lock.acquire(blocking=False))
                except Timeout:
                    with announcer.waiting():
                        stack.enter_context(lock.acquire(_LONGEST_WAIT))
            yield


def attach_cache(folder: Path, kernel: Any) -> None:
    """Make a kernel cache its machine code in `folder`, and compile under a lock that processes share."""
    kernel._cache = KernelCache(kernel.py_func, folder)
    kernel.compile = kernel._cache.locked()(kernel.compile)


def has_cache(kernel: Any) -> bool:
    return isinstance(kernel._cache, KernelCache)


def is_cached(kernel: Any, signature: Any) -> bool:
    return has_cache(kernel) and bool(kernel._cache.holds(signature, kernel.targetctx))
