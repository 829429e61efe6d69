"""Flattening a dict or an array, however it is nested, into a key and an answer for each state."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, is_dataclass
from enum import Enum
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from ....core.compiled import Array
from ....core.errors import InputError
from ....games.cards import LIMIT, TEN
from ....games.fields import FIRST_FIELDS
from ....games.game import Game
from ....games.policies.checking import BadAnswer
from ...formats.parsing.cells import Cells
from ...formats.parsing.literals import part_of, state_of
from ...formats.parsing.sheets import tidy
from ...formats.q_tables.saved_table import answer_of, check_array_is_not_renumbered
from ..outputs import HIT_OR_STICK, as_numbers, has_names, parse_action, stacked

Key = tuple[Any, ...]
HIGH_ACE = 11
PAST_ANY_TOTAL = 40
"""The longest axis of totals that a table is expected to have."""
_ACE_OR_ACTION = "its last level may be the usable Ace or the action, so name its fields with takes="


@dataclass(frozen=True)
class FlatTable:
    """A Q-table or tabular policy with one row for each state. What the parts of its keys mean is not yet known."""

    name: str
    """What messages call the table."""
    keys: Array
    """A row for each state, with a column for each part of its key."""
    answers: Array
    """An action for each state, or a row of numbers."""
    names_moves: bool = False
    """Whether actions are given by name, such as `hit`, and not by number."""
    is_array: bool = False

    @cached_property
    def used(self) -> Array:
        """Whether each state is filled in. A row of equal values, or an array's action 0, may be only padding."""
        if self.answers.ndim == 1:
            return np.asarray(self.answers != 0) if self.is_array else np.ones(len(self.answers), bool)
        return np.asarray((self.answers != self.answers[:, :1]).any(axis=1))


def flatten(name: str, table: Any, game: Game, parts: int | None, legend: Cells | None) -> FlatTable:
    """Flatten a dict or an array to a row for each state. `parts` is a state key's length, or None to infer it."""
    if isinstance(table, Mapping):
        return _flatten_dict(name, table, game, parts, legend)
    if legend is not None:
        check_array_is_not_renumbered(name, legend)
    parts = parts or _key_axes(name, table, game)
    if table.ndim - parts not in (0, 1):
        raise InputError(f"{name} has the shape {table.shape}, which is not {parts} axes and then perhaps the action")
    keys = np.indices(table.shape[:parts]).reshape(parts, -1).T
    answers = table.reshape(len(keys), *table.shape[parts:]).astype(float)
    return FlatTable(name, keys, answers, is_array=True)


def _key_axes(name: str, array: Array, game: Game) -> int:
    """Return how many of an array's leading axes index the state, to judge by their lengths."""
    shape, sizes = array.shape, tuple(game.sizes.values())
    if shape[: len(sizes)] == sizes and array.ndim <= len(sizes) + 1:
        return len(sizes)
    by_total_and_upcard = array.ndim >= 2 and LIMIT < shape[0] <= PAST_ANY_TOTAL and shape[1] in (TEN + 1, HIGH_ACE + 1)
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


def _flatten_dict(
    name: str, table: Mapping[Any, Any], game: Game, parts: int | None, legend: Cells | None
) -> FlatTable:
    """Flatten a dict. Only its items are read, so a `defaultdict` gains no keys."""
    if not table:
        raise InputError(f"{name} is empty")
    try:
        keyed = {_key(key): value for key, value in _with_actions_last(table, game).items()}
        by_state = _by_state(keyed, game, parts)
        if legend is not None:
            by_state = {key: _by_legend(answer, f"the key {key}", legend) for key, answer in by_state.items()}
        keys = _key_array(list(by_state))
        answers = stacked(list(by_state.values()), game.actions)
    except BadAnswer as answer:
        problem = answer.problem.replace("returned", "has").replace("having has", "after").rstrip(",")
        raise InputError(f"{name} {problem} at the key {list(by_state)[answer.row]}") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must map states to actions, or to one number for each action: {error}") from error
    if answers.ndim > 1:
        if np.isneginf(answers[:, HIT_OR_STICK:]).all() and keys.shape[1] in (2, 3):
            answers = answers[:, :HIT_OR_STICK]
        if (default := _default_value(table)) is not None:
            answers = np.where(np.isneginf(answers), default, answers)
    return FlatTable(name, keys, answers, has_names(list(by_state.values())))


def _by_legend(answer: Any, place: str, legend: Cells) -> Any:
    """Return a state's action or action values, with the user's own action codes translated by `legend`."""

    def code(action: Any) -> str:
        return tidy(float(action) if isinstance(action, Real | np.bool_) else getattr(action, "name", action))

    written: Any
    if isinstance(answer, Mapping):
        written = {code(action): float(value) for action, value in answer.items()}
    elif isinstance(answer, str | Enum):
        written = code(answer)
    else:
        numbers = np.squeeze(np.asarray(as_numbers(answer, ()), float)).tolist()
        written = numbers if isinstance(numbers, list) else code(numbers)
    return answer_of(written, place, legend)


def _key(key: Any) -> Key:
    """Return a state's key as a tuple. The key may be text, as it is after a round trip through JSON."""
    if isinstance(key, str):
        parts = state_of(tidy(key))
        if parts is None:
            raise ValueError(f"the key {key!r} is not a state")
        return parts
    if is_dataclass(key) and not isinstance(key, type):
        return astuple(key)
    return key if isinstance(key, tuple) else (key,)


def _key_array(keys: list[Key]) -> Array:
    if len(set(map(len, keys))) > 1:
        odd = next(key for key in keys if len(key) != len(keys[0]))
        raise ValueError(f"the keys {keys[0]} and {odd} have different lengths")
    return np.array([[_part(part, key) for part in key] for key in keys], float)


def _part(part: Any, key: Key) -> Any:
    """Return one part of a key as a number. The part may be a word, such as `soft` or `A`."""
    number = part_of(tidy(part)) if isinstance(part, str | bytes | tuple) else part
    if number is None:
        raise ValueError(f"the key {key!r:.60} is not a state")
    return number


def _is_action(part: Any, game: Game) -> bool:
    try:
        return 0 <= parse_action(part, game.actions) < len(game.actions)
    except ValueError:
        return False


def _is_flag(part: Any) -> bool:
    return isinstance(part, bool | np.bool_)


def _is_whole_state(key: Any) -> bool:
    """Return whether a key is a whole state of three or more parts, so that a further 0 or 1 must be an action."""
    return isinstance(key, tuple | str) and len(_key(key)) >= len(FIRST_FIELDS)


def _with_actions_last(table: Mapping[Any, Any], game: Game) -> Mapping[Any, Any]:
    """Rekey `q[action][state]` and `q[action, state]` as `q[state, action]`. Other tables are unchanged."""
    if all(isinstance(value, Mapping) and _is_action(key, game) for key, value in table.items()):
        pairs = {(action, state): value for action, values in table.items() for state, value in values.items()}
        if pairs and (has_names([table]) or all(_is_whole_state(state) for _, state in pairs)):
            return {(_key(state), action): value for (action, state), value in pairs.items()}
    elif all(isinstance(key, tuple) and len(key) == 2 and isinstance(key[1], tuple) for key in table):
        return {(state, action): value for (action, state), value in table.items()}
    return table


def _by_state(table: dict[Key, Any], game: Game, parts: int | None) -> dict[Key, Any]:
    """Return the table with an item for each state, by joining nested keys and gathering `(state, action)` keys."""
    first_key, values = next(iter(table)), list(table.values())
    if len(first_key) == 2 and _are_pairs_of_moves(values):
        return _by_state({key: dict(enumerate(moves)) for key, moves in table.items()}, game, parts)
    if all(isinstance(value, Mapping) for value in values):
        inner = {part for value in values for part in value}
        leaves = [leaf for value in values for leaf in value.values()]
        are_actions = all(_is_action(part, game) for part in inner) or has_names([dict.fromkeys(inner)])
        if any(map(_is_flag, inner)) and not _is_whole_state(first_key):
            are_actions = False
        by_action = are_actions and all(isinstance(leaf, Real) for leaf in leaves)
        if not by_action or (parts is not None and len(first_key) < parts):
            flattened = {(*key, *_key(part)): leaf for key, value in table.items() for part, leaf in value.items()}
            return _by_state(flattened, game, parts)
        if len(first_key) == 2 and parts is None and inner == {0, 1} and all(isinstance(x, Integral) for x in leaves):
            raise ValueError(_ACE_OR_ACTION)
        return table
    if not _ends_in_an_action(table, game, parts):
        return table
    gathered: dict[Key, dict[Any, Any]] = defaultdict(dict)
    for (*state, action), value in table.items():
        gathered[_key(state[0]) if len(state) == 1 else tuple(state)][action] = value
    return gathered


def _are_pairs_of_moves(values: list[Any]) -> bool:
    """Return whether each value may be a move for the hard hand and one for the soft, and not probabilities."""
    if not all(isinstance(value, list | tuple) and len(value) == 2 for value in values):
        return False
    are_moves = all(isinstance(move, Integral) and move in (0, 1) for value in values for move in value)
    return are_moves and any(sum(value) == 2 for value in values)


def _ends_in_an_action(table: dict[Key, Any], game: Game, parts: int | None) -> bool:
    """Return whether the last part of the table's keys is an action, and not a field of the state."""
    key = next(iter(table))
    if len(key) == 2 and isinstance(key[0], tuple | str):
        return True
    if len(key) < 2 or not all(_is_action(one[-1], game) and np.isscalar(value) for one, value in table.items()):
        return False
    if parts is None and len(key) == len(FIRST_FIELDS) + 1 != len(game.fields):
        return True
    if _is_flag(key[-1]) and not _is_whole_state(key[:-1]):
        return False
    if parts is not None or isinstance(key[-1], str):
        return len(key) != parts
    if len(key) == len(FIRST_FIELDS) and _may_end_in_the_ace(table):
        return False
    are_moves = all(isinstance(value, str) or value in range(len(game.actions)) for value in table.values())
    is_numbered = len(key) == 2 and max(one[0] for one in table) >= FIRST_FIELDS["total"]
    return is_numbered or not are_moves


def _may_end_in_the_ace(table: dict[Key, Any]) -> bool:
    """Return whether the last of a key's three parts could be the usable Ace: 0 or 1, and never 1 for a low total."""
    raised = [key for key, value in table.items() if key[-1] != 0 and value != 0]
    return all(key[-1] == 1 and max(_part(part, key) for part in key[:-1]) > TEN for key in raised)


def _default_value(table: Mapping[Any, Any]) -> float | None:
    """Return the number that a `Counter` or a `defaultdict` gives for an action that was never tried, or None."""
    for level in (table, next(iter(table.values()))):
        if isinstance(level, Counter):
            return 0
        if isinstance(level, defaultdict) and level.default_factory is not None:
            with suppress(TypeError):
                if isinstance(default := level.default_factory(), int | float):
                    return default
    return None
