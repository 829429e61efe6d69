"""One seat's turn at Twenty-One, as a layered graph of hands.

On the infinite deck a hand is its total, softness and number of cards, and a step's weight is its
probability. From a pack a hand is its exact cards and a step's weight is 1: the chance of a deal depends
on both players' cards, so it is kept with the showdown. A *kind* is the set of hands that look alike.
Arrays have the hands or kinds along their last axis.
"""

import itertools
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ...core.compiled import Array
from ...games.card_weights import Weights, chances_of
from ...games.cards import LIMIT, TEN
from ...games.twenty_one.rules import TRICK
from ..hands import all_hands

_MOST_DENSE_WORK = 2_000_000
"""The most multiplications for which a dense matrix product is quicker than a sparse one."""


class _Steps:
    """A transition matrix for taking one card, from hands to larger hands. From a pack, it is very sparse."""

    def __init__(self, matrix: Array) -> None:
        self.matrix = np.ascontiguousarray(matrix)

    @cached_property
    def _sparse_transpose(self) -> Any:
        from scipy.sparse import csr_matrix  # slow to import

        return csr_matrix(self.matrix.T)

    def carry(self, amounts: Array) -> Array:
        """Return `amounts @ matrix` as one dense or sparse product, however many leading axes `amounts` has."""
        rows = amounts.reshape(-1, amounts.shape[-1])
        is_small = len(rows) * self.matrix.size <= _MOST_DENSE_WORK
        product = rows @ self.matrix if is_small else (self._sparse_transpose @ rows.T).T
        return np.asarray(product).reshape(*amounts.shape[:-1], -1)


class Turn:
    """The graph of one turn: the hands of two to five cards, except busts and naturals, and the twists between them.

    Hands are sorted by kind, which is what an observation shows: the number of cards, softness and total.
    """

    def __init__(self, counts: Array, kind: Array, kinds: Array, steps: Array, dealt: Array) -> None:
        self.counts = counts
        """The cards of each hand, counted by value. On the infinite deck, zeros."""
        self.kind = kind
        """Each hand's index in `kinds`, which lists the distinct triples of number of cards, softness and total."""
        self.kinds = kinds
        """A row for each kind of hand that an observation tells apart: its number of cards, softness and total."""
        self.steps = steps
        """The probability that a twist leads from each hand to each other. From a pack, just 1 where it can."""
        self.dealt = dealt
        """Each hand's weight in the deal: in row 0 for any first card, and in row `v` for a first card of value `v`."""
        self.cards = kinds[kind, 0]
        self.strength = kinds[kind, 2] + LIMIT * (self.cards == TRICK)
        """Each hand's strength in the showdown: its total, raised above every total for a five-card trick."""
        self.levels = np.unique(self.strength, return_inverse=True)
        """The distinct strengths in ascending order, and each hand's index among them."""
        self.choices = int((kinds[:, 0] < TRICK).sum())
        """The number of (cards, softness, total) triples on which a player has a choice. They come first in `kinds`."""
        self.deciding = slice(int((self.cards < TRICK).sum()))
        """The slice of the hands on which a player has a choice, which are those of fewer than five cards."""
        edges = np.searchsorted(self.cards, range(2, TRICK + 2)).tolist()
        spans = map(slice, edges, edges[1:])
        self.layers = [(a, b, _Steps(steps[a, b]), _Steps(steps[a, b].T)) for a, b in itertools.pairwise(spans)]
        """For two, three and four cards: those hands, the hands with one more card, and the steps forward and back."""

    def by_hand(self, twist: Array) -> Array:
        """Expand an array by (cards, softness, total) to one over the exact hands on which a player has a choice."""
        return twist if len(self.kind) == len(self.kinds) else twist[..., self.kind[self.deciding]]

    def by_kind(self, amounts: Array) -> Array:
        """Sum an array over the hands that share cards, softness and total, leaving out those with no choice."""
        if len(self.kind) == len(self.kinds):
            return amounts[..., self.deciding]
        firsts = np.searchsorted(self.kind, range(self.choices))
        return np.asarray(np.add.reduceat(amounts[..., self.deciding], firsts, axis=-1))

    def reach(self, dealt: Array, twist: Array) -> Array:
        """Return the weight of reaching each hand from the deal, given each hand's probability of twisting."""
        reach = np.empty((*twist.shape[:-1], len(self.kind)))
        reach[...] = dealt
        for hands, larger, there, _ in self.layers:
            reach[..., larger] = there.carry(reach[..., hands] * twist[..., hands])
        return reach

    def stops(self, reach: Array, twist: Array) -> Array:
        """Return the weight of ending the turn on each hand, given its `reach` and its probability of twisting."""
        stops = reach.copy()
        stops[..., self.deciding] *= 1 - twist
        return stops

    def back_up(self, sticking: Array, twist: Array) -> tuple[Array, Array]:
        """Return each hand's value by backward induction, and what twisting gains over sticking on each hand.

        A bust is worth 0. Where the probability of twisting is NaN, the better move is taken.
        """
        values, gains = sticking.copy(), np.empty(twist.shape)
        for hands, larger, _, back in reversed(self.layers):
            gain = gains[..., hands] = back.carry(values[..., larger]) - sticking[..., hands]
            chance = twist[..., hands]
            if (is_free := np.isnan(chance)).any():
                chance = np.where(is_free, gain > 0, chance)
            values[..., hands] += gain * chance
        return values, gains


@lru_cache(maxsize=8)
def turn_of(from_pack: bool, card_weights: Weights = None) -> Turn:
    """Build the graph of a turn, with a node for each exact hand if `from_pack`, else each (cards, softness, total)."""
    hands = all_hands()
    natural = (hands.cards == 2) & (hands.total == LIMIT)
    kept = np.flatnonzero((hands.cards <= TRICK) & ~natural)
    kinds, kind = np.unique(np.column_stack([hands.cards, hands.soft, hands.total])[kept], axis=0, return_inverse=True)
    kept, kind = kept[np.argsort(kind, kind="stable")], np.sort(kind)
    size = len(kept) if from_pack else len(kinds)
    place = np.full(len(natural) + 1, size)  # a spare place, for busts and all else that is not kept
    place[kept] = np.arange(size) if from_pack else kind
    members = kept if from_pack else kept[np.searchsorted(kind, range(size))]
    weights = np.ones(TEN) if from_pack else chances_of(card_weights)

    steps, dealt = np.zeros((size, size + 1)), np.zeros((TEN + 1, size + 1))
    np.add.at(steps, (np.arange(size)[:, None], place[hands.after[members]]), weights)
    np.add.at(dealt, (np.arange(1, TEN + 1)[:, None], place[hands.pair_of]), np.outer(weights, weights))
    dealt[0] = dealt.sum(axis=0)
    counts = hands.counts[members] * from_pack
    return Turn(counts, kind if from_pack else np.arange(size), kinds, steps[:, :-1], dealt[:, :-1])
