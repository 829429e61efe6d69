"""The chances of winning a round of Twenty-One, given how the other seats play.

A seat's arrays are by upcard, by what the earlier seats showed, and by hand or kind. Its `twist` is its
chance of twisting on each kind. A *prize* list gives the worth of a win shared with 0, 1, 2... others.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from ...core.compiled import Array
from ...core.errors import InputError
from ...games.cards import ACE, PACK, PACK_COUNTS, TEN
from ...games.twenty_one.game import TwentyOne
from ...games.twenty_one.rules import OUT, REWARDS, TRICK, score
from ...games.weights import chances_of
from .turn import turn_of

NATURAL = np.eye(TEN, dtype=np.int64)[[ACE - 1, TEN - 1]].sum(axis=0)


def is_exact(game: TwentyOne) -> bool:
    return game.decks is None or game.players == 2


@lru_cache(maxsize=4)
def showdown_of(game: TwentyOne) -> "Showdown":
    if not is_exact(game):
        raise InputError("from a pack only two players can be solved exactly: set decks=none or players=2")
    return InfiniteDeck(game) if game.decks is None else Pack(game)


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
            twist[:, 0] = 0
        return twist

    def dealt(self, seat: int) -> Array:
        """The dealer's deal carries the chance of the upcard, so that all results are plain sums."""
        return np.asarray(self.turn.dealt[self.upcards * (seat == self.dealer)][:, None])

    def reach(self, seat: int, twist: Array) -> Array:
        return self.turn.reach(self.dealt(seat), self.turn.by_hand(twist))

    def stops(self, seat: int, twist: Array) -> Array:
        return self.turn.stops(self.reach(seat, twist), self.turn.by_hand(twist))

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
    def naturals(self, seat: int) -> Array:
        """By upcard, the chance that the seat has a natural along with 0, 1, 2... others."""

    @abstractmethod
    def opponent_naturals(self, seat: int) -> Array:
        """By upcard and hand, the chance that the seat is dealt the hand and another has a natural."""


class InfiniteDeck(Showdown):
    """Given the history, hands are independent.

    So the chance of winning along with `k` others is the coefficient of `x**k` in the product, over the
    others, of `P(weaker) + x P(equal)`. A prize list is a combination of that product at a few points.
    """

    def points(self, prizes: Array) -> tuple[Array, Array]:
        points = np.linspace(0, 1, len(prizes))
        weights = np.linalg.solve(np.vander(points, increasing=True).T, prizes)
        used = np.abs(weights) > 1e-12
        return points[used], weights[used]

    @cached_property
    def _levels(self) -> tuple[Array, Array]:
        return np.unique(self.turn.strength, return_inverse=True)

    def effect(self, seat: int, stops: Array, prizes: Array) -> Array:
        """By upcard, history, what the seat shows, point and strength, the seat's factor in the product."""
        levels = self._levels[0]
        strength, points = self.turn.strength[:, None, None], self.points(prizes)[0][:, None]
        factors = ((strength < levels) + points * (strength == levels)).reshape(len(strength), -1)
        effect = np.empty((*stops.shape[:2], TRICK, factors.shape[1]))
        effect[:, :, 0] = (self.dealt(seat).sum(axis=-1) - stops.sum(axis=-1))[..., None]
        for cards in range(2, TRICK + 1):
            hands = slice(*np.searchsorted(self.turn.cards, [cards, cards + 1]))
            effect[:, :, cards - OUT] = stops[..., hands] @ factors[hands]
        return effect

    def sticking(self, seat: int, effects: Sequence[Array], prizes: Array) -> Array:
        upcards, weights = len(self.upcards), self.points(prizes)[1]
        width = len(weights) * len(self._levels[0])
        earlier = np.ones((upcards, 1, width))
        for effect in effects[:seat]:
            earlier = (earlier[:, :, None] * effect).reshape(upcards, -1, width)
        product = earlier[:, :, None]
        if seat < self.dealer:
            later = effects[self.dealer].sum(axis=2)
            for effect in reversed(effects[seat + 1 : self.dealer]):
                later = np.einsum("uhsw,uhsw->uhw", effect, later.reshape(effect.shape))
            product = product * later.reshape(upcards, -1, TRICK, width)
        worth = np.einsum("uhspl,p->uhsl", product.reshape(*product.shape[:3], len(weights), -1), weights)
        return np.asarray(worth[:, :, (self.turn.cards - OUT) * (seat < self.dealer), self._levels[1]])

    def presence(self, seat: int, twists: Sequence[Array]) -> Array:
        chance = np.ones((len(self.upcards), 1))
        for other in range(seat):
            shows = self.effect(other, self.stops(other, twists[other]), np.ones(self.game.players))[..., -1]
            chance = (chance[..., None] * shows).reshape(len(chance), -1)
        for other in range(seat + 1, self.game.players):
            chance = chance * self.dealt(other).sum(axis=-1)
        return chance[..., None] * np.ones(len(self.turn.kind))

    def _called(self, seat: int) -> Array:
        """By upcard, the chance that the seat has no natural, and that it has."""
        plain = self.dealt(seat).sum(axis=(1, 2))
        first_card = np.append(1, chances_of(self.game.card_weights))[self.upcards * (seat == self.dealer)]
        return np.column_stack([plain, np.where(first_card - plain > 1e-12, first_card - plain, 0)])

    def _others_called(self, seat: int) -> Array:
        counts = np.ones((len(self.upcards), 1))
        for other in set(range(self.game.players)) - {seat}:
            counts = np.array(list(map(np.convolve, counts, self._called(other))))
        return counts

    def naturals(self, seat: int) -> Array:
        return np.asarray(self._called(seat)[:, 1:] * self._others_called(seat))

    def opponent_naturals(self, seat: int) -> Array:
        return np.asarray(self.dealt(seat)[:, 0] * self._others_called(seat)[:, 1:].sum(axis=1, keepdims=True))


def _chance_of(first: Array, second: Array) -> Array:
    """The chance that a pack deals two hands in one given order, for every pair of hands."""
    most = 2 * TRICK + 1
    falling = np.cumprod(np.maximum(np.append(PACK_COUNTS, PACK)[:, None] - np.arange(most), 0), axis=1, dtype=float)
    falling = np.column_stack([np.ones(TEN + 1), falling])
    chance = 1 / falling[TEN, first.sum(axis=1)[:, None] + second.sum(axis=1)]
    for index in range(TEN):
        chance *= falling[index, first[:, index, None] + second[:, index]]
    return np.asarray(chance)


class Pack(Showdown):
    """Two players from one pack. The payoff is bilinear in their weights on their final hands."""

    @cached_property
    def together(self) -> Array:
        return _chance_of(self.turn.counts, self.turn.counts)

    @cached_property
    def _worth(self) -> dict[bytes, Array]:
        return {}

    def worth(self, prizes: Array) -> Array:
        """By an opponent's hand and one's own, the chance of the pair times the prize."""
        if prizes.tobytes() not in self._worth:
            own, opponent = self.turn.strength, self.turn.strength[:, None]
            self._worth[prizes.tobytes()] = self.together * (
                prizes[0] * (own > opponent) + prizes[1] * (own == opponent)
            )
        return self._worth[prizes.tobytes()]

    def effect(self, seat: int, stops: Array, prizes: Array) -> Array:
        """The seat's weight on each final hand, filed under what the first seat shows."""
        if seat == self.dealer:
            return stops
        return np.asarray(stops * (self.turn.cards == np.arange(OUT, TRICK + 1)[:, None]))

    @cached_property
    def _dealer_dealt(self) -> Array:
        return np.asarray(self.dealt(self.dealer) @ self.together)

    def _first_seat(self, shown: Array) -> Array:
        """For each of the dealer's hands, the chance of it and of each thing that the first seat shows."""
        chance = (shown.reshape(-1, shown.shape[-1]) @ self.together).reshape(shown.shape)
        chance[:, 0] = self.dealt(0)[:, 0] @ self.together - chance.sum(axis=1)
        return np.asarray(chance)

    def sticking(self, seat: int, effects: Sequence[Array], prizes: Array) -> Array:
        opponent = effects[1 - seat]
        rows = opponent.reshape(-1, opponent.shape[-1])
        worth: Array = (rows @ self.worth(prizes)).reshape(opponent.shape)
        if seat == self.dealer:
            worth[:, 0] = prizes[0] * self._first_seat(opponent)[:, 0]
            return np.asarray(worth)
        dealer_stays_in = (rows @ self.together).reshape(opponent.shape)
        worth += prizes[0] * (self._dealer_dealt - dealer_stays_in)
        return np.asarray(worth[:, self.turn.cards - OUT, np.arange(worth.shape[-1])][:, None])

    def presence(self, seat: int, twists: Sequence[Array]) -> Array:
        return self._first_seat(self.effect(0, self.stops(0, twists[0]), self.prizes)) if seat else self._dealer_dealt

    def _orders_of_a_natural(self, seat: int) -> Array:
        known = self.upcards * (seat == self.dealer)
        return np.where(known == 0, 2, np.isin(known, (ACE, TEN)))[:, None]

    def naturals(self, seat: int) -> Array:
        alone = self.dealt(1 - seat)[:, 0] @ _chance_of(self.turn.counts, NATURAL[None])
        both = self._orders_of_a_natural(1 - seat) * _chance_of(NATURAL[None], NATURAL[None])
        return np.asarray(self._orders_of_a_natural(seat) * np.hstack([alone, both]))

    def opponent_naturals(self, seat: int) -> Array:
        theirs = self._orders_of_a_natural(1 - seat) * _chance_of(NATURAL[None], self.turn.counts)
        return np.asarray(self.dealt(seat)[:, 0] * theirs)
