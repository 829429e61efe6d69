"""`Game`, the base class through which environments, solvers and learners use any game."""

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
    """A game under one choice of options. The options are the dataclass's fields, declared as `options.py` shows.

    A subclass sets `name` and `episode`, and defines the abstract members. `episode` is a module of compiled functions
    that play the game from one seat:

    - `begin(table, rules, opponents)` deals from a shuffled shoe;
    - `step(table, rules, opponents, action)` plays a legal action and returns the reward;
    - `observe(table, rules, observation)` writes the seat's observation into an array;
    - `measure(table, rules, row)` writes the `measures` of a finished episode into an array;
    - `hand_in_play(table)` returns the seat's hand, and is needed only if the solver's values depend on its cards;
    - `FEWEST_ACTIONS` is the smallest number of actions under any options.

    `rules` is a record of `rule_values`, and `opponents` is whatever the environment supplies to play the other seats.
    `table` is the game's whole state, one record from `tables`. Every table has the fields `shoe`, `choices` (the
    random generator for all but cards), `legal` (the legal actions' bit mask: `action_sets.py`), `settled` (the last
    step ended a round) and `done` (the last step ended the episode).
    """

    episode: ClassVar[ModuleType]
    baselines: ClassVar[Mapping[str, Baseline]] = BASELINES
    """Simple built-in policies, by name. The one called `dealer` hits below 17."""
    rules_of_thumb: ClassVar[Mapping[str, RuleOfThumb]] = {}
    """Built-in heuristic policies that suit only this game, by name."""
    simpler_games: ClassVar[tuple[str, ...]] = ()
    """The names of other games whose policies can be adapted to play this one."""
    step_flags: ClassVar[tuple[str, ...]] = ()
    """The observation fields that mark a special kind of step, such as a bet or an offer of insurance.

    At such a step, a policy from a simpler game that lacks the field takes action 0.
    """
    value_unit: ClassVar[str] = "round"
    """The word for what a value is measured per, as in "+0.01 a round"."""
    measures: ClassVar[tuple[str, ...]] = ("win", "push", "loss", "bust", "natural")
    """The names of the statistics that a simulation records for each episode, besides its return."""
    counted_measures: ClassVar[tuple[str, ...]] = ()
    """The per-episode statistics in `measures` that are counts. The others are 0 or 1, so their means are rates."""

    def rule_values(self) -> dict[str, Any]:
        """Return the rules as numbers for compiled code, with `cut`, the number of cards behind the cut card.

        By default `cut` is the largest shoe's size, which says that the game has no cut card.
        """
        return super().rule_values() | {"cut": MAX_DECKS * PACK}

    # What every game must define

    @property
    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """The observation's fields in order, each with its number of values. `FIRST_FIELDS` must come first."""

    @property
    @abstractmethod
    def actions(self) -> tuple[str, ...]:
        """The actions' names, in the order of their numbers. Action 0 must always be legal."""

    @abstractmethod
    def tables(self, count: int) -> Array:
        """Return an array of `count` blank game states, one record each, whose random generators are not yet seeded."""

    @abstractmethod
    def masks(self, observations: Array) -> Array:
        """Return the mask of legal actions for each of a batch of observations."""

    @abstractmethod
    def list_states(self, ignores: frozenset[str]) -> States | None:
        """Return the numbered decision states, or None if too many. Those that differ only in `ignores` may merge."""

    @abstractmethod
    def opening(self, hand: Sequence[int], upcard: int | None) -> list[int]:
        """Return the ranks to stack on the shoe so that the player is dealt `hand` and the dealer shows `upcard`.

        `hand` is two ranks, and an `upcard` of None is dealt at random.
        """

    @abstractmethod
    def revealer(self, tables: Array) -> Callable[[], dict[str, Any]]:
        """Return a function that gives the `info` for the round just ended at `tables[0]`: the hands and outcome."""

    @abstractmethod
    def scene(self, table: Record) -> Scene:
        """Return what the agent can see of a table, for rendering."""

    # What a game overrides only if the default is wrong for it

    @property
    def chart_axes(self) -> ChartAxes | None:
        """The columns, labels and moves of the game's strategy chart, or None if the game has no chart."""
        return None

    @property
    def round(self) -> "Game":
        """The game of a single round: `self`, except in a `Series`. A round's fields begin each observation."""
        return self

    @property
    def rounds_an_episode(self) -> float:
        """The approximate number of rounds in an episode."""
        return 1.0

    @property
    def longest_episode(self) -> int:
        """A time limit in steps that, under any policy, hardly one episode in a billion would exceed."""
        return LIMIT - 1

    @property
    def largest_return(self) -> float:
        """An upper bound on the absolute value of an episode's return."""
        return math.inf

    @property
    def counts_values(self) -> bool:
        """Whether the shoe is given only as a count of each value, so that 10, J, Q and K are interchangeable."""
        return False

    @property
    def pays_each_round(self) -> bool:
        """Whether each round gives its own reward. If not, the only reward comes at the end of the episode."""
        return True

    @property
    def ledger_fields(self) -> frozenset[str]:
        """The observation fields for the round's other stakes, such as insurance and other split hands.

        These fields change the return, but never the best action.
        """
        return frozenset()

    @property
    def other_form(self) -> "Game | None":
        """The game with the same rules and values as this one, but another observation, or None if there is none."""
        return None

    @property
    def hidden_fields(self) -> frozenset[str]:
        """The observation fields that are always 0 under these rules, though other rules fill them in."""
        return frozenset()

    @property
    def table_in_words(self) -> str:
        """The players and the cards in a few words, for a caption."""
        return "one player, infinite deck"

    def move_name(self, observation: Any, action: str) -> str:
        """Return the word for `action` at this observation, such as "decline" for "stand" when offered insurance."""
        return action

    @property
    def rules_in_words(self) -> str:
        """The rules in force, as a paragraph for a language model's prompt."""
        return f"You are playing the card game {self.name} ({self.describe_options()})."

    def hand_in_words(self, observation: Any) -> str:
        """Return one observation as sentences for a language model's prompt, without the `irrelevant_fields`."""
        return f"You have {self.describe(observation)}."

    @property
    def irrelevant_fields(self) -> frozenset[str]:
        """The observation fields that cannot change the best action, and that a prompt therefore leaves out."""
        return self.ledger_fields

    # Helpers built on the members above

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the observation's fields, in order."""
        return tuple(self.sizes)

    def documented_actions(self, observations: Array) -> Array:
        """Return the action of the default policy, which hits below 17, for each of a batch of observations."""
        return self.baselines["dealer"](observations, self.masks(observations))

    def states(self, ignores: frozenset[str] = frozenset()) -> States | None:
        """Return every observation at which the player acts, numbered, or None if there are too many to list.

        `ignores` names the fields that a policy does not read. A game may then list as one the states that differ only
        in those fields.
        """
        return _states(self, ignores)

    def all_states(self, ignores: frozenset[str] = frozenset()) -> States:
        """Return the numbered observations at which the player acts, or raise `InputError` if there are too many."""
        states = self.states(ignores)
        if states is None:
            raise InputError(f"{self.name} has too many states for a table under these rules")
        return states

    def rows(self, **columns: Any) -> Array:
        """Build observations from the named fields' values, which broadcast together. The other fields are 0."""
        arrays = np.broadcast_arrays(*columns.values())
        rows = np.zeros((*arrays[0].shape, len(self.sizes)), np.int16)
        for name, column in zip(columns, arrays, strict=True):
            rows[..., self.fields.index(name)] = column
        return rows

    def columns(self, observations: Array) -> dict[str, Array]:
        """Split a batch of observations into an array for each field, by name."""
        return dict(zip(self.fields, np.moveaxis(observations, -1, 0), strict=True))

    def decode(self, observation: Any) -> dict[str, int]:
        """Return one observation as a dict from field name to value."""
        return dict(zip(self.fields, map(int, observation), strict=True))

    def describe(self, observation: Any) -> str:
        """Return one observation in a card player's words, such as `soft 18 v 9`."""
        kind = "soft" if observation[USABLE_ACE] else "hard"
        against = f" v {value_name(observation[DEALER_UPCARD])}" if observation[DEALER_UPCARD] else ""
        return f"{kind} {observation[TOTAL]}{against}"

    def start(self, options: Mapping[str, Any]) -> tuple[list[int], list[int]]:
        """Parse the `cards`, `hand` and `upcard` options of an environment's `reset`.

        Returns the ranks to stack on the shoe, and the ranks of the starting hand, which are none if no hand is given.
        """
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
