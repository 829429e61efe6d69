"""What only some games have. Code that needs one of these asks with `isinstance`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

from ..core.compiled import Array
from .game import Game


@runtime_checkable
class Betting(Protocol):
    """A game whose episode is many rounds, each after a bet. Its values are ratios: winnings to rounds played."""

    betting_field: ClassVar[str]
    """The field that is 1 where the agent is asked for a bet, and not for a move."""

    @property
    def bets_only(self) -> bool:
        """Whether the agent only bets, and another policy plays its hands."""

    def learning_tasks(self, settings: Mapping[str, Any]) -> dict[str, tuple[Game, frozenset[str]]]:
        """Return the tasks that a tabular learner learns separately, each as a game and the fields to ignore."""


@runtime_checkable
class Multiplayer(Protocol):
    """A game in which the agent plays against other policies."""

    def as_opponent(self, observations: Array, probabilities: Array) -> Array:
        """Convert a tabular policy to the array from which compiled code plays it against the agent."""

    def allows_self_play(self) -> bool:
        """Return whether a policy that is learned here can also play the opponents' seats."""

    def is_own_seat(self, observations: Array) -> Array:
        """Return which observations are from a seat that the agent can take."""


@dataclass(frozen=True)
class ObservationAdapter:
    """A way to show an observation to a policy that was made for other rules. The default changes nothing."""

    how: str = ""
    """A clause for `read_as` that says what is changed."""
    change: Callable[[dict[str, Array]], dict[str, Array]] = dict
    """Maps a batch of observations, by field, to one with some fields replaced or added."""
    fields: frozenset[str] = frozenset()
    """The fields that the adapter makes fit, however they differ between the two games."""


@runtime_checkable
class AdaptsObservations(Protocol):
    """A game whose observations change their form with its options."""

    def observation_adapters(self, source: Any) -> list[ObservationAdapter]:
        """Return the adapters for a policy that was made for `source`, which is the same game with other options.

        The first adapter that gives a state which the policy knows is used.
        """


def allows_self_play(game: Game) -> bool:
    return isinstance(game, Multiplayer) and game.allows_self_play()
