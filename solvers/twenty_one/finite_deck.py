"""The probabilities of winning a round from one pack, where the cards in one hand are missing from all the others."""

from collections.abc import Sequence
from math import comb

import numpy as np

from ...core.compiled import Array
from ...games.cards import ACE, PACK, PACK_COUNTS, TEN
from ...games.twenty_one.game import TwentyOne
from ...games.twenty_one.rules import MAX_PLAYERS, OUT, TRICK
from .showdown import Factored, Showdown

NATURAL = np.eye(TEN, dtype=np.int64)[[ACE - 1, TEN - 1]].sum(axis=0)
_CARDS_LEFT = np.maximum(np.append(PACK_COUNTS, PACK)[:, None] - np.arange(MAX_PLAYERS * TRICK), 0)
WAYS = np.column_stack([np.ones(TEN + 1), np.cumprod(_CARDS_LEFT, axis=1, dtype=float)])
"""`WAYS[value - 1, n]` counts the ways that a pack can deal `n` cards of a value in order. Row TEN is for any cards."""


def chance_in_order(counts: Array) -> Array:
    """Return the probability that a pack deals the cards in `counts`, counted by value, in one given order."""
    return np.asarray(WAYS[np.arange(TEN), counts].prod(axis=-1) / WAYS[TEN, counts.sum(axis=-1)])


def chance_of(first: Array, second: Array) -> Array:
    """Return the probability that a pack deals two hands in one given order, for each hand of `first` and `second`."""
    chance = 1 / WAYS[TEN, first.sum(axis=1)[:, None] + second.sum(axis=1)]
    for index in range(TEN):
        chance *= WAYS[index, first[:, index, None] + second[:, index]]
    return np.asarray(chance)


class TwoFromAPack(Factored):
    """Win probabilities for two players sharing a pack. The payoff is bilinear in their final hands' weights."""

    def __init__(self, game: TwentyOne) -> None:
        super().__init__(game)
        self.together = chance_of(self.turn.counts, self.turn.counts)
        """The probability of dealing each pair of hands, in one given order."""
        self._dealer_dealt: Array = self.dealt(self.dealer) @ self.together
        self._worth: dict[bytes, Array] = {}

    def worth(self, prizes: Array) -> Array:
        """Return the expected payoff matrix of the showdown, by the opponent's final hand and the player's.

        An entry is the probability of dealing both hands, times the player's reward, counted so that a loss is 0.
        """
        key, own, opponent = prizes.tobytes(), self.turn.strength, self.turn.strength[:, None]
        if key not in self._worth:
            self._worth[key] = self.together * (prizes[0] * (own > opponent) + prizes[1] * (own == opponent))
        return self._worth[key]

    def summary(self, seat: int, stops: Array, prizes: Array) -> Array:
        """Summarise one opponent's final hands, whose reach weights are `stops`, for the method `sticking`.

        The dealer's weights need no change. The first seat's are split by its number of cards, which the dealer sees.
        """
        if seat == self.dealer:
            return stops
        return np.asarray(stops * (self.turn.cards == np.arange(OUT, TRICK + 1)[:, None]))

    def _first_seat(self, shown: Array) -> Array:
        """Return the joint probability of the first seat's result (bust, or cards held) and the dealer's hand."""
        chance = (shown.reshape(-1, shown.shape[-1]) @ self.together).reshape(shown.shape)
        chance[:, 0] = self.dealt(0)[:, 0] @ self.together - chance.sum(axis=1)
        return np.asarray(chance)

    def sticking(self, seat: int, summaries: Sequence[Array], prizes: Array) -> Array:
        opponent = summaries[1 - seat]
        rows = opponent.reshape(-1, opponent.shape[-1])
        worth: Array = (rows @ self.worth(prizes)).reshape(opponent.shape)
        if seat == self.dealer:
            worth[:, 0] = prizes[0] * self._first_seat(opponent)[:, 0]
            return np.asarray(worth)
        dealer_stays_in = (rows @ self.together).reshape(opponent.shape)
        worth += prizes[0] * (self._dealer_dealt - dealer_stays_in)
        return np.asarray(worth[:, self.turn.cards - OUT, np.arange(worth.shape[-1])][:, None])

    def opponent_reach(self, seat: int, twists: Sequence[Array]) -> Array:
        return self._first_seat(self.summary(0, self.stops(0, twists[0]), self.prizes)) if seat else self._dealer_dealt

    def _orders_of_a_natural(self, seat: int) -> Array:
        """Return, by upcard, the number of orders in which the seat can be dealt an Ace and a ten."""
        known = self.upcards * (seat == self.dealer)
        return np.where(known == 0, 2, np.isin(known, (ACE, TEN)))[:, None]

    def naturals(self, seat: int) -> Array:
        alone = self.dealt(1 - seat)[:, 0] @ chance_of(self.turn.counts, NATURAL[None])
        both = self._orders_of_a_natural(1 - seat) * chance_of(NATURAL[None], NATURAL[None])
        return np.asarray(self._orders_of_a_natural(seat) * np.hstack([alone, both]))

    def opponent_naturals(self, seat: int) -> Array:
        theirs = self._orders_of_a_natural(1 - seat) * chance_of(NATURAL[None], self.turn.counts)
        return np.asarray(self.dealt(seat)[:, 0] * theirs)


class ManyFromAPack(Showdown):
    """Win probabilities for three to five players sharing a pack. This class covers only naturals.

    The other hands depend on each other through the pack, so `opponents.py` sums over them all together.
    """

    def naturals(self, seat: int) -> Array:
        """Return the probability that the seat has a natural along with 0, 1, 2... others, in one row for all upcards.

        The probabilities come by inclusion and exclusion, from that of some given seats all having a natural.
        """
        others, exactly = self.game.players - 1, np.zeros((1, self.game.players))
        for more in range(others + 1):
            all_have = 2 ** (1 + more) * float(chance_in_order((1 + more) * NATURAL))
            for just in range(more + 1):
                exactly[0, just] += (-1) ** (more - just) * comb(others, more) * comb(more, just) * all_have
        return exactly
