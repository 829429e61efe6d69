"""The folder in which compiled code and long computations are kept.

Numba checks only a function's own file before it trusts its cache, so an edit to a rule would go
unnoticed by the kernels that call it. Here the cache folder is named after all the sources that a
kernel can depend on.
"""

import hashlib
import os
import tempfile
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

LAYERS = ("core", "games", "envs", "solvers", "agents", "evaluations")
"""The folders that hold compiled code. Each imports only from those before it."""


@cache
def source_hash(layer: str) -> str:
    """A digest of every source that the compiled code of `layer` can depend on."""
    digest = hashlib.sha256(numba.__version__.encode())
    for name in LAYERS[: LAYERS.index(layer) + 1]:
        spec = find_spec(f"twentyone.{name}")
        assert spec is not None and spec.origin is not None
        for path in sorted(Path(spec.origin).parent.rglob("*.py")):
            digest.update(path.read_bytes())  # even a file with no compiled code may hold a constant for some
    return digest.hexdigest()[:16]


def cache_root() -> Path:
    return Path(os.environ.get("TWENTYONE_CACHE") or os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("twentyone"))


@cache
def cache_folder(layer: str) -> Path | None:
    """A writable folder for what `layer` computes, or None where there is none."""
    folder = cache_root() / f"{layer}-{source_hash(layer)}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


class MendingCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache of one function, except that nothing wrong with its files can stop a program."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def holds_any(self) -> bool:
        return Path(self._cache_file._index_path).exists()

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # the disk is full, or the damaged index could not be replaced
            super().save_overload(sig, data)
