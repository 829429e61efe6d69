"""Finding the objects that a user's agent refers to, and saving the state of each."""

import gc
import operator
import sys
import types
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import PurePath
from typing import Any

import gymnasium as gym
import numpy as np
from numba.core.dispatcher import Dispatcher

_MAX_OBJECTS, _MAX_ITEMS, _MAX_NUMBERS = 20_000, 1_000, 1_000_000
"""Limits on the search of the objects that an agent refers to, which keep it out of large replay buffers.

They are the most objects in all, the most items followed in a container, and the largest array that is saved.
"""
_SKIPPED = (int, float, str, bytes, type(None), np.generic, types.ModuleType, Dispatcher)
"""The types that the search of an agent's objects skips. Behind a Numba function lies the whole compiler."""
_OUR_PACKAGE = __name__.partition(".")[0]


class Saved:
    """A saved copy of one variable or container, which can be compared with its later state, or restored.

    `read()` gets the current value, `write(value)` sets it, and `same(a, b)` says whether two values are equal.
    """

    def __init__(
        self, read: Callable[[], Any], write: Callable[[Any], Any], same: Callable[[Any, Any], bool] = operator.is_
    ) -> None:
        self.read, self.write, self.same, self.value = read, write, same, read()

    def has_changed(self) -> bool:
        return not self.same(self.read(), self.value)

    def restore(self) -> None:
        if self.has_changed():
            self.write(self.value)


def reachable(roots: Iterable[Any], stop_at: Callable[[Any], bool] = lambda _: False) -> dict[int, Any]:
    """Return `roots` and the objects that they lead to, by id. Past the roots, `stop_at` says which to leave out."""
    found: dict[int, Any] = {}
    queue = deque(roots)
    while queue and len(found) < _MAX_OBJECTS:
        thing = queue.popleft()
        if not isinstance(thing, _SKIPPED) and id(thing) not in found:
            found[id(thing)] = thing
            queue += [referent for referent in list(islice(_referents(thing), _MAX_ITEMS)) if not stop_at(referent)]
    return found


def _referents(thing: Any) -> Iterable[Any]:
    if isinstance(thing, dict):
        return thing.values()
    if isinstance(thing, list | deque | set | tuple):
        return thing
    if isinstance(thing, types.MethodType | types.BuiltinMethodType | types.MethodWrapperType | partial):
        return gc.get_referents(thing)
    values = [variable.value for variable in _save_variables(thing)]
    if isinstance(thing, types.FunctionType):
        return [*(thing.__closure__ or ()), thing.__defaults__, thing.__kwdefaults__, vars(thing), *values]
    if isinstance(thing, type):
        return [*values, *thing.__bases__] if _is_users_class(thing) else []
    if _is_open_instance(thing):
        return [getattr(thing, "__dict__", None), *values, type(thing)]
    if callable(thing):  # a static or cached function
        return [getattr(thing, "__wrapped__", None)]
    return values


def save_state(thing: Any) -> list[Saved]:
    """Return saved copies of the mutable state that one object holds directly, so that it can be restored.

    That is a container's items, an array's numbers, or the variables of a closure, function or class. An instance's
    `__dict__` counts as an object of its own.
    """
    if isinstance(thing, dict):
        return [Saved(lambda: dict(thing), partial(_refill_dict, thing), partial(_same_values, thing))]
    if isinstance(thing, list | deque | set):
        return [Saved(lambda: list(thing), partial(_refill, thing), _same_items)]
    if isinstance(thing, np.ndarray) and thing.flags.writeable and thing.size <= _MAX_NUMBERS:
        return [Saved(thing.copy, partial(np.copyto, thing), _same_numbers)]
    if is_tensor(thing) and thing.numel() <= _MAX_NUMBERS:
        tensor = thing.detach()
        return [Saved(tensor.clone, tensor.copy_, type(tensor).equal)]
    return _save_variables(thing)


def _save_variables(thing: Any) -> list[Saved]:
    """Save a closure's cell, the globals that a function uses, a class's attributes, or an instance's slots."""
    if isinstance(thing, types.CellType):
        return _save_slots(thing, [vars(types.CellType)["cell_contents"]])
    if isinstance(thing, types.FunctionType) and _is_users_code(thing.__globals__):
        scope, names = thing.__globals__, _names_in(thing.__code__)
        modules = [vars(scope[name]) for name in names & scope.keys() if isinstance(scope[name], types.ModuleType)]
        scopes = [scope, *filter(_is_users_code, modules)]  # the user's own modules too, as in `settings.epsilon`
        used = [(one, name) for one in scopes for name in names & one.keys()]
        return [Saved(partial(one.get, name), partial(one.__setitem__, name)) for one, name in used]
    if _is_users_class(thing):
        attributes = [name for name in vars(thing) if name == "__call__" or not name.startswith("__")]
        return [Saved(partial(vars(thing).get, name), partial(setattr, thing, name)) for name in attributes]
    if _is_open_instance(thing):
        kinds = [kind for kind in type(thing).__mro__ if "__slots__" in vars(kind)]
        members = [member for kind in kinds for member in vars(kind).values()]
        return _save_slots(thing, [member for member in members if isinstance(member, types.MemberDescriptorType)])
    return []


def _save_slots(thing: Any, slots: list[Any]) -> list[Saved]:
    saved = []
    for slot in slots:
        with suppress(AttributeError, ValueError):  # the slot or the cell has no value yet
            saved.append(Saved(partial(slot.__get__, thing), partial(slot.__set__, thing)))
    return saved


def _names_in(code: types.CodeType) -> set[str]:
    """Return the names of the globals and attributes that a function, or a function inside it, uses."""
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*inner)


def _same_items(now: list[Any], before: list[Any]) -> bool:
    return len(now) == len(before) and all(map(operator.is_, now, before))


def _same_numbers(now: np.ndarray, before: np.ndarray) -> bool:
    if now.tobytes() == before.tobytes():
        return True
    return now.dtype.names is not None and np.array_equal(now, before)  # a copy of records has other bytes as padding


def _same_values(mapping: dict[Any, Any], now: dict[Any, Any], before: dict[Any, Any]) -> bool:
    values = list(now.values())
    if isinstance(mapping, defaultdict):  # looking a key up adds it at the end, which is no sign of memory
        values = values[: len(before)]
    return _same_items(values, list(before.values()))


def _refill(collection: Any, items: list[Any]) -> None:
    collection.clear()
    (collection.update if isinstance(collection, set) else collection.extend)(items)


def _refill_dict(mapping: dict[Any, Any], items: dict[Any, Any]) -> None:
    for key in mapping.keys() - items.keys():
        del mapping[key]
    for key, value in items.items():
        mapping[key] = value


def is_torch_module(thing: Any) -> bool:
    return "torch" in sys.modules and isinstance(thing, sys.modules["torch"].nn.Module)


def is_tensor(thing: Any) -> bool:
    return "torch" in sys.modules and isinstance(thing, sys.modules["torch"].Tensor)


def overrides_a_method(thing: Any) -> bool:
    """Return whether an attribute of the instance takes the place of a method of its class."""
    return any(callable(value) and callable(getattr(type(thing), name, None)) for name, value in vars(thing).items())


def _is_open_instance(thing: Any) -> bool:
    """Return whether the search for an agent's state looks into this object's attributes.

    It stays out of the standard library's objects, such as queues and loggers, which other threads may be using.
    """
    if isinstance(thing, type | np.ndarray) or is_tensor(thing):
        return False
    return _is_third_party(type(thing).__module__) or isinstance(thing, gym.Env | types.SimpleNamespace)


def _is_users_class(thing: Any) -> bool:
    module = sys.modules.get(thing.__module__) if isinstance(thing, type) else None
    return module is not None and _is_users_code(vars(module))


def _is_users_code(scope: dict[str, Any]) -> bool:
    """Return whether `scope` is the globals of a user's script, notebook or module, and not of an installed library."""
    return _is_third_party(scope.get("__name__")) and not _is_installed(str(scope.get("__file__")))


@cache
def _is_installed(file: str) -> bool:
    return bool({"site-packages", "dist-packages"} & set(PurePath(file).parts))


def _is_third_party(module_name: object) -> bool:
    """Return whether a module is neither twentyone's nor the standard library's."""
    package = str(module_name).partition(".")[0]
    return package != _OUR_PACKAGE and (package == "__main__" or package not in sys.stdlib_module_names)
