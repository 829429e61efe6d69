"""The chances of winning a round of Twenty-One, given how the other seats play.

A seat's arrays are by upcard, by what the earlier seats showed, and by hand or kind. Its `twist` is its
chance of twisting on each kind. A *prize* list gives the worth of a win shared with 0, 1, 2... others.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core.compiled import Array
from ...games.twenty_one.game import TwentyOne
from ...games.twenty_one.rules import REWARDS, score
from .turn import turn_of


class Showdown(ABC):
    def __init__(self, game: TwentyOne) -> None:
        self.game, self.turn = game, turn_of(game.decks is not None, game.card_weights)
        self.upcards, self.dealer = np.array(game.upcards), game.players - 1
        reward = REWARDS.index(game.reward)
        self.losing = score(reward, False, 1)
        """What a loss pays. Prizes are counted from it, so that a bust is worth 0."""
        self.prizes = np.array([score(reward, True, 1 + others) for others in range(game.players)]) - self.losing

    def observations(self, seat: int) -> Array:
        cards, soft, total = self.turn.kinds[: self.turn.choices].T
        hands = self.game.rows(total=total, usable_ace=soft, cards=cards, dealer_upcard=self.upcards[:, None, None])
        return np.asarray(hands + self.game.histories(seat)[:, None])

    @cached_property
    def situations(self) -> list[Array]:
        return [self.game.situations(self.observations(seat)) for seat in range(self.game.players)]

    def twist(self, seat: int, table: Array) -> Array:
        """A seat's part of an opponent's table."""
        return self.allowed(seat, table[self.situations[seat]])

    def allowed(self, seat: int, twist: Array) -> Array:
        """Set the dealer to take no card in the first history, where all the others are bust."""
        if seat == self.dealer:
            twist[..., 0, :] = 0
        return twist

    def dealt(self, seat: int) -> Array:
        """The dealer's deal carries the chance of the upcard, so that all results are plain sums."""
        return np.asarray(self.turn.dealt[self.upcards * (seat == self.dealer)][:, None])

    def reach(self, seat: int, twist: Array) -> Array:
        return self.turn.reach(self.dealt(seat), self.turn.by_hand(twist))

    def stops(self, seat: int, twist: Array) -> Array:
        return self.turn.stops(self.reach(seat, twist), self.turn.by_hand(twist))

    @abstractmethod
    def naturals(self, seat: int) -> Array:
        """By upcard, the chance that the seat has a natural along with 0, 1, 2... others."""


class Factored(Showdown):
    """A showdown in which each seat's play can be summed up apart from the others'."""

    @abstractmethod
    def effect(self, seat: int, stops: Array, prizes: Array) -> Array:
        """All that the other seats need to know of this one, from its weights on its final hands."""

    @abstractmethod
    def sticking(self, seat: int, effects: Sequence[Array], prizes: Array) -> Array:
        """The prize that sticking on each hand brings, for each unit of the seat's own weight on it."""

    @abstractmethod
    def presence(self, seat: int, twists: Sequence[Array]) -> Array:
        """What turns the seat's own weight on a hand into the chance of coming to it."""

    @abstractmethod
    def opponent_naturals(self, seat: int) -> Array:
        """By upcard and hand, the chance that the seat is dealt the hand and another has a natural."""
