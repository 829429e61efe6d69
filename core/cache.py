"""The folder in which compiled code and long computations are kept.

Numba checks only a function's own file before it trusts its cache, so an edit to a rule would go
unnoticed by the kernels that call it. Here the cache folder is named after the code of all the
sources that a kernel can depend on.
"""

import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numba
from platformdirs import user_cache_path

LAYERS = ("core", "games", "solvers", "envs", "agents", "evaluations")
"""The folders that hold compiled code. A folder's compiled code depends only on that folder and those before it."""
DAYS_UNUSED = 30
"""What other versions left in the cache is deleted once it has not been used for this long."""
_DIGITS = 16
_OURS = re.compile(rf"({'|'.join(LAYERS)})-[0-9a-f]{{{_DIGITS}}}")
_PROSE = re.compile(
    rb"""
    \"\"\" (?:[^"\\]+ | \\. | "(?!""))*+ \"\"\"
    | \# [^\n]*
    | (?P<string> ''' (?:[^'\\]+ | \\. | '(?!''))*+ ''' | " (?:[^"\\] | \\.)* " | ' (?:[^'\\] | \\.)* ')
    """,
    re.VERBOSE | re.DOTALL,
)
"""Matches a docstring or a comment. Other strings are matched too, so that nothing within one is taken for either."""


def cache_root() -> Path:
    return Path(os.environ.get("TWENTYONE_CACHE") or os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("twentyone"))


def _code_of(source: bytes) -> bytes:
    """Return source without comments, docstrings and blank lines. A parser would add most of a second to start-up."""
    lines = _PROSE.sub(rb"\g<string>", source).splitlines()
    return b"\n".join(line.rstrip() for line in lines if line.strip())


def code_hash(paths: Iterable[Path], beside: str = "") -> str:
    """Return a hash of the code in some files, ignoring comments and docstrings, and of the text `beside`."""
    parts = [beside.encode(), *(_code_of(path.read_bytes()) for path in paths)]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:_DIGITS]


@cache
def source_hash(layer: str) -> str:
    """Return a hash of Numba's version and of all the code that compiled code in subpackage `layer` can depend on."""
    place = LAYERS.index(layer)
    below = source_hash(LAYERS[place - 1]) if place else numba.__version__
    spec = find_spec(f"twentyone.{layer}")
    assert spec is not None and spec.origin is not None
    return code_hash(sorted(Path(spec.origin).parent.rglob("*.py")), below)  # any file may hold a kernel's constant


def _prune() -> None:
    oldest_kept = time.time() - DAYS_UNUSED * 24 * 60 * 60
    for path in cache_root().iterdir():
        with suppress(OSError):  # another process may be pruning too
            if _OURS.fullmatch(path.name) and path.stat().st_mtime < oldest_kept:
                shutil.rmtree(path)


@cache
def cache_folder(layer: str) -> Path | None:
    """Return a writable cache folder for the current code of the subpackage `layer`, or None if none can be made."""
    folder = cache_root() / f"{layer}-{source_hash(layer)}"
    try:
        if not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            _prune()
        tempfile.NamedTemporaryFile(dir=folder).close()  # which also marks the folder as used now
    except OSError:
        return None
    return folder
