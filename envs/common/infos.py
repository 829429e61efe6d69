"""The hands and the outcome in `info`, in a form that replay buffers and data sets can store.

Tianshou and Minari make one array of each key, so every step must have the same keys, each of one shape.
Hands are ragged. So they are lists to Python, which hand NumPy something of a fixed shape when it asks.
"""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ...core.compiled import Array
from ...games.game import Game

BY_PLAYER = ("winners", "tally")
"""The lists of numbers, which have at most one for each player. All the others are lists of cards."""
NO_NUMBER = -1


class Cards(list[Any]):
    """Cards, or lists of them. As an array, it is one item of JSON."""

    __slots__ = ()

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.array([json.dumps(self).encode()], dtype)


class Numbers(list[int]):
    """As an array, it has a place for each player, with NO_NUMBER in those that are left over."""

    players = 0

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.array(list(self) + [NO_NUMBER] * (self.players - len(self)), dtype)


class Unrevealed(tuple[Any, ...]):
    """The empty value of a key until its round ends. It is no list, since Minari would append to that."""

    array = np.asarray(Cards())

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.array(self.array, dtype)


def _numbers(values: list[int], players: int) -> Numbers:
    numbers = Numbers(values)
    numbers.players = players
    return numbers


@lru_cache(maxsize=64)
def blank_info(game: Game) -> dict[str, Any]:
    """The keys that the end of a round fills in, as they are on every other step. It is shared: copy it."""
    blank: dict[str, Any] = {}
    for key, value in game.revealer(game.tables(1))().items():
        blank[key] = Unrevealed() if isinstance(value, list) else type(value)()
        if key in BY_PLAYER:
            blank[key].array = np.full(game.options()["players"], NO_NUMBER)
    return blank


def revealer(game: Game, tables: Array) -> Callable[[], dict[str, Any]]:
    """The game's own `revealer`, with lists that can be stored."""
    reveal = game.revealer(tables)
    lists = {key: value for key, value in blank_info(game).items() if isinstance(value, Unrevealed)}
    cards = [key for key in lists if key not in BY_PLAYER]
    numbers = [(key, len(value.array)) for key, value in lists.items() if key in BY_PLAYER]

    def reveal_storable() -> dict[str, Any]:
        info = reveal()
        for key in cards:
            info[key] = Cards(info[key])
        for key, players in numbers:
            info[key] = _numbers(info[key], players)
        return info

    return reveal_storable
