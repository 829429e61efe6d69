"""Keeping a user's objects as they were, and noticing when an agent changes what it holds.

A copy would not do: a function cannot be copied apart from what it refers to.
"""

import itertools
import random
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, Self

import gymnasium as gym
import numpy as np

_MOST_OBJECTS, _MOST_ITEMS, _MOST_NUMBERS = 20_000, 1_000, 1_000_000
"""How far the search goes: in all, into one container, and into one array. Past these lie tables and buffers."""
_PLAIN = (int, float, str, bytes, type(None), np.generic, type, ModuleType)
_OURS = __name__.partition(".")[0]


@dataclass(frozen=True)
class _Saved:
    has_changed: Callable[[], bool]
    restore: Callable[[], Any]
    is_chance: bool = False


def _same_items(items: Iterable[Any], before: list[Any]) -> bool:
    now = list(items)
    return len(now) == len(before) and all(one is other for one, other in zip(now, before, strict=True))


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _is_users(module: str | None) -> bool:
    """The standard library's objects, such as queues and loggers, may be in use by other threads."""
    package = (module or "").partition(".")[0]
    return package != _OURS and (package == "__main__" or package not in sys.stdlib_module_names)


class Backup:
    """The state of all that `things` refer to, and of the global random generators. `with` restores it."""

    def __init__(self, *things: Any) -> None:
        self._saved: list[_Saved] = []
        self._growing: list[tuple[dict[Any, Any], int]] = []
        self._save_generator(random.getstate, random.setstate)
        self._save_generator(np.random.get_state, np.random.set_state)
        if torch := sys.modules.get("torch"):
            self._save_generator(torch.get_rng_state, torch.set_rng_state)
        found: dict[int, Any] = {}
        waiting = deque(things)
        while waiting and len(found) < _MOST_OBJECTS:
            thing = waiting.popleft()
            if not isinstance(thing, _PLAIN) and id(thing) not in found:
                found[id(thing)] = thing
                waiting.extend(itertools.islice(self._save(thing), _MOST_ITEMS))
        self.held = list(found.values())
        """Every object that was found."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.restore()

    def restore(self) -> None:
        for table, size in self._growing:
            while len(table) > size:
                table.popitem()
        for saved in self._saved:
            if saved.has_changed():
                saved.restore()

    def drew_random_numbers(self) -> bool:
        return any(saved.has_changed() for saved in self._saved if saved.is_chance)

    def has_changed(self) -> bool:
        """Whether anything has changed but the random generators, and the keys that a `defaultdict` adds."""
        return any(saved.has_changed() for saved in self._saved if not saved.is_chance)

    def _save(self, thing: Any) -> Iterable[Any]:
        """Save one object, and return those that it refers to."""
        if isinstance(thing, dict):
            return self._save_dict(thing)
        if isinstance(thing, list | deque | set):
            return self._save_collection(thing)
        if isinstance(thing, tuple):
            return thing
        if isinstance(thing, np.ndarray):
            self._save_array(thing)
        elif isinstance(thing, np.random.Generator):
            bits = thing.bit_generator
            self._save_generator(lambda: bits.state, partial(setattr, bits, "state"))
        elif isinstance(thing, np.random.RandomState):
            self._save_generator(thing.get_state, thing.set_state)
        elif type(thing) is random.Random:
            self._save_generator(thing.getstate, thing.setstate)
        elif type(thing).__module__.startswith("torch") and hasattr(thing, "detach"):
            self._save_tensor(thing.detach())
        elif isinstance(thing, CellType):
            with suppress(ValueError):  # the variable has no value yet
                return self._save_variable(lambda: thing.cell_contents, partial(setattr, thing, "cell_contents"))
        elif isinstance(thing, FunctionType):
            return self._save_function(thing)
        elif isinstance(thing, MethodType):
            return thing.__self__, thing.__func__
        elif isinstance(thing, partial):
            return thing.func, thing.args, thing.keywords
        elif _is_users(type(thing).__module__) or isinstance(thing, gym.Env | SimpleNamespace):
            return [getattr(thing, "__dict__", None)]
        return ()

    def _save_dict(self, table: dict[Any, Any]) -> Iterable[Any]:
        before = dict(table)
        values = list(before.values())

        def restore() -> None:
            for key in [key for key in table if key not in before]:
                del table[key]
            for key, value in before.items():
                table[key] = value

        if isinstance(table, defaultdict):  # looking a key up adds it at the end, which is no sign of memory
            self._growing.append((table, len(table)))
        compared = len(values) if isinstance(table, defaultdict) else None
        self._saved.append(_Saved(lambda: not _same_items(itertools.islice(table.values(), compared), values), restore))
        return values

    def _save_collection(self, items: Any) -> Iterable[Any]:
        before = list(items)

        def restore() -> None:
            items.clear()
            (items.update if isinstance(items, set) else items.extend)(before)

        self._saved.append(_Saved(lambda: not _same_items(items, before), restore))
        return before

    def _save_array(self, array: Any) -> None:
        if array.flags.writeable and array.size <= _MOST_NUMBERS:
            before = array.copy()
            self._saved.append(_Saved(lambda: array.tobytes() != before.tobytes(), partial(np.copyto, array, before)))

    def _save_tensor(self, tensor: Any) -> None:
        if tensor.numel() <= _MOST_NUMBERS:
            before = tensor.clone()
            self._saved.append(_Saved(lambda: not tensor.equal(before), partial(tensor.copy_, before)))

    def _save_generator(self, get_state: Callable[[], Any], set_state: Callable[[Any], Any]) -> None:
        before = get_state()
        self._saved.append(_Saved(lambda: not _same_state(get_state(), before), partial(set_state, before), True))

    def _save_variable(self, get: Callable[[], Any], put: Callable[[Any], Any]) -> list[Any]:
        before = get()
        self._saved.append(_Saved(lambda: get() is not before, partial(put, before)))
        return [before]

    def _save_function(self, function: FunctionType) -> Iterable[Any]:
        held = [*(function.__closure__ or ()), function.__defaults__, function.__kwdefaults__, vars(function)]
        scope = function.__globals__
        if _is_users(function.__module__) and "site-packages" not in str(scope.get("__file__")):
            for name in _names_in(function.__code__) & scope.keys():
                held += self._save_variable(partial(scope.get, name), partial(scope.__setitem__, name))
        return held


def _same_state(one: Any, other: Any) -> bool:
    """Whether two states of a random generator are the same. They may have arrays anywhere in them."""
    if isinstance(one, dict):
        return all(_same_state(one[key], other[key]) for key in one)
    if isinstance(one, tuple) and len(one) < 10:
        return all(map(_same_state, one, other))
    return bool(np.array_equal(one, other) if hasattr(one, "shape") else one == other)
