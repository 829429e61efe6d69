"""One seat's turn at Twenty-One, as a layered graph of hands.

On the infinite deck a hand is its total, softness and number of cards, and a step's weight is its
probability. From a pack a hand is its very cards and a step's weight is 1: the chance of a deal depends
on both players' cards, so it is kept with the showdown. A *kind* is the set of hands that look alike.
Arrays have the hands or kinds along their last axis.
"""

import itertools
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ...core.compiled import Array
from ...games.cards import LIMIT, TEN
from ...games.twenty_one.rules import TRICK
from ...games.weights import Weights, chances_of
from ..hands import all_hands

_MOST_DENSE_WORK = 2_000_000
"""In multiplications. Up to here a dense product is the quicker."""


class _Steps:
    """The weights of going from some hands to others. From a pack, nearly all are 0."""

    def __init__(self, matrix: Array) -> None:
        self.matrix = np.ascontiguousarray(matrix)

    @cached_property
    def _sparse_transpose(self) -> Any:
        from scipy.sparse import csr_matrix  # slow to import

        return csr_matrix(self.matrix.T)

    def carry(self, amounts: Array) -> Array:
        """The product with the matrix, as one call however many leading axes there are."""
        rows = amounts.reshape(-1, amounts.shape[-1])
        is_small = len(rows) * self.matrix.size <= _MOST_DENSE_WORK
        product = rows @ self.matrix if is_small else (self._sparse_transpose @ rows.T).T
        return np.asarray(product).reshape(*amounts.shape[:-1], -1)


@dataclass(frozen=True)
class Turn:
    """The hands of two to five cards that are neither bust nor naturals, in order of kind."""

    counts: Array
    """The cards of each hand, by value. On the infinite deck, zeros."""
    kind: Array
    kinds: Array
    """The cards, softness and total of each kind."""
    steps: Array
    """The weight of twisting from one hand to another."""
    dealt: Array
    """Each hand's weight in the deal: in row 0 for any first card, and in the others for a known one."""

    @cached_property
    def cards(self) -> Array:
        return np.asarray(self.kinds[self.kind, 0])

    @cached_property
    def strength(self) -> Array:
        return np.asarray(self.kinds[self.kind, 2] + LIMIT * (self.cards == TRICK))

    @cached_property
    def levels(self) -> tuple[Array, Array]:
        """The strengths that there are, from the lowest, and each hand's place among them."""
        return np.unique(self.strength, return_inverse=True)

    @cached_property
    def layers(self) -> list[tuple[slice, slice, _Steps, _Steps]]:
        """For two, three and four cards: those hands, the hands with one more, and the steps there and back."""
        edges = np.searchsorted(self.cards, range(2, TRICK + 2)).tolist()
        spans = list(map(slice, edges, edges[1:]))
        return [(a, b, _Steps(self.steps[a, b]), _Steps(self.steps[a, b].T)) for a, b in itertools.pairwise(spans)]

    @cached_property
    def choices(self) -> int:
        """The number of kinds on which a player decides. They come first."""
        return int((self.kinds[:, 0] < TRICK).sum())

    @cached_property
    def deciding(self) -> slice:
        return slice(int((self.cards < TRICK).sum()))

    def by_hand(self, twist: Array) -> Array:
        return twist if len(self.kind) == len(self.kinds) else twist[..., self.kind[self.deciding]]

    def by_kind(self, amounts: Array) -> Array:
        """Sums over the deciding hands of each kind."""
        if len(self.kind) == len(self.kinds):
            return amounts[..., self.deciding]
        firsts = np.searchsorted(self.kind, range(self.choices))
        return np.asarray(np.add.reduceat(amounts[..., self.deciding], firsts, axis=-1))

    def reach(self, dealt: Array, twist: Array) -> Array:
        """Each hand's weight, given the chance of twisting on each deciding hand."""
        reach = np.empty((*twist.shape[:-1], len(self.kind)))
        reach[...] = dealt
        for hands, larger, there, _ in self.layers:
            reach[..., larger] = there.carry(reach[..., hands] * twist[..., hands])
        return reach

    def stops(self, reach: Array, twist: Array) -> Array:
        """The weight of ending the turn on each hand."""
        stops = reach.copy()
        stops[..., self.deciding] *= 1 - twist
        return stops

    def back_up(self, sticking: Array, twist: Array) -> tuple[Array, Array]:
        """The value of each hand, and what twisting gains over sticking on each deciding one.

        A bust is worth 0. Where the chance of twisting is NaN, the better move is taken.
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
    return Turn(
        hands.counts[members] * from_pack,
        place[members] if not from_pack else kind,
        kinds,
        steps[:, :-1],
        dealt[:, :-1],
    )
