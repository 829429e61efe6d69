"""A learner that a user wrote: finding it by name, what its settings are, and telling one version from another."""

import hashlib
import importlib
import inspect
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from ..core.errors import InputError, check_keys, for_the_caller

DEFAULT_STEPS = 1_000_000
SUPPLIED = ("seed", "steps", "make_vec")
"""The parameters that the runner fills in, besides the first, which gets the environment."""


def is_own_name(algo: object) -> bool:
    return isinstance(algo, str) and ":" in algo


@dataclass(frozen=True)
class OwnCode:
    """A function or a class, under a name such as `my_module:MyLearner`."""

    name: str
    code: Callable[..., Any]

    def __post_init__(self) -> None:
        if not self.parameters:
            raise InputError(f"{self.name} must take the environment as its first argument")
        missing = [method for method in ("learn", "policy") if not callable(getattr(self.code, method, None))]
        if inspect.isclass(self.code) and missing:
            raise InputError(
                f"{self.name} is a class, so it needs learn(steps) and policy(), and it has no {missing[0]}"
            )

    @property
    def parameters(self) -> list[inspect.Parameter]:
        try:
            return list(inspect.signature(self.code).parameters.values())
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name} is neither a function nor a class") from error

    def takes(self, name: str) -> bool:
        return any(one.name == name for one in self.parameters[1:])

    def defaults(self) -> dict[str, Any]:
        """Its settings: the other parameters, but for any whose default a run folder could not hold."""
        named = [one for one in self.parameters[1:] if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
        found = {one.name: one.default for one in named if one.default is one.empty or _is_plain_data(one.default)}
        steps = found.get("steps") if isinstance(found.get("steps"), int | float) else DEFAULT_STEPS
        return {"steps": steps} | {name: value for name, value in found.items() if name not in SUPPLIED}

    def settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        defaults = self.defaults()
        if not any(one.kind is one.VAR_KEYWORD for one in self.parameters):
            check_keys(f"{self.name} setting", given, defaults)
        settings = defaults | {name: one.item() if isinstance(one, np.generic) else one for name, one in given.items()}
        for name, value in settings.items():
            if value is inspect.Parameter.empty:
                example = for_the_caller(f"{name}=...", f"--set {name}=...")
                raise InputError(f"{self.name} has no default for {name}, so give it, as in {example}")
            if not _is_plain_data(value):
                raise InputError(f"{name} must be a number, flag, word or list, so that the run can record it")
            if type(defaults.get(name)) is int and isinstance(value, float) and value.is_integer():  # as in 1e6
                settings[name] = int(value)
        return settings

    @property
    def digest(self) -> str:
        """Of its module's source. A script or a notebook holds more than the learner, so there it is of that alone."""
        module = inspect.getmodule(self.code)
        is_apart = module is not None and module.__name__ != "__main__" and "<" not in self.name
        with suppress(OSError, TypeError):
            return _digest(inspect.getsource(module if module and is_apart else self.code).encode())
        return _digest(cloudpickle.dumps(self.code))

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker looks for its module where this process did."""
        return _unpickled, (self.name, cloudpickle.dumps(self.code), [os.path.abspath(one) for one in sys.path])

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn an error in it into one line that says where."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise _failure(self.name, getattr(inspect.getmodule(self.code), "__file__", None), error) from error


def _unpickled(name: str, code: bytes, folders: list[str]) -> OwnCode:
    sys.path.extend(folder for folder in folders if folder not in sys.path)
    return OwnCode(name, cloudpickle.loads(code))


def _digest(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()[:16]


def _is_plain_data(value: Any) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True


def _failure(name: str, file: str | None, error: Exception) -> InputError:
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((one for one in reversed(frames) if one.filename == file), frames[-1])
    return InputError(f"{name} raised {' '.join(repr(error).split())} at {Path(frame.filename).name}:{frame.lineno}")


def _imported(name: str) -> OwnCode:
    """The module may be in the working folder, which a command does not have on its path."""
    module_name, _, inside = name.partition(":")
    module_name = module_name.removesuffix(".py")
    if not all(part.isidentifier() for part in [*module_name.split("."), *inside.split(".")]):
        raise InputError(f"a learner of your own is named as in my_module:MyLearner, not {name!r}")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            raise InputError(f"there is no module {module_name} in this folder or on Python's path") from error
        raise _failure(f"importing {module_name}", None, error) from error
    try:
        return OwnCode(f"{module_name}:{inside}", reduce(getattr, inside.split("."), module))  # type: ignore[arg-type]
    except AttributeError as error:
        raise InputError(f"the module {module_name} has no {inside}") from error


AlgoLike = str | Callable[..., Any] | OwnCode
"""One of our learners by name, or a user's by name or as it is."""


def find_algo(algo: AlgoLike) -> str | OwnCode:
    """This imports a module that is named, so give it only what the user has asked for in this very call."""
    if isinstance(algo, str):
        return _imported(algo) if is_own_name(algo) else algo
    if isinstance(algo, OwnCode):
        return algo
    if not hasattr(algo, "__qualname__"):
        raise InputError(f"algo is a learner's name, or a function or class of your own, not {algo!r}")
    return OwnCode(f"{algo.__module__}:{algo.__qualname__}", algo)
