"""The hands and the outcome in `info`, in a form that replay buffers and data sets can store.

Tianshou and Minari make one array of each key, so every step must have the same keys, each of one shape.
Hands vary in length, so they are list subclasses that convert to a NumPy array of a fixed shape.
"""

import json
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from ...core.compiled import Array
from ...games.game import Game

BY_PLAYER = ("winners", "tally")
"""The keys that list numbers, at most one for each player. Every other list in `info` is of cards."""
NO_NUMBER = -1


class Cards(list[Any]):
    """A list of cards, or of hands, that NumPy converts to an array of one JSON string."""

    __slots__ = ()

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.array([json.dumps(self).encode()], dtype)


class Numbers(list[int]):
    """A list of numbers that NumPy converts to an array of length `players`, padded with `NO_NUMBER`."""

    def __init__(self, numbers: Iterable[int] = (), players: int = 0) -> None:
        super().__init__(numbers)
        self.players = players

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.array(list(self) + [NO_NUMBER] * (self.players - len(self)), dtype)


class Unrevealed(tuple[Any, ...]):
    """The empty value of a list in `info` until the round ends. It is a tuple, as Minari would append to a list."""

    array = np.asarray(Cards())

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.array(self.array, dtype)


@lru_cache(maxsize=64)
def blank_info(game: Game) -> dict[str, Any]:
    """Return the keys that the end of a round fills in, with their empty values. The dict is cached: copy it."""
    blank: dict[str, Any] = {}
    for key, value in game.revealer(game.tables(1))().items():
        blank[key] = Unrevealed() if isinstance(value, list) else type(value)()
        if key in BY_PLAYER:
            blank[key].array = np.full(game.options()["players"], NO_NUMBER)
    return blank


def revealer(game: Game, tables: Array) -> Callable[[], dict[str, Any]]:
    """Return a function that gives the hands and outcome at `tables[0]`, in lists that become fixed-shape arrays."""
    reveal = game.revealer(tables)
    lists = {key: value for key, value in blank_info(game).items() if isinstance(value, Unrevealed)}
    cards = [key for key in lists if key not in BY_PLAYER]
    numbers = [(key, len(value.array)) for key, value in lists.items() if key in BY_PLAYER]

    def reveal_storable() -> dict[str, Any]:
        info = reveal()
        for key in cards:
            info[key] = Cards(info[key])
        for key, players in numbers:
            info[key] = Numbers(info[key], players)
        return info

    return reveal_storable
