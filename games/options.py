"""Declaring a game's options. One line gives an option its default, its check and what `--effects` prices."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import Field, dataclass, field
from functools import partial
from typing import Any

from ..core.errors import InputError, check_choice, check_flag, check_number, check_whole


@dataclass(frozen=True)
class Option:
    check: Callable[[str, Any], None] | None = None
    """Takes the option's name and value, and raises `InputError`."""
    priced: tuple[Any, ...] = ()
    words: tuple[str, ...] = ()
    """For a choice, what may be chosen."""
    read: Callable[[str, Any], Any] | None = None
    """For one that can be written in several ways, gives the form in which it is kept. It comes before the check."""


def declared(option: Field[Any]) -> Option:
    found: Option = option.metadata.get("option", Option())
    return found


def _option(default: Any, option: Option) -> Any:
    return field(default=default, metadata={"option": option})


def flag(default: bool) -> Any:
    return _option(default, Option(check_flag, (False, True)))


def choice(default: str, words: Collection[str]) -> Any:
    return _option(default, Option(partial(check_choice, choices=words), tuple(words), tuple(words)))


def number(default: float, low: float, high: float, priced: Iterable[float] = ()) -> Any:
    return _option(default, Option(partial(check_number, low=low, high=high), tuple(priced)))


def odds(default: float, high: float, priced: Iterable[float] = ()) -> Any:
    """A number that may also be written as `3:2` or `6/5`."""
    return _option(default, Option(partial(check_number, low=0, high=high), tuple(priced), read=_read_odds))


def _read_odds(name: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    parts = re.fullmatch(r"\s*(\d+\.?\d*)\s*(?::|/|to)\s*(\d+\.?\d*)\s*", value)
    if parts is None or float(parts[2]) == 0:
        raise InputError(f"{name} must be a number, or odds such as 3:2 or 6/5, not {value!r}")
    return float(parts[1]) / float(parts[2])


def read_by(read: Callable[[str, Any], Any]) -> Any:
    """One that is None unless it is given. `read` checks it."""
    return _option(None, Option(read=read))


def whole(default: int, low: int, high: int, priced: Iterable[int] = ()) -> Any:
    return _option(default, Option(partial(check_whole, low=low, high=high), tuple(priced)))


def checked_by_the_game(default: Any, priced: Iterable[Any] = ()) -> Any:
    return _option(default, Option(None, tuple(priced)))
