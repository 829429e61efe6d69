"""A learner that a user wrote: importing it by name, reading its settings, and telling its versions apart."""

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

from ..core.errors import InputError, check_keys, for_the_caller, one_line

DEFAULT_STEPS = 1_000_000
SUPPLIED = ("seed", "steps", "make_vec")
"""The parameters that the runner fills in, besides the first, which gets the environment."""


def names_user_code(algo: object) -> bool:
    """Return whether `algo` is the name of a user's learner, such as `my_module:MyLearner`."""
    return isinstance(algo, str) and ":" in algo


@dataclass(frozen=True)
class UserCode:
    """A user's learner, which is a function or a class, with its name, such as `my_module:MyLearner`."""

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

    def accepts(self, setting: str) -> bool:
        """Return whether the learner has this setting, or takes any keyword."""
        return setting in self.defaults() or any(one.kind is one.VAR_KEYWORD for one in self.parameters)

    def defaults(self) -> dict[str, Any]:
        """Return the learner's settings and defaults: `steps`, and the parameters that the runner does not fill in.

        A parameter is left out if its default cannot be saved as JSON.
        """
        found = {}
        for parameter in self.parameters[1:]:
            is_named = parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            if is_named and (parameter.default is parameter.empty or _is_plain_data(parameter.default)):
                found[parameter.name] = parameter.default
        steps = found.get("steps") if isinstance(found.get("steps"), int | float) else DEFAULT_STEPS
        return {"steps": steps} | {name: value for name, value in found.items() if name not in SUPPLIED}

    def settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the defaults updated with `given`, after checking that all have values that a run can record."""
        defaults = self.defaults()
        check_keys(f"{self.name} setting", [name for name in given if not self.accepts(name)], defaults)
        given = {name: value.item() if isinstance(value, np.generic) else value for name, value in given.items()}
        settings = {**defaults, **given}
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
        """A hash of the source of the learner's module, or of the learner alone if it is in a script or is local."""
        module = inspect.getmodule(self.code)
        has_own_module = module is not None and module.__name__ != "__main__" and "<" not in self.name
        with suppress(OSError, TypeError):
            return _digest(inspect.getsource(module if module and has_own_module else self.code).encode())
        return _digest(cloudpickle.dumps(self.code))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle `sys.path` with the code, so that a worker finds the learner's module where this process did."""
        return _unpickle, (self.name, cloudpickle.dumps(self.code), [os.path.abspath(folder) for folder in sys.path])

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn an exception in the user's code into a one-line `InputError` that gives the file and line."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            raise _failure(self.name, getattr(inspect.getmodule(self.code), "__file__", None), error) from error


def _unpickle(name: str, code: bytes, folders: list[str]) -> UserCode:
    sys.path.extend(folder for folder in folders if folder not in sys.path)
    return UserCode(name, cloudpickle.loads(code))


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
    frame = next((frame for frame in reversed(frames) if frame.filename == file), frames[-1])
    return InputError(f"{name} raised {one_line(repr(error))} at {Path(frame.filename).name}:{frame.lineno}")


def _import_user_code(name: str) -> UserCode:
    """Import `module:name`. The working folder is searched too, though a command does not have it on its path."""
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
        return UserCode(f"{module_name}:{inside}", reduce(getattr, inside.split("."), module))  # type: ignore[arg-type]
    except AttributeError as error:
        raise InputError(f"the module {module_name} has no {inside}") from error


AlgoLike = str | Callable[..., Any] | UserCode
"""A built-in algorithm's name, or a user's learner: a function, a class, or its name as `module:name`."""


def find_algo(algo: AlgoLike) -> str | UserCode:
    """Return a built-in algorithm's name as it is, and a user's learner as `UserCode`.

    A name with a colon is imported, so pass only what the user gave in this call, and never a name read from a file.
    """
    if isinstance(algo, str):
        return _import_user_code(algo) if names_user_code(algo) else algo
    if isinstance(algo, UserCode):
        return algo
    if not hasattr(algo, "__qualname__"):
        raise InputError(f"algo is a learner's name, or a function or class of your own, not {algo!r}")
    return UserCode(f"{algo.__module__}:{algo.__qualname__}", algo)
