"""Remembering the networks that have passed the whole check, for as long as nothing but their weights changes."""

import sys
from collections.abc import Hashable
from typing import Any
from weakref import WeakKeyDictionary

from ..object_graph import Saved, reachable, save_state

_CHECKED: WeakKeyDictionary[Any, tuple[Hashable, list[Saved]]] = WeakKeyDictionary()


def remember(network: Any, how: Hashable) -> None:
    """Save all that a torch module refers to but its parameters. `how` says how it was called, and in what game."""
    parameter = sys.modules["torch"].nn.Parameter
    things = [thing for thing in reachable([network]).values() if not isinstance(thing, parameter)]
    _CHECKED[network] = how, [saved for thing in things for saved in save_state(thing)]


def is_unchanged(network: Any, how: Hashable) -> bool:
    """Return whether a module was remembered for `how`, and still has the same code, attributes and globals."""
    then, state = _CHECKED.get(network, (None, []))
    return then == how and not any(saved.has_changed() for saved in state)
