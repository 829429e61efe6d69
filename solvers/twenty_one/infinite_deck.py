"""The probabilities of winning a round of Twenty-One on the infinite deck, for any number of players."""

from collections.abc import Sequence

import numpy as np

from ...core.compiled import Array
from ...games.card_weights import chances_of
from ...games.twenty_one.rules import OUT, TRICK
from .showdown import Factored


class InfiniteDeck(Factored):
    """Win probabilities on the infinite deck, where the hands are independent given each seat's visible result.

    So the probability of winning along with `k` others is the coefficient of `x**k` in the product, over the others, of
    `P(weaker) + x P(equal)`. The expected reward is a weighted sum of that product at a few points `x`.
    """

    def points(self, prizes: Array) -> tuple[Array, Array]:
        """Return sample points and weights that turn a polynomial's values into the expected reward.

        The polynomial's coefficient of `x**k` is the probability of sharing the win with `k` others, which pays
        `prizes[k]`. So the points and weights satisfy `weights @ points**k == prizes[k]` for every `k`.
        """
        points = np.linspace(0, 1, len(prizes))
        weights = np.linalg.solve(np.vander(points, increasing=True).T, prizes)
        used = np.abs(weights) > 1e-12
        return points[used], weights[used]

    def summary(self, seat: int, stops: Array, prizes: Array) -> Array:
        """Summarise one opponent's final hands, as its factor in the polynomial that the class describes.

        The factor is `P(weaker) + x P(equal)`, where the opponent's hand is weaker than or equal to a given strength.
        It is indexed by upcard, earlier seats' results, the opponent's own result, sample point `x` and strength.
        """
        levels = self.turn.levels[0]
        strength, points = self.turn.strength[:, None, None], self.points(prizes)[0][:, None]
        factors = ((strength < levels) + points * (strength == levels)).reshape(len(strength), -1)
        summary = np.empty((*stops.shape[:2], TRICK, factors.shape[1]))
        summary[:, :, 0] = (self.dealt(seat).sum(axis=-1) - stops.sum(axis=-1))[..., None]
        for cards in range(2, TRICK + 1):
            hands = slice(*np.searchsorted(self.turn.cards, [cards, cards + 1]))
            summary[:, :, cards - OUT] = stops[..., hands] @ factors[hands]
        return summary

    def sticking(self, seat: int, summaries: Sequence[Array], prizes: Array) -> Array:
        upcards, weights = len(self.upcards), self.points(prizes)[1]
        width = len(weights) * len(self.turn.levels[0])
        earlier = np.ones((upcards, 1, width))
        for summary in summaries[:seat]:
            earlier = (earlier[:, :, None] * summary).reshape(upcards, -1, width)
        product = earlier[:, :, None]
        if seat < self.dealer:
            later = summaries[self.dealer].sum(axis=2)
            for summary in reversed(summaries[seat + 1 : self.dealer]):
                later = np.einsum("uhsw,uhsw->uhw", summary, later.reshape(summary.shape))
            product = product * later.reshape(upcards, -1, TRICK, width)
        worth = np.einsum("uhspl,p->uhsl", product.reshape(*product.shape[:3], len(weights), -1), weights)
        return np.asarray(worth[:, :, (self.turn.cards - OUT) * (seat < self.dealer), self.turn.levels[1]])

    def opponent_reach(self, seat: int, twists: Sequence[Array]) -> Array:
        chance = np.ones((len(self.upcards), 1))
        for other in range(seat):
            shows = self.summary(other, self.stops(other, twists[other]), np.ones(self.game.players))[..., -1]
            chance = (chance[..., None] * shows).reshape(len(chance), -1)
        for other in range(seat + 1, self.game.players):
            chance = chance * self.dealt(other).sum(axis=-1)
        return chance[..., None] * np.ones(len(self.turn.kind))

    def natural_chances(self, seat: int) -> Array:
        """Return, by upcard, the probabilities that the seat is dealt no natural and that it is dealt one."""
        plain = self.dealt(seat).sum(axis=(1, 2))
        first_card = np.append(1, chances_of(self.game.card_weights))[self.upcards * (seat == self.dealer)]
        return np.column_stack([plain, np.where(first_card - plain > 1e-12, first_card - plain, 0)])

    def _others_naturals(self, seat: int) -> Array:
        """Return, by upcard, the probability that 0, 1, 2... of the other seats are dealt a natural."""
        counts = np.ones((len(self.upcards), 1))
        for other in set(range(self.game.players)) - {seat}:
            counts = np.array(list(map(np.convolve, counts, self.natural_chances(other))))
        return counts

    def naturals(self, seat: int) -> Array:
        return np.asarray(self.natural_chances(seat)[:, 1:] * self._others_naturals(seat))

    def opponent_naturals(self, seat: int) -> Array:
        return np.asarray(self.dealt(seat)[:, 0] * self._others_naturals(seat)[:, 1:].sum(axis=1, keepdims=True))
