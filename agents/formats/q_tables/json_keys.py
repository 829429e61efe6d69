"""Reading a Q-table in nested JSON: telling which levels of keys are the state, and which is the action.

This reader sees text, and keeps each value's place for messages. `adapters/dicts_and_arrays/layouts.py` reads Python's
own dicts by other rules, since their keys have types and the user may have named their fields.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ....core.errors import InputError
from ....games.fields import FIRST_FIELDS
from ..file_types.json_documents import KeyPath, Leaf, is_number, key_words
from ..parsing.headers import is_action, name_of
from ..parsing.literals import A_STATE, State, number_of, state_and_action_of, state_of, values_of
from ..parsing.sheets import quoted, tidy
from .saved_table import MOST, Answer, StateEntry

_FIRST, _LAST = 0, -1
_SAMPLED_LEAVES = 200
"""About how many of a JSON table's values are sampled, to tell which levels of keys are the state and the action."""


def _state_length(keys: KeyPath) -> int:
    """Return how many parts of a state the keys give together, or 0 if any key is not part of a state."""
    lengths = [len(state_of(tidy(key)) or ()) for key in keys]
    return sum(lengths) if all(lengths) else 0


def _without(keys: KeyPath, level: int) -> KeyPath:
    return keys[:-1] if level == _LAST else keys[1:]


def _as_number(value: Any) -> float | None:
    """Return a JSON value as a number, also if it is in quotes, or None."""
    return number_of(tidy(value)) if is_number(value) or isinstance(value, str) else None


def _is_value(value: Any) -> bool:
    """Return whether a JSON value cannot be a move: it is a list, a fraction or a negative number."""
    if isinstance(value, list) or (isinstance(value, str) and values_of(tidy(value))):
        return True
    number = _as_number(value)
    return number is not None and not (number.is_integer() and number >= 0)


def _is_named_action(key: str) -> bool:
    return is_action(name_of(key)) and not key.strip().isdigit()


def is_q_table(leaves: list[Leaf]) -> bool:
    """Return whether JSON entries are a Q-table, not a strategy chart: they hold values, or moves keyed by states."""
    sample = leaves[:: len(leaves) // _SAMPLED_LEAVES + 1]
    if any(_is_value(leaf.value) or (is_number(leaf.value) and _is_named_action(leaf.keys[-1])) for leaf in sample):
        return True
    if any(tidy(word) in ("hard", "soft") for leaf in sample for key in leaf.keys for word in key_words(tidy(key))):
        return False
    # Labels such as 8,8 look like states too, but have more parts than the totals beside them.
    shapes = Counter((_state_length(leaf.keys), len(leaf.keys)) for leaf in sample)
    (parts, levels), count = shapes.most_common(1)[0]
    is_whole = parts >= len(FIRST_FIELDS) or (parts > 0 and levels == 1)
    return is_whole and count > MOST * len(sample)


def _action_level(leaves: list[Leaf]) -> int | None:
    """Return which of a JSON value's nested keys names its action: 0 for the first, -1 for the last, or None."""
    sample = leaves[:: len(leaves) // _SAMPLED_LEAVES + 1]
    if any(len(leaf.keys) < 2 or isinstance(leaf.value, list) for leaf in sample):
        return None
    for level in (_LAST, _FIRST):
        if any(_is_named_action(leaf.keys[level]) for leaf in sample):
            return level
    # In total > upcard > 0, that 0 may be an action, or say that there is no usable Ace.
    is_two_levels = any(len(leaf.keys) == 2 for leaf in sample) and any(_is_value(leaf.value) for leaf in sample)
    for level in (_LAST, _FIRST):
        has_the_ace = any(_state_length(_without(leaf.keys, level)) >= len(FIRST_FIELDS) for leaf in sample)
        if (has_the_ace or is_two_levels) and all(is_action(name_of(leaf.keys[level])) for leaf in sample):
            return level
    return None


def _number(leaf: Leaf, value: Any) -> float:
    number = _as_number(value)
    if number is None:
        raise InputError(f"{leaf.place}: {quoted(str(value))} is not a number")
    return number


def _state(leaf: Leaf, keys: KeyPath) -> State:
    state: State = ()
    for key in keys:
        parts = state_of(tidy(key))
        if parts is None:
            raise InputError(f"{leaf.place}: {quoted(key)} is not {A_STATE}")
        state += parts
    return state


def _split_key(leaf: Leaf) -> tuple[State, str] | None:
    """Split a JSON key such as `((14, 10, False), 1)` or `14_10_false_hit` into a state and an action.

    Return None unless brackets or an action's name show which part is the action.
    """
    text = tidy(leaf.keys[0])
    found = state_and_action_of(text) if len(leaf.keys) == 1 else None
    if found is None:
        return None
    is_bracketed = sum(map(text.count, ")]")) - text.count("int") > 1 or not text.endswith((")", "]"))
    is_bracketed = is_bracketed and text.startswith(("(", "["))
    return found if is_bracketed or _is_named_action(found[1]) else None


def state_entries(leaves: list[Leaf]) -> Iterator[StateEntry]:
    level = _action_level(leaves)
    are_values = any(_is_value(leaf.value) for leaf in leaves)
    return ((*_state_and_answer(leaf, level, are_values), leaf.place) for leaf in leaves)


def _state_and_answer(leaf: Leaf, level: int | None, are_values: bool) -> tuple[State, Answer]:
    if level is not None:
        return _state(leaf, _without(leaf.keys, level)), {tidy(leaf.keys[level]): _number(leaf, leaf.value)}
    if isinstance(leaf.value, list):
        return _state(leaf, leaf.keys), [_number(leaf, one) for one in leaf.value]
    if values := values_of(tidy(leaf.value)):
        return _state(leaf, leaf.keys), values
    if found := _split_key(leaf):
        return found[0], {found[1]: _number(leaf, leaf.value)}
    if not are_values:
        return _state(leaf, leaf.keys), tidy(leaf.value)
    # One number says what to do only as the value of an action, which must then end a key like 14,10,0,1.
    state, number = _state(leaf, leaf.keys), _number(leaf, leaf.value)
    if len(state) != len(FIRST_FIELDS) + 1 or len(leaf.keys) > 1:
        problem = "one number for a state names no move; give a move, or a value for each action by its name"
        raise InputError(f"{leaf.place}: {problem}")
    return state[:-1], {str(state[-1]): number}
