"""Declaring a game's options, as fields of its dataclass.

One line, such as `peek: bool = flag(False)`, gives an option its default, its check, and the values that `twentyone
solve --effects` tries. The functions below take those values as `priced`.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import Field, asdict, dataclass, field, fields, replace
from functools import lru_cache, partial
from typing import Any, ClassVar, Self, cast

import numpy as np

from ..core.compiled import Array, record_of
from ..core.errors import InputError, check_choice, check_flag, check_keys, check_number, check_whole

Rules = Mapping[str, Any] | None
"""A game's options by name, such as `{"decks": 6}`."""


def merge_rules(rules: Rules, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Join the options that were given in `rules=` with those that were given as keywords."""
    if rules is None:
        return dict(keywords)
    if not isinstance(rules, Mapping) or not all(isinstance(name, str) for name in rules):
        raise InputError(f"rules must be a dict of options by name, such as {{'decks': 6}}, not {rules!r}")
    if "rules" in rules:
        raise InputError("unknown option 'rules': give each option by its own name")
    if twice := [name for name in rules if name in keywords]:
        raise InputError(f"{twice[0]} is given both in rules and as a keyword: give it once")
    return {**rules, **keywords}


@dataclass(frozen=True)
class Option:
    """The declaration of one option, which is kept in the metadata of its dataclass field."""

    check: Callable[[str, Any], None] | None = None
    """A function of the option's name and value that raises `InputError` for a bad value."""
    priced: tuple[Any, ...] = ()
    """The values whose effect on the player's return `twentyone solve --effects` reports."""
    words: tuple[str, ...] = ()
    """The words that a `choice` option accepts."""
    read: Callable[[str, Any], Any] | None = None
    """A function of the option's name and value that returns the value's standard form. It runs before `check`."""


def declared(option: Field[Any]) -> Option:
    """Return the `Option` of a dataclass field. A field with a plain default has an empty one."""
    found: Option = option.metadata.get("option", Option())
    return found


def _option(default: Any, option: Option) -> Any:
    return field(default=default, metadata={"option": option})


def flag(default: bool, priced: Iterable[bool] = (False, True)) -> Any:
    """Declare an option that is True or False."""
    return _option(default, Option(check_flag, tuple(priced)))


def choice(default: str, words: Collection[str]) -> Any:
    """Declare an option that is one of `words`."""
    return _option(default, Option(partial(check_choice, choices=words), tuple(words), tuple(words)))


def number(default: float, low: float, high: float, priced: Iterable[float] = ()) -> Any:
    """Declare a number option, from `low` to `high`. `twentyone solve --effects` tries the values in `priced`."""
    return _option(default, Option(partial(check_number, low=low, high=high), tuple(priced)))


def odds(default: float, high: float, priced: Iterable[float] = ()) -> Any:
    """Declare a payout from 0 to `high`, which may be written as a number or as odds such as `3:2` or `6/5`."""
    return _option(default, Option(partial(check_number, low=0, high=high), tuple(priced), read=_read_odds))


def _read_odds(name: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    parts = re.fullmatch(r"\s*(\d+\.?\d*)\s*(?::|/|to)\s*(\d+\.?\d*)\s*", value)
    if parts is None or float(parts[2]) == 0:
        raise InputError(f"{name} must be a number, or odds such as 3:2 or 6/5, not {value!r}")
    return float(parts[1]) / float(parts[2])


def read_by(read: Callable[[str, Any], Any]) -> Any:
    """Declare an option whose default is None, and whose value `read(name, value)` both checks and converts."""
    return _option(None, Option(read=read))


def whole(default: int, low: int, high: int, priced: Iterable[int] = ()) -> Any:
    """Declare an integer option, from `low` to `high`. `twentyone solve --effects` tries the values in `priced`."""
    return _option(default, Option(partial(check_whole, low=low, high=high), tuple(priced)))


def checked_by_the_game(default: Any, priced: Iterable[Any] = ()) -> Any:
    """Declare an option that the game checks in `__post_init__`. `solve --effects` tries the values in `priced`."""
    return _option(default, Option(None, tuple(priced)))


@dataclass(frozen=True)
class Options:
    """The part of `Game` that reads, checks and reports its options, which are the dataclass's fields."""

    name: ClassVar[str]
    """The game's name."""

    def __post_init__(self) -> None:
        for option in fields(self):
            if read := declared(option).read:
                object.__setattr__(self, option.name, read(option.name, getattr(self, option.name)))
            if check := declared(option).check:
                check(option.name, getattr(self, option.name))

    @classmethod
    def from_options(cls, /, **options: Any) -> Self:
        """Make the game from a user's options. An unknown name or a bad value raises `InputError`."""
        return cls(**cls.checked_names(options))

    @classmethod
    def checked_names(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """Refuse any unknown option name, and return the options with NumPy scalars converted to Python's."""
        check_keys(f"{cls.name} option", options, cls.option_names())
        return {key: value.item() if isinstance(value, np.generic) else value for key, value in options.items()}

    @classmethod
    def option_names(cls) -> list[str]:
        """Return the names that `from_options` accepts."""
        return [option.name for option in fields(cls)]

    @classmethod
    def declared_options(cls) -> dict[str, Option]:
        """Return each option's declaration, by name."""
        return {option.name: declared(option) for option in fields(cls)}

    def options(self) -> dict[str, Any]:
        """Return every option's value, by name."""
        return asdict(self)

    def with_option(self, name: str, value: Any) -> Self:
        """Return a copy of the game with one option changed."""
        return replace(self, **{name: value})

    def describe_options(self) -> str:
        """Return the options that differ from the defaults, as in `decks=6, peek=True`, or "documented rules"."""
        usual = self.from_options().options()
        changed = [f"{name}={value}" for name, value in self.options().items() if value != usual[name]]
        return ", ".join(changed) or "documented rules"

    def rule_values(self) -> dict[str, Any]:
        """Return the values that compiled code reads as `rules.NAME`.

        These are the options annotated as `bool`, `int` or `float`. A game overrides this method to add other options,
        as numbers.
        """
        numbers = [option for option in fields(self) if option.type in (bool, int, float)]
        return {option.name: cast(type, option.type)(getattr(self, option.name)) for option in numbers}

    def rules(self) -> Array:
        """Return the rules' numeric values as a structured array of one record, to pass to compiled code."""
        return _rules(self).copy()


@lru_cache(maxsize=64)
def _rules(options: Options) -> Array:
    return record_of(options.rule_values())
