"""The probabilities of winning a round of Twenty-One, given how the other seats play."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from ...core.compiled import Array
from ...games.twenty_one.game import TwentyOne
from ...games.twenty_one.rules import REWARDS, score
from .turn import turn_of


class Showdown(ABC):
    """The base class for computing who wins a round of Twenty-One, with a subclass for each deck and number of players.

    A seat's arrays are indexed by upcard, by history (what the earlier seats showed), and by hand or kind of hand.
    """

    def __init__(self, game: TwentyOne) -> None:
        self.game, self.turn = game, turn_of(game.decks is not None, game.card_weights)
        self.upcards, self.dealer = np.array(game.upcards), game.players - 1
        reward = REWARDS.index(game.reward)
        self.losing = score(reward, False, 1)
        """The reward for a loss. Prizes are measured from this, so that a bust is worth 0."""
        self.prizes = np.array([score(reward, True, 1 + others) for others in range(game.players)]) - self.losing
        """The reward for a win shared with 0, 1, 2... others, minus the reward for a loss."""
        self.situations = [game.situations(self.observations(seat)) for seat in range(game.players)]
        """For each seat, the index in a tabular policy of each upcard, history and kind of hand."""

    def observations(self, seat: int) -> Array:
        """Return the observations at which a seat decides, by upcard, history and kind of hand."""
        cards, soft, total = self.turn.kinds[: self.turn.choices].T
        hands = self.game.rows(total=total, usable_ace=soft, cards=cards, dealer_upcard=self.upcards[:, None, None])
        return np.asarray(hands + self.game.histories(seat)[:, None])

    def twist(self, seat: int, table: Array) -> Array:
        """Return one seat's probabilities of twisting, by upcard, history and kind, from a tabular policy."""
        return self.allowed(seat, table[self.situations[seat]])

    def allowed(self, seat: int, twist: Array) -> Array:
        """Zero `twist` in place where the seat may not twist, which is for the dealer once all the others are bust."""
        if seat == self.dealer:
            twist[..., 0, :] = 0
        return twist

    def dealt(self, seat: int) -> Array:
        """Return the seat's weight on each starting hand, by upcard.

        The dealer's weights include the probability of the upcard, so that all results are plain sums.
        """
        return np.asarray(self.turn.dealt[self.upcards * (seat == self.dealer)][:, None])

    def reach(self, seat: int, twist: Array) -> Array:
        """Return the seat's own weight on reaching each hand, when it twists with the probabilities `twist`."""
        return self.turn.reach(self.dealt(seat), self.turn.by_hand(twist))

    def stops(self, seat: int, twist: Array) -> Array:
        """Return the seat's own weight on ending its turn on each hand, given its probabilities of twisting."""
        return self.turn.stops(self.reach(seat, twist), self.turn.by_hand(twist))

    @abstractmethod
    def naturals(self, seat: int) -> Array:
        """Return, by upcard, the probability that the seat has a natural along with 0, 1, 2... others."""


class Factored(Showdown):
    """A showdown in which each seat's play can be summarised separately, so that no joint sum over hands is needed."""

    @abstractmethod
    def effect(self, seat: int, stops: Array, prizes: Array) -> Array:
        """Return a summary of one seat's play for the other seats' `sticking`, from its weights on its final hands."""

    @abstractmethod
    def sticking(self, seat: int, effects: Sequence[Array], prizes: Array) -> Array:
        """Return the seat's counterfactual value of sticking on each hand, given the other seats' `effects`."""

    @abstractmethod
    def presence(self, seat: int, twists: Sequence[Array]) -> Array:
        """Return the factor that turns the seat's own weight on a hand into the probability of reaching the hand."""

    @abstractmethod
    def opponent_naturals(self, seat: int) -> Array:
        """Return, by upcard and hand, the probability that the seat is dealt the hand and an opponent has a natural."""
