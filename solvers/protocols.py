"""What only some games' solvers can answer. Code that needs one of these asks with `isinstance`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from ..core.compiled import Array
from ..core.progress import Progress
from ..games.game import Game
from ..games.policies.policy import Policy
from .analysis import Exploitability

Shows = str | Sequence[str | int]
"""What the earlier seats of Twenty-One show: each seat's number of cards, or "bust"."""


@dataclass(frozen=True)
class HandValues:
    """The value of each legal move on one hand, with the best play after that move."""

    values: dict[str, float]
    chances: dict[str, float] = field(default_factory=dict)
    """Each move's probability of winning the round, alone or shared. Empty in Blackjack."""
    rounds: int | None = None
    """The number of sampled deals, or None if no sample was needed."""
    margins: dict[str, float] = field(default_factory=dict)
    """The half-width of each sampled value's 95% confidence interval."""
    fallback_note: str = ""
    """Why the values are those of the infinite deck, if they had to be."""


@runtime_checkable
class SolvesHands(Protocol):
    """A solver that can advise on one given hand."""

    def move_values(self, observation: Array, cards: Array) -> dict[int, float]:
        """Return each legal action's value to a player who sees `observation` and holds `cards`, counted by value."""

    def hand_values(self, hand: list[int], upcard: int, seat: int | None, shows: Shows) -> HandValues:
        """Return each move's value on `hand`, a list of ranks that is not bust. `upcard` is a value, or 0 for none."""


@runtime_checkable
class SolvesDealer(Protocol):
    """The solver of a game whose dealer follows a fixed rule."""

    def dealer_ends(self) -> dict[str, dict[str, float]]:
        """Return the distribution of the dealer's final hand by upcard, with only the upcard dealt and no peek."""


@runtime_checkable
class SolvesComposition(Protocol):
    """A solver that also finds composition-dependent play, which sees the exact cards held and not just the total."""

    def composition_value(self) -> float:
        """Return the value of a round when each move is chosen for the exact cards held, and not just their total."""


@runtime_checkable
class ListsActionValues(Protocol):
    """A solver whose optimal action values are finer than one row for each cell of the strategy chart."""

    def action_values(self) -> list[dict[str, Any]]:
        """Return the optimal action values, as rows for a person to read."""


Lines = dict[str, dict[int, tuple[int | None, int | None]]]
"""One seat's strategy: by what earlier seats show and by cards held, the hard and soft totals from which to stick.

A total is None for a kind of hand that does not occur.
"""


@dataclass(frozen=True)
class SeatCard:
    """A printable strategy for Twenty-One: for each seat, the totals from which to stick."""

    sticks_from: dict[int, Lines]
    policy: Policy
    """The policy that sticks from the totals in `sticks_from`, and otherwise takes a card."""


@runtime_checkable
class SolvesSeats(Protocol):
    """The solver of one round among several players, which finds each seat's best response."""

    def by_seat(self) -> dict[int, float]:
        """Return, by seat number from 0, the expected return of the best response to the game's fixed opponents."""

    def exploitability(self, policy: Policy, share: float = 1.0) -> Exploitability:
        """Return what each player gains by deviating when all play `policy`.

        Where the full answer takes seconds, a `share` under 1 asks for a rougher one in that fraction of the time.
        """

    def seat_card(self) -> SeatCard:
        """Return each seat's best response, simplified to fit on a printed card."""


@dataclass(frozen=True)
class IndexPlay:
    """A change of play with the count: from `true_count` up, the move `above` is better than the move `below`."""

    hand: tuple[int, int]
    """The strategy chart's section (hard, soft or pair) and row, or ANY_HAND for insurance."""
    upcard: int
    below: int
    above: int
    true_count: float


@runtime_checkable
class CountsCards(Protocol):
    """The solver of a game in which the cards already dealt change the best play."""

    def removal_effects(self) -> dict[str, float]:
        """Return, by card value, the change in a round's value when one such card is removed from a fresh shoe."""

    def index_plays(self, progress: Progress | None = None) -> list[IndexPlay]:
        """Return the true counts at which the best move changes."""


@dataclass(frozen=True)
class MatchPlay:
    """The values of several policies in a match that is paid once, at its end."""

    solved: Game
    """The round's rules under which the values were computed.

    For three or more players they have the infinite deck, even if the match is dealt from a pack.
    """
    values: dict[str, float]
    """The value of each policy, by name. Empty if the match is too large to solve."""
    notes: list[str]


@runtime_checkable
class SolvesMatches(Protocol):
    """The solver of a game of several rounds that keeps a tally of wins."""

    def match_play(self, progress: Progress | None = None) -> MatchPlay:
        """Return the value of a whole match, both for play that adapts to the score and for policies that ignore it."""
