"""Declaring a game's options. One line gives an option its default, its check and what `--effects` prices."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import Field, dataclass, field
from functools import partial
from typing import Any

from ..core.errors import check_choice, check_flag, check_number, check_whole


@dataclass(frozen=True)
class Option:
    check: Callable[[str, Any], None] | None = None
    """Takes the option's name and value, and raises `InputError`."""
    priced: tuple[Any, ...] = ()
    words: tuple[str, ...] = ()
    """For a choice, what may be chosen."""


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


def whole(default: int, low: int, high: int, priced: Iterable[int] = ()) -> Any:
    return _option(default, Option(partial(check_whole, low=low, high=high), tuple(priced)))


def checked_by_the_game(default: Any, priced: Iterable[Any] = ()) -> Any:
    return _option(default, Option(None, tuple(priced)))
