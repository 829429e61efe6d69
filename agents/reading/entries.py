"""A dict or an array, however it is laid out, as keys with an answer for each."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ...games.fields import FIRST_FIELDS
from ...games.game import Game
from ...games.policies.checking import BadAnswer
from ..charts.printed import state_of
from ..charts.sheets import tidy
from .answers import HIT_OR_STICK, action_number, has_names, stacked

Key = tuple[Any, ...]


@dataclass(frozen=True)
class Entries:
    keys: Array
    """A row for each state, with a column for each part of its key."""
    answers: Array
    """An action for each state, or a row of numbers."""
    used: Array
    """Which states have more in them than a table starts with."""
    names_moves: bool = False
    is_array: bool = False


def _differ(answers: Array) -> Array:
    return np.asarray((answers != answers[:, :1]).any(axis=1))


def array_entries(array: Array, parts: int) -> Entries:
    """The first `parts` axes are the key."""
    keys = np.indices(array.shape[:parts]).reshape(parts, -1).T
    answers = array.reshape(len(keys), *array.shape[parts:]).astype(float)
    return Entries(keys, answers, answers != 0 if answers.ndim == 1 else _differ(answers), is_array=True)


def axes_of_the_key(name: str, array: Array, game: Game) -> int:
    """How many of an array's axes say the state, to judge by their lengths."""
    shape, sizes = array.shape, tuple(game.sizes.values())
    if shape[: len(sizes)] == sizes and array.ndim <= len(sizes) + 1:
        return len(sizes)
    by_total_and_upcard = array.ndim >= 2 and 22 <= shape[0] <= 40 and shape[1] in (11, 12)
    if by_total_and_upcard and array.ndim == 2:
        return 2
    if by_total_and_upcard and shape[2] == 2 and array.ndim <= len(FIRST_FIELDS) + 1:
        return len(FIRST_FIELDS)
    if array.ndim <= 2:
        return 1
    raise InputError(
        f"{name} has the shape {shape}, and nothing says which axis is the total or where it starts: "
        "index it [total, upcard, usable_ace], as (32, 11, 2), or name its axes with takes="
    )


def dict_entries(name: str, table: Mapping[Any, Any], game: Game, parts: int | None) -> Entries:
    """Only the items are read, so a `defaultdict` gains no keys. `parts` is the keys' length, if that is known."""
    if not table:
        raise InputError(f"{name} is empty")
    try:
        by_state = _by_state({_key(key): value for key, value in table.items()}, game, parts)
        keys = _key_array(list(by_state))
        answers = stacked(list(by_state.values()), game.actions)
    except BadAnswer as answer:
        problem = answer.problem.replace("returned", "has").replace("having has", "after").rstrip(",")
        raise InputError(f"{name} {problem} at the key {list(by_state)[answer.row]}") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must map states to actions, or to one number for each action: {error}") from error
    names_moves = has_names(list(by_state.values()))
    if answers.ndim == 1:
        return Entries(keys, answers, np.ones(len(keys), bool), names_moves)
    if np.isneginf(answers[:, HIT_OR_STICK:]).all() and keys.shape[1] in (2, 3):
        answers = answers[:, :HIT_OR_STICK]
    default = _default_value(table)
    if default is not None:
        answers = np.where(np.isneginf(answers), default, answers)
    return Entries(keys, answers, _differ(answers), names_moves)


def _key(key: Any) -> Key:
    """A state's key as a tuple. Text is what JSON makes of one."""
    if isinstance(key, str):
        parts = state_of(tidy(key))
        if parts is None:
            raise ValueError(f"the key {key!r} is not a state")
        return parts
    return key if isinstance(key, tuple) else (key,)


def _key_array(keys: list[Key]) -> Array:
    if len(set(map(len, keys))) > 1:
        odd = next(key for key in keys if len(key) != len(keys[0]))
        raise ValueError(f"the keys {keys[0]} and {odd} have different lengths")
    return np.array(keys, float)


def _is_action(part: Any, game: Game) -> bool:
    try:
        return not isinstance(part, bool | np.bool_) and 0 <= action_number(part, game.actions) < len(game.actions)
    except ValueError:
        return False


def _by_state(table: dict[Key, Any], game: Game, parts: int | None) -> dict[Key, Any]:
    """Undo any nesting of the key's parts, and gather `(state, action)` keys under their states."""
    first_key, values = next(iter(table)), list(table.values())
    if all(isinstance(value, Mapping) for value in values):
        inner = {part for value in values for part in value}
        leaves = [leaf for value in values for leaf in value.values()]
        are_actions = all(_is_action(part, game) for part in inner) or has_names([dict.fromkeys(inner)])
        by_action = are_actions and all(isinstance(leaf, Real) for leaf in leaves)
        if not by_action or (parts is not None and len(first_key) < parts):
            flattened = {(*key, *_key(part)): leaf for key, value in table.items() for part, leaf in value.items()}
            return _by_state(flattened, game, parts)
        if len(first_key) == 2 and parts is None and inner == {0, 1} and all(isinstance(x, Integral) for x in leaves):
            raise ValueError("its last level may be the usable Ace or the action, so name its fields with takes=")
        return table
    if not _ends_in_an_action(table, game, parts):
        return table
    gathered: dict[Key, dict[Any, Any]] = defaultdict(dict)
    for (*state, action), value in table.items():
        gathered[_key(state[0]) if len(state) == 1 else tuple(state)][action] = value
    return gathered


def _ends_in_an_action(table: dict[Key, Any], game: Game, parts: int | None) -> bool:
    key = next(iter(table))
    if len(key) == 2 and isinstance(key[0], tuple | str):
        return True
    if len(key) < 2 or not all(_is_action(one[-1], game) and np.isscalar(value) for one, value in table.items()):
        return False
    if parts is not None or isinstance(key[-1], str):
        return len(key) != parts
    are_moves = all(isinstance(value, str) or value in range(len(game.actions)) for value in table.values())
    is_numbered = len(key) == 2 and max(one[0] for one in table) >= FIRST_FIELDS["total"]
    return is_numbered or not are_moves


def _default_value(table: Mapping[Any, Any]) -> float | None:
    """What a `defaultdict` of single values would give for an action that was never tried."""
    for level in (table, next(iter(table.values()))):
        if isinstance(level, defaultdict) and level.default_factory is not None:
            try:
                default = level.default_factory()
            except TypeError:
                continue
            if isinstance(default, int | float):
                return default
    return None
