"""Protocols for what only some games have. Code that needs one tests the game with `isinstance`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

from ..core.compiled import Array
from .game import Game


@runtime_checkable
class Betting(Protocol):
    """A game whose episode is many rounds, each after a bet. A policy's value is its winnings per round played."""

    betting_field: ClassVar[str]
    """The observation field that is 1 when the agent must bet, and 0 when it must play a hand."""

    @property
    def bets_only(self) -> bool:
        """Whether the agent only bets, and another policy plays its hands."""

    def learning_tasks(self, settings: Mapping[str, Any]) -> dict[str, tuple[Game, frozenset[str]]]:
        """Return the tasks that a tabular learner learns separately, by name: a game and the fields to ignore."""


@runtime_checkable
class Multiplayer(Protocol):
    """A game in which the agent plays against other policies."""

    def as_opponent(self, observations: Array, probabilities: Array) -> Array:
        """Convert a tabular policy to the array that compiled code reads to play the policy as an opponent."""

    def allows_self_play(self) -> bool:
        """Return whether a policy that is learned under these rules can also play the opponents' seats."""

    def is_own_seat(self, observations: Array) -> Array:
        """Return, for each of a batch of observations, whether it is from a seat that the agent can take."""


@dataclass(frozen=True)
class ObservationAdapter:
    """A conversion of observations for a policy that was made for other rules. The default changes nothing."""

    how: str = ""
    """A clause that describes the conversion, for the sentence in results on how the policy was interpreted."""
    change: Callable[[dict[str, Array]], dict[str, Array]] = dict
    """The conversion. It takes and returns a batch of observations as a dict of arrays, by field name."""
    fields: frozenset[str] = frozenset()
    """The fields that `change` converts. They may differ in size between the two games, or be absent from one."""
    made_up: frozenset[str] = frozenset()
    """The fields that the observation does not determine, and that `change` fills in with one possible value."""


@runtime_checkable
class AdaptsObservations(Protocol):
    """A game whose observation space depends on its options, and that can convert observations between options."""

    def observation_adapters(self, source: Any) -> list[ObservationAdapter]:
        """Return the adapters for a policy that was made for `source`, which is this game with other options.

        Each observation is converted by the first adapter that gives a state of `source`, or else by the last.
        """


def allows_self_play(game: Game) -> bool:
    """Return whether `game` has opponents whose seats a learner's own policy can play."""
    return isinstance(game, Multiplayer) and game.allows_self_play()
