"""What every game offers to environments, solvers and learners."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import lru_cache
from types import ModuleType
from typing import Any, ClassVar, Self, cast

import numpy as np

from ..core.compiled import Array, Record, record_of
from ..core.errors import InputError, check_keys
from .baselines import BASELINES, Baseline, RuleOfThumb
from .cards import LIMIT, PACK, VALUES, parse_ranks, value_name
from .chart import ChartAxes
from .fields import DEALER_UPCARD, TOTAL, USABLE_ACE
from .options import Option, declared
from .scene import Scene
from .shoe import MAX_DECKS
from .states import States


@dataclass(frozen=True)
class StandIn:
    """A way to show an observation under other rules. By default each field is shown as it is."""

    how: str = ""
    """A clause that says what is changed."""
    change: Callable[[dict[str, Array]], dict[str, Array]] = dict
    """From a batch by field, to the same with some fields replaced or added."""
    fields: frozenset[str] = frozenset()
    """Those that it makes fit, however they differ between the two games."""


@dataclass(frozen=True)
class Game(ABC):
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

    name: ClassVar[str]
    episode: ClassVar[ModuleType]
    baselines: ClassVar[Mapping[str, Baseline]] = BASELINES
    """Simple ways to play it, by name. `dealer` is the documented one."""
    rules_of_thumb: ClassVar[Mapping[str, RuleOfThumb]] = {}
    """Ways that suit this game alone."""
    simpler_games: ClassVar[tuple[str, ...]] = ()
    """The other games whose policies can play it."""
    step_flags: ClassVar[tuple[str, ...]] = ()
    """Fields that mark another kind of step than hitting or sticking. A policy that lacks one takes action 0 there."""
    value_of: ClassVar[str] = "round"
    """What a value is the mean reward of."""
    has_bets: ClassVar[bool] = False
    has_opponents: ClassVar[bool] = False

    # Options

    def __post_init__(self) -> None:
        for field in fields(self):
            if read := declared(field).read:
                object.__setattr__(self, field.name, read(field.name, getattr(self, field.name)))
            if check := declared(field).check:
                check(field.name, getattr(self, field.name))

    @classmethod
    def from_options(cls, /, **options: Any) -> Self:
        return cls(**cls.checked_names(options))

    @classmethod
    def checked_names(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options, once their names are known to be the game's, with NumPy's numbers as Python's."""
        check_keys(f"{cls.name} option", options, cls.option_names())
        return {key: value.item() if isinstance(value, np.generic) else value for key, value in options.items()}

    @classmethod
    def option_names(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    @classmethod
    def declared_options(cls) -> dict[str, Option]:
        return {field.name: declared(field) for field in fields(cls)}

    def options(self) -> dict[str, Any]:
        return asdict(self)

    def with_option(self, name: str, value: Any) -> Self:
        return replace(self, **{name: value})

    def describe_options(self) -> str:
        """Those that differ from the documented rules, such as `decks=6, peek=True`."""
        usual = self.from_options().options()
        changed = [f"{name}={value}" for name, value in self.options().items() if value != usual[name]]
        return ", ".join(changed) or "documented rules"

    def rule_values(self) -> dict[str, Any]:
        """What compiled code finds in `rules`: every option that is a flag or a number, and what a game adds."""
        numbers = [field for field in fields(self) if field.type in (bool, int, float)]
        values = {field.name: cast(type, field.type)(getattr(self, field.name)) for field in numbers}
        return values | {"cut": self.cut}

    def rules(self) -> Array:
        """`rule_values` as an array of one record."""
        return _rules(self).copy()

    # What every game says of itself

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
    def cut(self) -> int:
        """An episode goes on until this many cards are left. By default it is no number that a shoe comes down to."""
        return MAX_DECKS * PACK

    @property
    def pays_each_round(self) -> bool:
        return True

    @property
    def ledger(self) -> frozenset[str]:
        """The fields for what else is staked on the round. They never change the best move."""
        return frozenset()

    @property
    def unseen(self) -> frozenset[str]:
        """The fields that are always 0 under these rules, though under others they tell the player something."""
        return frozenset()

    @property
    def table_in_words(self) -> str:
        """Who plays, and with what cards, for a caption."""
        return "one player, infinite deck"

    def move_name(self, observation: Any, action: str) -> str:
        """What an action does at a step, where its name would mislead."""
        return action

    def stand_ins(self, source: Self) -> list[StandIn]:
        """How to show an observation to a policy that was made for other options. The first that it knows is used."""
        return [StandIn()]

    def comes_up(self, observations: Array) -> Array:
        """Which of the listed states the agent itself can meet."""
        return np.ones(len(observations), bool)

    @property
    def settings_name(self) -> str:
        """The name under which a learner's default settings for it are kept."""
        return self.name

    def learning_tasks(self, settings: Mapping[str, Any]) -> dict[str, tuple["Game", frozenset[str]]]:
        """What a tabular learner learns apart: each in which game, and without reading which fields."""
        return {"play": (self, frozenset())}

    @property
    def allows_self_play(self) -> bool:
        return False

    def as_opponent(self, observations: Array, probabilities: Array) -> Array:
        """A policy's table in the form in which compiled code plays it against the agent."""
        raise InputError(f"{self.name} has no opponents")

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


@lru_cache(maxsize=64)
def _rules(game: Game) -> Array:
    return record_of(game.rule_values())
