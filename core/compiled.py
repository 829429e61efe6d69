"""Compiling plain Python with Numba, and the NumPy records that hold compiled code's state.

A "kernel" is a compiled function that Python can call.
"""

import pkgutil
from collections.abc import Callable, Mapping
from functools import cache, partial
from inspect import signature
from operator import itemgetter
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from .cache import cache_folder, code_hash
from .compile_notice import announcer
from .kernel_cache import attach_cache
from .numba_linking import CompilerForLinking

Record: TypeAlias = Any
"""One element of a structured array: its fields are attributes, in Numba and in plain Python."""
Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_LINE = 64

# Without allocation there are no reference counts, which would dominate small functions.
_NO_ALLOCATION = {"_nrt": False, "error_model": "numpy"}
_FOR_LINKING = {"pipeline_class": CompilerForLinking, "no_cfunc_wrapper": True, **_NO_ALLOCATION}


def record(**fields: Any) -> np.dtype[Any]:
    """Return an aligned structured dtype with these fields, each given as `name=dtype`."""
    return np.dtype(list(fields.items()), align=True)


def table_record(**fields: Any) -> np.dtype[Any]:
    """Return a structured dtype padded to an odd number of cache lines, so that thousands spread evenly in a cache."""
    size = record(**fields).itemsize
    return record(**fields, padding=("u1", (CACHE_LINE - size) % (2 * CACHE_LINE)))


class _Fields(np.void):  # type: ignore[misc]
    """A record whose fields are attributes in plain Python, like `np.record` but several times faster."""

    __setattr__ = np.void.__setitem__


def with_attributes(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return a dtype with the layout of `dtype`, in which all fields, however deeply nested, read as attributes."""
    if dtype.subdtype:
        return np.dtype((with_attributes(dtype.base), dtype.shape))
    if not dtype.fields:
        return dtype
    for name in dtype.fields:
        setattr(_Fields, name, property(itemgetter(name)))
    layout: Any = {
        "names": dtype.names,
        "formats": [with_attributes(field[0]) for field in dtype.fields.values()],
        "offsets": [field[1] for field in dtype.fields.values()],
        "itemsize": dtype.itemsize,
    }
    return np.dtype((_Fields, np.dtype(layout, align=dtype.isalignedstruct)))


def blank(dtype: np.dtype[Any], count: int = 1) -> Array:
    """Return an array of `count` zeroed records whose fields read as attributes. The array starts on a cache line."""
    memory = np.zeros(count * dtype.itemsize + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + count * dtype.itemsize].view(with_attributes(dtype))


def record_of(values: Mapping[str, Any]) -> Array:
    """Return an array of one record, which has a field for each of `values`, holding that value."""
    arrays = {name: np.asarray(value) for name, value in values.items()}
    records = blank(record(**{name: (array.dtype, array.shape) for name, array in arrays.items()}))
    for name, array in arrays.items():
        records[name] = array
    return records


def read_only(array: Array) -> Array:
    """Make an array read-only and return it, so that no caller can change a cached array for the next."""
    array.setflags(write=False)
    return array


def _compile(function: Function, recipe: Callable[[], Any], **options: Any) -> Function:
    """Return `function` as a kernel that is cached on disk. `recipe` rebuilds the same kernel in another process."""
    kernel = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
    if kernel is not function:  # they are the same with NUMBA_DISABLE_JIT=1
        kernel.recipe = recipe
        announcer.kernels.add(kernel)
        if folder := cache_folder(function.__module__.split(".")[1]):
            attach_cache(folder, kernel)
    return cast(Function, kernel)


def compiled(function: Function) -> Function:
    """Compile a function on its first call from Python, and cache the result."""
    recipe = partial(pkgutil.resolve_name, f"{function.__module__}:{function.__name__}")
    return _compile(function, recipe, error_model="numpy")


def inlined(function: Function) -> Function:
    """Leave a function as plain Python, and let compiled code inline it. It may not allocate."""
    return cast(Function, register_jitable(forceinline=True, **_FOR_LINKING)(function))


def not_inlined(function: Function) -> Function:
    """Leave a function as plain Python, and let compiled code call it without inlining. It may not allocate.

    This is for a function that is long and seldom runs.
    """
    return cast(Function, register_jitable(**_FOR_LINKING)(function))


def _wrap(
    function: Callable[..., Any], name: str, taken: str, passed: str, recipe: Callable[[], Any], **scope: Any
) -> Callable[..., Any]:
    """Compile `lambda taken: function(passed)`, where `taken` and `passed` are lists of arguments as source text.

    The wrapper is built from text because Numba can cache neither a closure over compiled code nor a function
    passed as an argument. `name` keeps its symbols apart from those of other wrappers of the same function.
    """
    scope |= {"__name__": function.__module__, "function": function}
    exec(compile(f"def wrapper({taken}): return function({passed})", __file__, "exec"), scope)
    wrapper: Callable[..., Any] = scope["wrapper"]
    wrapper.__qualname__ = f"{function.__name__}_{name}".replace(".", "_")
    return _compile(wrapper, recipe, **_NO_ALLOCATION)


@cache
def for_episode(kernel: Callable[..., Any], episode: ModuleType) -> Callable[..., Any]:
    """Compile `kernel(episode, ...)` with its first argument fixed as one game's module of rules, `Game.episode`.

    The result takes the other arguments. This is how one vector step, one simulator and one Q-learning loop serve
    every game at no cost in speed.
    """
    rest = ", ".join(list(signature(kernel).parameters)[1:])
    # A game from outside the package is no part of the cache folder's name, so its code goes into this one.
    name = f"{episode.__name__}_{code_hash([Path(str(episode.__file__))])}"
    return _wrap(kernel, name, rest, f"episode, {rest}", partial(for_episode, kernel, episode), episode=episode)


@cache
def for_table(function: Callable[..., Any], kind: str) -> Callable[..., Any]:
    """Compile `function(table, rules, ...)` for Python to call with those two records as arrays of length 1."""
    rest = ", ".join(list(signature(function).parameters)[2:])
    taken, passed = f"tables, rules, {rest}", f"tables[0], rules[0], {rest}"
    return _wrap(function, f"{function.__module__}_{kind}", taken, passed, partial(for_table, function, kind))


def entry_point(kernel: Any, *arguments: Any) -> Callable[..., Any]:
    """Return a kernel's machine code for the types of `arguments`. Calls to it skip Numba's check of the types."""
    if not hasattr(kernel, "compile"):  # NUMBA_DISABLE_JIT=1
        return cast(Callable[..., Any], kernel)
    return cast(Callable[..., Any], kernel.compile(tuple(map(numba.typeof, arguments))))
