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

    A seat's arrays are indexed by upcard, by history (each earlier seat's bust or cards held), and by hand.
    """

    def __init__(self, game: TwentyOne) -> None:
        self.game, self.turn = game, turn_of(game.decks is not None, game.card_weights)
        self.upcards, self.dealer = np.array(game.upcards), game.players - 1
        reward = REWARDS.index(game.reward)
        self.losing = score(reward, False, 1)
        """The reward for a loss. The solver measures other rewards from this, so that a bust is worth 0."""
        self.prizes = np.array([score(reward, True, 1 + others) for others in range(game.players)]) - self.losing
        """The reward for a win shared with 0, 1, 2... others, minus the reward for a loss."""
        self.situations = [game.situations(self.observations(seat)) for seat in range(game.players)]
        """For each seat, the index in a tabular policy of each upcard, history of earlier seats and observable hand."""

    def observations(self, seat: int) -> Array:
        """Return the observations at which a seat decides, by upcard, history of earlier seats' results, and hand."""
        cards, soft, total = self.turn.kinds[: self.turn.choices].T
        hands = self.game.rows(total=total, usable_ace=soft, cards=cards, dealer_upcard=self.upcards[:, None, None])
        return np.asarray(hands + self.game.histories(seat)[:, None])

    def twist(self, seat: int, table: Array) -> Array:
        """Return one seat's probabilities of twisting, by upcard, history and hand, from a policy for all seats."""
        return self.allowed(seat, table[self.situations[seat]])

    def allowed(self, seat: int, twist: Array) -> Array:
        """Zero `twist` in place where the seat may not twist, which is for the dealer once all the others are bust."""
        if seat == self.dealer:
            twist[..., 0, :] = 0
        return twist

    def dealt(self, seat: int) -> Array:
        """Return, by upcard, each starting hand's weight: its probability, or from a pack its number of card orders.

        The dealer's weights include the probability of the upcard, so that all results are plain sums.
        """
        return np.asarray(self.turn.dealt[self.upcards * (seat == self.dealer)][:, None])

    def reach(self, seat: int, twist: Array) -> Array:
        """Return the seat's own factor in the probability of reaching each hand, under its policy `twist`."""
        return self.turn.reach(self.dealt(seat), self.turn.by_hand(twist))

    def stops(self, seat: int, twist: Array) -> Array:
        """Return the reach weight of each hand on which the seat's turn ends, under its policy `twist`.

        As in CFR, a reach weight counts only the seat's own cards and actions, and none of the opponents'.
        """
        return self.turn.stops(self.reach(seat, twist), self.turn.by_hand(twist))

    @abstractmethod
    def naturals(self, seat: int) -> Array:
        """Return, by upcard, the probability that the seat has a natural along with 0, 1, 2... others."""


class Factored(Showdown):
    """Win probabilities where each seat's play can be summarised separately, so no joint sum over hands is needed."""

    @abstractmethod
    def summary(self, seat: int, stops: Array, prizes: Array) -> Array:
        """Summarise one opponent's final hands, in the form that the method `sticking` combines.

        `stops` is that opponent's reach weight of ending on each hand. The form depends on the subclass.
        """

    @abstractmethod
    def sticking(self, seat: int, summaries: Sequence[Array], prizes: Array) -> Array:
        """Return the seat's counterfactual value of sticking on each hand, from each opponent's `summary`."""

    @abstractmethod
    def opponent_reach(self, seat: int, twists: Sequence[Array]) -> Array:
        """Return the counterfactual reach probability of each of the seat's hands, given every seat's policy."""

    @abstractmethod
    def opponent_naturals(self, seat: int) -> Array:
        """Return, by upcard and hand, the probability that the seat is dealt the hand and an opponent has a natural."""
