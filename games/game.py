"""What every game offers to environments, solvers and learners."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np

from ..core.compiled import Array
from ..core.errors import InputError, check_keys
from .cards import LIMIT, TEN, VALUES, parse_ranks, value_name
from .states import States

TOTAL, DEALER_UPCARD, USABLE_ACE = range(3)
FIRST_FIELDS = {"total": LIMIT + TEN + 1, "dealer_upcard": TEN + 1, "usable_ace": 2}
"""How every observation begins: each field's name, and how many values it takes."""
STICK, TWIST = 0, 1


@dataclass(frozen=True)
class Game(ABC):
    """A game under one choice of options, which are the dataclass's fields.

    `episode` is the module of compiled rules that plays it from one seat. It has:

    - `begin(table, rules, opponents)`, which deals from a shuffled shoe;
    - `step(table, rules, opponents, action)`, which plays a legal action and returns the reward;
    - `observe(table, rules, observation)`, which writes what the seat sees;
    - `measure(table, rules, row)`, which writes the `measures` of a finished episode;
    - `FEWEST_ACTIONS`, the number of actions under the plainest options.

    Its table has the fields `shoe`, `choices` (a stream), `legal` (a bit for each action),
    `settled` (the last step ended a round) and `done` (it ended the episode).
    """

    name: ClassVar[str]
    env_id: ClassVar[str]
    episode: ClassVar[ModuleType]

    @classmethod
    def from_options(cls, **options: Any) -> Self:
        check_keys(f"{cls.name} option", options, cls.option_names())
        plain = {key: value.item() if isinstance(value, np.generic) else value for key, value in options.items()}
        return cls(**plain)

    @classmethod
    def option_names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    def options(self) -> dict[str, Any]:
        return asdict(self)

    @property
    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """The observation's fields in order, with how many values each takes."""

    @property
    @abstractmethod
    def actions(self) -> tuple[str, ...]:
        """The actions' names, by number. Action 0 is always legal."""

    @property
    def measures(self) -> tuple[str, ...]:
        """What the simulator records of an episode, besides its return."""
        return ("win", "push", "loss", "bust", "natural")

    @abstractmethod
    def rules(self) -> Array:
        """The options as an array of one record, for compiled code."""

    @abstractmethod
    def tables(self, count: int) -> Array:
        """Empty tables, still to be seeded."""

    @abstractmethod
    def masks(self, observations: Array) -> Array:
        """Which actions are legal, for a batch of observations."""

    @abstractmethod
    def list_states(self, ignores: frozenset[str]) -> States | None:
        """The work of `states`, which remembers the result."""

    @abstractmethod
    def opening(self, hand: Sequence[int], upcard: int | None) -> list[int]:
        """The stack that deals the player the two cards of `hand`, and the dealer `upcard` if one is given."""

    @abstractmethod
    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        """A function that gives all the hands and the outcome, each time `tables[0]` ends a round."""

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(self.sizes)

    @property
    def round(self) -> "Game":
        """The game of one of its rounds. Its fields come first in an observation."""
        return self

    @property
    def longest_episode(self) -> int:
        """In steps. Under any policy hardly one episode in a billion is longer, so such a time limit cuts nothing."""
        return LIMIT - 1

    @property
    def unseen(self) -> frozenset[str]:
        """The fields that are always 0 under these rules, though under others they tell the player something."""
        return frozenset()

    def describe_options(self) -> str:
        """Those that differ from the documented rules, such as `decks=6, peek=True`."""
        usual = type(self)().options()
        changed = [f"{name}={value}" for name, value in self.options().items() if value != usual[name]]
        return ", ".join(changed) or "documented rules"

    def states(self, ignores: frozenset[str] = frozenset()) -> States | None:
        """Every observation at which the player moves, or None if there are too many to list.

        A policy that does not read the fields in `ignores` may make do with a shorter list.
        """
        return _states(self, ignores)

    def all_states(self, ignores: frozenset[str] = frozenset()) -> States:
        states = self.states(ignores)
        if states is None:
            raise InputError(f"{self.name} has too many states for a table under these rules")
        return states

    def rows(self, **columns: Any) -> Array:
        """Observations with the named fields, which broadcast together, and 0 in the rest."""
        arrays = np.broadcast_arrays(*columns.values())
        rows = np.zeros((*arrays[0].shape, len(self.sizes)), np.int16)
        for name, column in zip(columns, arrays, strict=True):
            rows[..., self.fields.index(name)] = column
        return rows

    def columns(self, observations: Array) -> dict[str, Array]:
        """A batch of observations, field by field."""
        return dict(zip(self.fields, np.moveaxis(observations, -1, 0), strict=True))

    def decode(self, observation: Any) -> dict[str, int]:
        """One observation, field by field."""
        return dict(zip(self.fields, map(int, observation), strict=True))

    def describe(self, observation: Any) -> str:
        """One observation in the words of the table, such as `soft 18 v 9`."""
        kind = "soft" if observation[USABLE_ACE] else "hard"
        against = f" v {value_name(observation[DEALER_UPCARD])}" if observation[DEALER_UPCARD] else ""
        return f"{kind} {observation[TOTAL]}{against}"

    def start(self, options: Mapping[str, Any]) -> tuple[list[int], list[int]]:
        """The ranks that `reset`'s options ask for: the stack, and the starting hand if there is one."""
        following = parse_ranks(options.get("cards", ()))
        if "hand" not in options:
            if "upcard" in options:
                raise InputError("a start state needs a 'hand' as well as an 'upcard'")
            return following, []
        hand = parse_ranks(options["hand"])
        upcards = parse_ranks(options.get("upcard", ()))
        if len(hand) < 2 or len(upcards) > 1:
            raise InputError("a start state has a hand of at least two cards, and one upcard")
        if VALUES[hand].sum() > LIMIT:
            raise InputError(f"the hand {options['hand']!r} is bust, so play cannot start from it")
        return self.opening(hand[:2], upcards[0] if upcards else None) + following, hand


@lru_cache(maxsize=16)
def _states(game: Game, ignores: frozenset[str]) -> States | None:
    return game.list_states(ignores)
