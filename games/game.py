"""What every game offers to environments, solvers and learners."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType
from typing import Any, ClassVar

import numpy as np

from ..core.compiled import Array, Record
from ..core.errors import InputError
from .baselines import BASELINES, Baseline, RuleOfThumb
from .cards import LIMIT, PACK, VALUES, parse_ranks, value_name
from .chart import ChartAxes
from .fields import DEALER_UPCARD, TOTAL, USABLE_ACE
from .options import Options
from .scene import Scene
from .shoe import MAX_DECKS
from .states import States


@dataclass(frozen=True)
class Game(Options, ABC):
    """A game under one choice of options, which are the dataclass's fields. `options.py` says how to declare one.

    `episode` is the module of compiled rules that plays it from one seat. It has:

    - `begin(table, rules, opponents)`, which deals from a shuffled shoe;
    - `step(table, rules, opponents, action)`, which plays a legal action and returns the reward;
    - `observe(table, rules, observation)`, which writes what the seat sees;
    - `measure(table, rules, row)`, which writes the `measures` of a finished episode;
    - `FEWEST_ACTIONS`, the number of actions under the plainest options.

    Its table has the fields `shoe`, `choices` (a stream), `legal` (a set of actions),
    `settled` (the last step ended a round) and `done` (it ended the episode).
    """

    episode: ClassVar[ModuleType]
    baselines: ClassVar[Mapping[str, Baseline]] = BASELINES
    """Simple ways to play it, by name. `dealer` is the documented one."""
    rules_of_thumb: ClassVar[Mapping[str, RuleOfThumb]] = {}
    """Ways that suit this game alone."""
    simpler_games: ClassVar[tuple[str, ...]] = ()
    """The other games whose policies can play it."""
    step_flags: ClassVar[tuple[str, ...]] = ()
    """Fields that mark another kind of step than hitting or sticking. A policy that lacks one takes action 0 there."""
    value_unit: ClassVar[str] = "round"
    """What a value is the mean reward of."""
    counted_measures: ClassVar[tuple[str, ...]] = ()
    """The `measures` that count something. The others are 0 or 1, so that their means are rates."""

    def rule_values(self) -> dict[str, Any]:
        """Add `cut`, the number of cards left at the cut card. With no cut card it is the largest shoe's size."""
        return super().rule_values() | {"cut": MAX_DECKS * PACK}

    # What every game must define

    @property
    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """The observation's fields in order, with how many values each takes."""

    @property
    @abstractmethod
    def actions(self) -> tuple[str, ...]:
        """The actions' names, by number. Action 0 is always legal."""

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

    @abstractmethod
    def scene(self, table: Record) -> Scene:
        """What the agent sees of a table."""

    # What a game says only where the default does not hold for it

    @property
    def measures(self) -> tuple[str, ...]:
        """What the simulator records of an episode, besides its return."""
        return ("win", "push", "loss", "bust", "natural")

    @property
    def chart_axes(self) -> ChartAxes | None:
        return None

    @property
    def round(self) -> "Game":
        """The game of one of its rounds. Its fields come first in an observation."""
        return self

    @property
    def rounds_an_episode(self) -> float:
        """About how many there are."""
        return 1.0

    @property
    def longest_episode(self) -> int:
        """In steps. Under any policy hardly one episode in a billion is longer, so such a time limit cuts nothing."""
        return LIMIT - 1

    @property
    def largest_return(self) -> float:
        """No episode wins or loses more than this."""
        return math.inf

    @property
    def counts_values(self) -> bool:
        """Whether its shoe is so many cards of each value, and not whole packs with four of each rank."""
        return False

    @property
    def pays_each_round(self) -> bool:
        return True

    @property
    def ledger_fields(self) -> frozenset[str]:
        """The fields for what else is staked on the round. They never change the best move."""
        return frozenset()

    @property
    def hidden_fields(self) -> frozenset[str]:
        """The fields that are always 0 under these rules, though under others they tell the player something."""
        return frozenset()

    @property
    def table_in_words(self) -> str:
        """Who plays, and with what cards, for a caption."""
        return "one player, infinite deck"

    def move_name(self, observation: Any, action: str) -> str:
        """What an action does at a step, where its name would mislead."""
        return action

    # What follows from the above

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(self.sizes)

    def documented_actions(self, observations: Array) -> Array:
        return self.baselines["dealer"](observations, self.masks(observations))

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
