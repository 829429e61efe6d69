"""What the levels of nested JSON are: a chart's section, hand and upcard, or a Q-table's state and action."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ....core.errors import InputError
from ..file_types.json_documents import Leaf, is_number, key_words
from ..parsing.headers import is_action, name_of
from ..parsing.literals import Parts, number_of, state_and_action_of, state_of, values_of
from ..parsing.spreadsheets import tidy
from .records import Record

_JUDGED = 200
"""How many leaves are looked at to tell what the levels are."""


def _state(keys: tuple[str, ...]) -> Parts | None:
    parts = [state_of(tidy(key)) for key in keys]
    return None if None in parts else tuple(part for some in parts for part in some or ())


def _as_number(value: Any) -> float | None:
    """A number, also if it is in quotes."""
    return number_of(tidy(value)) if is_number(value) or isinstance(value, str) else None


def _is_value(value: Any) -> bool:
    """Whether a leaf cannot be a move."""
    if isinstance(value, list) or (isinstance(value, str) and values_of(tidy(value))):
        return True
    number = _as_number(value)
    return number is not None and not (number.is_integer() and number >= 0)


def _is_named_action(key: str) -> bool:
    return is_action(name_of(key)) and not key.strip().isdigit()


def is_table(leaves: list[Leaf]) -> bool:
    """Values make a Q-table, and so do moves that are keyed by whole states."""
    sample = leaves[:: len(leaves) // _JUDGED + 1]
    if any(_is_value(leaf.value) or (is_number(leaf.value) and _is_named_action(leaf.keys[-1])) for leaf in sample):
        return True
    if any(tidy(word) in ("hard", "soft") for leaf in sample for key in leaf.keys for word in key_words(tidy(key))):
        return False
    # Labels such as 8,8 look like states too, but have more parts than the totals beside them.
    shapes = Counter((len(_state(leaf.keys) or ()), len(leaf.keys)) for leaf in sample)
    (parts, levels), count = shapes.most_common(1)[0]
    is_whole = parts > 2 or (parts > 0 and levels == 1)
    return is_whole and count > 0.9 * len(sample)


def _action_level(leaves: list[Leaf]) -> int | None:
    """Which of the keys names the action whose value a leaf is: the last, the first, or none."""
    sample = leaves[:: len(leaves) // _JUDGED + 1]
    if any(len(leaf.keys) < 2 or isinstance(leaf.value, list) for leaf in sample):
        return None
    for level in (-1, 0):
        if any(_is_named_action(leaf.keys[level]) for leaf in sample):
            return level
    for level in (-1, 0):
        others = [leaf.keys[:-1] if level == -1 else leaf.keys[1:] for leaf in sample]
        # In total > upcard > 0, that 0 may be an action, or say that there is no usable Ace.
        is_whole = any(len(keys) == 1 or len(_state(keys) or ()) > 2 for keys in others)
        has_values = any(_is_value(leaf.value) for leaf in sample) or any(len(_state(k) or ()) > 2 for k in others)
        if is_whole and has_values and all(is_action(name_of(leaf.keys[level])) for leaf in sample):
            return level
    return None


def _number(leaf: Leaf, value: Any) -> float:
    number = _as_number(value)
    if number is None:
        raise InputError(f"{leaf.place}: {str(value)[:40]!r} is not a number")
    return number


def _checked_state(leaf: Leaf, keys: tuple[str, ...]) -> Parts:
    state = _state(keys)
    if state is None:
        key = next(key for key in keys if state_of(tidy(key)) is None)
        raise InputError(f"{leaf.place}: {key[:40]!r} is not a state, such as (14, 10, False), or a part of one")
    return state


def _split_key(leaf: Leaf) -> tuple[Parts, str] | None:
    """The state and the action in one key, if the key shows where the state ends."""
    text = tidy(leaf.keys[0])
    found = state_and_action_of(text) if len(leaf.keys) == 1 else None
    if found is None:
        return None
    is_bracketed = sum(map(text.count, ")]")) - text.count("int") > 1 or not text.endswith((")", "]"))
    is_bracketed = is_bracketed and text.startswith(("(", "["))
    return found if is_bracketed or _is_named_action(found[1]) else None


def records_of(leaves: list[Leaf]) -> Iterator[Record]:
    level = _action_level(leaves)
    are_values = any(_is_value(leaf.value) for leaf in leaves)
    for leaf in leaves:
        if level is not None:
            keys = leaf.keys[:-1] if level == -1 else leaf.keys[1:]
            yield Record(_checked_state(leaf, keys), {tidy(leaf.keys[level]): _number(leaf, leaf.value)}, leaf.place)
        elif isinstance(leaf.value, list):
            yield Record(_checked_state(leaf, leaf.keys), [_number(leaf, one) for one in leaf.value], leaf.place)
        elif values := values_of(tidy(leaf.value)):
            yield Record(_checked_state(leaf, leaf.keys), values, leaf.place)
        elif found := _split_key(leaf):
            yield Record(found[0], {found[1]: _number(leaf, leaf.value)}, leaf.place)
        elif are_values:
            yield _one_value(leaf)
        else:
            yield Record(_checked_state(leaf, leaf.keys), tidy(leaf.value), leaf.place)


def _one_value(leaf: Leaf) -> Record:
    """One number says what to do only as the value of an action, which must then end a key like `14,10,0,1`."""
    state, number = _checked_state(leaf, leaf.keys), _number(leaf, leaf.value)
    if len(state) != 4 or len(leaf.keys) > 1:
        problem = "one number for a state names no move; give a move, or a value for each action by its name"
        raise InputError(f"{leaf.place}: {problem}")
    return Record(state[:-1], {str(state[-1]): number}, leaf.place)
