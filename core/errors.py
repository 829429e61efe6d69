"""The error for a user's mistake, and the checks that raise it."""

import importlib
import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from contextvars import ContextVar
from difflib import get_close_matches
from numbers import Integral, Real
from types import ModuleType
from typing import Any


class InputError(ValueError):
    """The error for an argument, option or file that cannot be used. Its message names the cause.

    It is a `ValueError`. The command line prints its message without a traceback.
    """


IS_COMMAND_LINE = ContextVar("is_command_line", default=False)


def for_the_caller(in_python: str, on_the_command_line: str) -> str:
    """Return the wording for a message that suits the caller: a Python argument, or a command-line flag."""
    return on_the_command_line if IS_COMMAND_LINE.get() else in_python


def choose_another_out() -> str:
    return f"choose another {for_the_caller('out', '--out')}"


def suggestion(word: object, known: Iterable[object]) -> str:
    """Return the end of an error message: "did you mean" with the nearest known word, or else a list of them all."""
    names = [str(name) for name in known]
    close = get_close_matches(str(word).lower(), names, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(names)}"


def check_keys(kind: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse any name in `given` that is not `known`. `kind` says what the names are, as in "ppo setting"."""
    for key in given:
        if key not in known:
            raise InputError(f"unknown {kind} {key!r}: {suggestion(key, known)}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} cannot be {value!r}: {suggestion(value, choices)}")


def check_whole(name: str, value: Any, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")


def as_count(name: str, value: Any, low: int, high: int) -> int:
    """Return `value` as an int from `low` to `high`, or raise `InputError`. A whole float, such as 1e5, is accepted."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    check_whole(name, value, low, high)
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = math.inf) -> None:
    number = math.nan
    if isinstance(value, Real) and not isinstance(value, bool):
        with suppress(OverflowError):  # a whole number may be too large for a float
            number = float(value)
    if not (math.isfinite(number) and low <= number <= high):
        bounds = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} must be a number {bounds}, not {value!r}")


def join_words(words: Iterable[str], conjunction: str = "and") -> str:
    """Join words for a sentence, as in `a, b and c`."""
    *others, last = list(words) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def one_line(text: object) -> str:
    """Return text with each run of spaces and line breaks as one space, as an error message needs."""
    return " ".join(str(text).split())


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {value!r}")


class MissingExtra(InputError, ImportError):
    """The error for an optional dependency that is needed and is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or raise `MissingExtra`, which says how to install the package's `extra`."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f'{error.name} is not installed: run pip install ".[{extra}]" in the twentyone folder'
        ) from error
