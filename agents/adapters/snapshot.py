"""Putting back what scoring disturbs, and noticing when an agent changes what it holds.

Scoring disturbs the environment, random generators, normalisers, a module's mode and a `defaultdict`'s keys. All else
is the user's, such as a log or what another thread is learning, and is only watched.
"""

import itertools
import random
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, Self

import gymnasium as gym
import numpy as np
from numba.core.dispatcher import Dispatcher

_MOST_OBJECTS, _MOST_ITEMS, _MOST_NUMBERS = 20_000, 1_000, 1_000_000
"""How far the search goes: in all, into one container, and into one array. Past these lie tables and buffers."""
_PLAIN = (int, float, str, bytes, type(None), np.generic, ModuleType, Dispatcher)
"""What is not looked into. Behind a function that Numba compiles lies the whole compiler."""
_OURS = __name__.partition(".")[0]


@dataclass(frozen=True)
class _Saved:
    has_changed: Callable[[], bool]
    restore: Callable[[], Any]
    is_put_back: bool
    is_chance: bool = False


def is_module(thing: Any) -> bool:
    """Whether it is a torch module. If torch has not been imported, nothing is."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(thing, torch.nn.Module)


def _is_normaliser(thing: Any) -> bool:
    """Whether it keeps running statistics, as Gymnasium's and SB3's `RunningMeanStd` do."""
    return not isinstance(thing, type) and {"mean", "var"} <= set(getattr(thing, "__dict__", ()))


def _same_items(items: Iterable[Any], before: list[Any]) -> bool:
    now = list(items)
    return len(now) == len(before) and all(one is other for one, other in zip(now, before, strict=True))


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _is_users(module: object) -> bool:
    """The standard library's objects, such as queues and loggers, may be in use by other threads."""
    package = str(module).partition(".")[0]
    return package != _OURS and (package == "__main__" or package not in sys.stdlib_module_names)


def _is_users_code(scope: dict[str, Any]) -> bool:
    """Whether these are the globals of a script, a notebook or a module of the user's, and not of a library."""
    folders = PurePath(str(scope.get("__file__"))).parts
    return _is_users(scope.get("__name__")) and not {"site-packages", "dist-packages"} & set(folders)


class Backup:
    """The state of the layers of `env`, of all that `things` refer to, and of the global random generators.

    `with` puts back what scoring disturbs.
    """

    def __init__(self, *things: Any, env: Iterable[Any] = ()) -> None:
        self._saved: list[_Saved] = []
        self._growing: list[tuple[defaultdict[Any, Any], int]] = []
        self._puts_back = True
        """Whether the object that is now being saved is one that scoring disturbs."""
        self._save_generator(random.getstate, random.setstate)
        self._save_generator(np.random.get_state, np.random.set_state)
        if torch := sys.modules.get("torch"):
            self._save_generator(torch.get_rng_state, torch.set_rng_state)
        self.held = self._search(deque(env), deque(things))
        """Every object that was found."""

    def _search(self, disturbed: deque[Any], watched: deque[Any]) -> list[Any]:
        """What the environment holds is part of it, except for the agent itself, and any function or network."""
        agents = {id(part) for thing in watched for part in (thing if isinstance(thing, tuple) else [thing])}
        found: dict[int, Any] = {}
        while (disturbed or watched) and len(found) < _MOST_OBJECTS:
            is_in_the_env = bool(disturbed)
            thing = (disturbed or watched).popleft()
            if isinstance(thing, _PLAIN) or id(thing) in found:
                continue
            found[id(thing)] = thing
            self._puts_back = is_in_the_env and not callable(thing) and id(thing) not in agents
            if is_module(thing):
                disturbed += self._save_module(thing)
            elif isinstance(thing, gym.Space) or _is_normaliser(thing):  # a space has a generator
                self._puts_back = True
            (disturbed if self._puts_back else watched).extend(itertools.islice(self._save(thing), _MOST_ITEMS))
        return list(found.values())

    def _keep(self, has_changed: Callable[[], bool], restore: Callable[[], Any]) -> None:
        self._saved.append(_Saved(has_changed, restore, self._puts_back))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.restore()

    def restore(self, everything: bool = False) -> None:
        """`everything` is for after a call of the agent's own `reset`, which may have wiped anything."""
        for table, size in self._growing:
            _drop_unused_keys(table, size)
        for saved in self._saved:
            if (everything or saved.is_put_back) and saved.has_changed():
                saved.restore()

    def seed_spaces(self, seed: int) -> None:
        """A space that was never seeded makes a new generator after each `restore`, so its draws would not repeat."""
        for space in self.held:
            if isinstance(space, gym.Space) and vars(space).get("_np_random") is None:
                vars(space)["_np_random"] = np.random.default_rng(seed)

    def drew_random_numbers(self) -> bool:
        return any(saved.has_changed() for saved in self._saved if saved.is_chance)

    def has_changed(self) -> bool:
        """Whether anything has changed but the random generators, and the keys that a `defaultdict` adds."""
        return any(saved.has_changed() for saved in self._saved if not saved.is_chance)

    def variables_changed(self) -> bool:
        """Whether anything has changed that is not put back."""
        return any(saved.has_changed() for saved in self._saved if not saved.is_put_back)

    def _save_module(self, module: Any) -> list[Any]:
        """Save a torch module's mode, and return its running statistics."""
        mode = module.training
        self._saved.append(_Saved(lambda: module.training != mode, partial(setattr, module, "training", mode), True))
        return list(module.buffers(recurse=False)) if hasattr(module, "running_mean") else []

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
        elif str(type(thing).__module__).startswith("torch") and hasattr(thing, "detach"):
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
        elif isinstance(thing, BuiltinMethodType | MethodWrapperType):  # such as `table.get`
            return [thing.__self__]
        elif isinstance(thing, type):
            return self._save_class(thing)
        elif _is_users(type(thing).__module__) or isinstance(thing, gym.Env | SimpleNamespace):
            return [getattr(thing, "__dict__", None), *self._save_slots(thing), type(thing)]
        elif callable(thing):  # a static or cached function
            return [getattr(thing, "__wrapped__", None)]
        return ()

    def _save_class(self, kind: type) -> Iterable[Any]:
        """Its variables are shared by its instances, and its methods lead to the globals that they use."""
        module = sys.modules.get(kind.__module__)
        if module is None or not _is_users_code(vars(module)):
            return ()
        names = [name for name in vars(kind) if name == "__call__" or not name.startswith("__")]
        return [*self._save_attributes(kind, names), *kind.__bases__]

    def _save_slots(self, thing: Any) -> list[Any]:
        kinds = [kind for kind in type(thing).__mro__ if "__slots__" in vars(kind)]
        slots = [slot for kind in kinds for slot in vars(kind).values() if isinstance(slot, MemberDescriptorType)]
        held = []
        for slot in slots:
            with suppress(AttributeError):  # it has no value yet
                held += self._save_variable(partial(slot.__get__, thing), partial(slot.__set__, thing))
        return held

    def _save_attributes(self, owner: type | ModuleType, names: Iterable[str]) -> list[Any]:
        held = []
        for name in names:
            held += self._save_variable(partial(vars(owner).get, name), partial(setattr, owner, name))
        return held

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
        self._keep(lambda: not _same_items(itertools.islice(table.values(), compared), values), restore)
        return values

    def _save_collection(self, items: Any) -> Iterable[Any]:
        before = list(items)

        def restore() -> None:
            items.clear()
            (items.update if isinstance(items, set) else items.extend)(before)

        self._keep(lambda: not _same_items(items, before), restore)
        return before

    def _save_array(self, array: Any) -> None:
        if array.flags.writeable and array.size <= _MOST_NUMBERS:
            before = array.copy()
            self._keep(lambda: array.tobytes() != before.tobytes(), partial(np.copyto, array, before))

    def _save_tensor(self, tensor: Any) -> None:
        if tensor.numel() <= _MOST_NUMBERS:
            before = tensor.clone()
            self._keep(lambda: not tensor.equal(before), partial(tensor.copy_, before))

    def _save_generator(self, get_state: Callable[[], Any], set_state: Callable[[Any], Any]) -> None:
        before = get_state()
        restore = partial(set_state, before)
        self._saved.append(_Saved(lambda: not _same_state(get_state(), before), restore, True, is_chance=True))

    def _save_variable(self, get: Callable[[], Any], put: Callable[[Any], Any]) -> list[Any]:
        before = get()
        self._keep(lambda: get() is not before, partial(put, before))
        return [before]

    def _save_function(self, function: FunctionType) -> Iterable[Any]:
        held = [*(function.__closure__ or ()), function.__defaults__, function.__kwdefaults__, vars(function)]
        scope = function.__globals__
        if _is_users_code(scope):
            names = _names_in(function.__code__)
            for name in names & scope.keys():
                held += self._save_variable(partial(scope.get, name), partial(scope.__setitem__, name))
                if isinstance(module := scope[name], ModuleType) and _is_users_code(vars(module)):
                    held += self._save_attributes(module, names & vars(module).keys())
        return held


def _drop_unused_keys(table: defaultdict[Any, Any], size: int) -> None:
    """Remove the keys past the first `size`, but for any that has since been given a value, as by another thread."""
    added = list(table.items())[size:]
    if not added or table.default_factory is None:
        return
    blank = table.default_factory()
    is_random = not _same_state(blank, table.default_factory())
    for key, value in added:
        if isinstance(value, defaultdict) and isinstance(blank, defaultdict):
            _drop_unused_keys(value, len(blank))
        if is_random or _same_state(value, blank):
            table.pop(key, None)


def _same_state(one: Any, other: Any) -> bool:
    """Whether two states of a random generator, or two entries of a table, are equal. They may hold arrays."""
    if type(one) is not type(other):
        return False
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(_same_state(one[key], other[key]) for key in one)
    if isinstance(one, tuple | list) and len(one) < 10:
        return len(one) == len(other) and all(map(_same_state, one, other))
    if hasattr(one, "detach"):  # a torch tensor
        return bool(one.equal(other))
    return bool(np.array_equal(one, other) if hasattr(one, "shape") else one == other)
