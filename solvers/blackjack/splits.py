"""Splits on a finite shoe, reduced to single hands.

Cards are exchangeable, so if each hand is played without regard to the others, the cards that the
others take do not change its value, with one exception: whether their second cards matched the pair
decides how many hands there are. Write `x` for "another hand's second card matches". Each way that
the splitting can go is then a polynomial in `x`, and `x**k` stands for a single hand played with `k`
more of the pair's cards removed, weighted by the chance of drawing them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache, reduce

import numpy as np

from ...core.compiled import Array
from ...games.blackjack.game import Blackjack
from ...games.cards import ACE, TEN
from ..hands import NO_HAND, all_hands, keys_of

UNMATCHED, DECLINED, AT_LIMIT, RESPLIT = range(4)
"""What can become of a split hand's second card. AT_LIMIT is any card, once no more hands are allowed."""


def powers(max_hands: int) -> int:
    """Return the number of terms in a split's polynomial in `x`, which the module's docstring describes.

    Term `k` is a single hand played with `k` more of the pair's cards out of the shoe.
    """
    return max(2 * max_hands - 3, 0)


def _sequences(hands: int, waiting: int, max_hands: int) -> Iterator[list[int]]:
    """Yield every sequence of events, such as UNMATCHED or RESPLIT, in which `waiting` hands get their second cards."""
    if not waiting or hands == max_hands:
        yield [AT_LIMIT] * waiting
        return
    for event, more in ((UNMATCHED, 0), (DECLINED, 0), (RESPLIT, 1)):
        for rest in _sequences(hands + more, waiting - 1 + 2 * more, max_hands):
            yield [event, *rest]


@lru_cache(maxsize=256)
def coefficients(max_hands: int, resplit: float) -> Array:
    """Return the expected number of split hands that meet each event, as polynomials in `x`: a row for each event.

    `x` stands for another hand's second card matching the pair, and `resplit` is the probability of choosing to split
    again. The row for RESPLIT counts the opportunities to split again, whether or not they are taken.
    """
    factors: dict[int, list[float]] = {
        UNMATCHED: [1, -1],
        DECLINED: [0, 1 - resplit],
        AT_LIMIT: [1],
        RESPLIT: [0, resplit],
    }
    weights = np.zeros((RESPLIT + 1, 2 * max_hands))
    for sequence in _sequences(2, 2, max_hands):
        for place, event in enumerate(sequence):
            others = [factors[other] for other in sequence[:place] + sequence[place + 1 :]]
            product: Array = reduce(np.convolve, others, np.ones(1))
            weights[event, : len(product)] += product * (1 - resplit) if event == DECLINED else product
    weights[RESPLIT] = weights[RESPLIT] * resplit + weights[DECLINED]
    return weights[:, : powers(max_hands)]


@dataclass(frozen=True)
class HandGraph:
    """The graph of all the hands to be valued against an upcard, unsplit and split.

    The unsplit hands come first, in the order of `all_hands`. Then come the split hands, once for each pair and each
    number of further such cards that other hands took from the shoe. A split hand that is dealt the same pair again
    comes twice: with the choice of splitting again, and without.
    """

    hand: Array
    """Each hand's index in `all_hands`."""
    split_card: Array
    """The value of the pair's card for a split hand, and 0 for an unsplit one."""
    may_split: Array
    after: Array
    removal: Array
    """For each hand, the row of `removals` that counts the cards which are out of the shoe."""
    removals: Array
    roots: Array
    """The index of each two-card split hand, by pair, number of further such cards removed, and second card.

    An extra last column is for a second card that makes the same pair again, when that may be split.
    """


def hand_graph(game: Blackjack) -> HandGraph:
    return _hand_graph(game.max_hands, game.resplit_aces, game.hit_split_aces)


@cache
def _hand_graph(max_hands: int, resplit_aces: bool, hit_split_aces: bool) -> HandGraph:
    hands = all_hands()
    everything = np.arange(len(hands.total))
    is_pair = (hands.cards == 2) & (hands.counts.max(axis=1) == 2)
    parts = [(everything, 0 * everything, is_pair & (max_hands > 1), hands.after, hands.counts)]
    roots = np.zeros((TEN, powers(max_hands), TEN + 1), np.int64)
    size = len(everything)
    for index, power in np.ndindex(TEN, powers(max_hands)):
        holding = (hands.counts[:, index] > 0) & ((hands.cards == 2) | (index + 1 != ACE or hit_split_aces))
        members = np.append(hands.pair_of[index, index], np.flatnonzero(holding))
        place = np.full(len(everything) + 1, NO_HAND)  # the extra entry is what NO_HAND itself finds
        place[members[1:]] = size + np.arange(1, len(members))
        roots[index, power] = *place[hands.pair_of[index]], size
        may_split = (np.arange(len(members)) == 0) & (max_hands > 2) & (index + 1 != ACE or resplit_aces)
        removed = hands.counts[members] + (1 + power) * np.eye(TEN, dtype=np.int64)[index]
        parts.append((members, np.full(len(members), index + 1), may_split, place[hands.after[members]], removed))
        size += len(members)
    hand, split_card, may_split, after, removed = (np.concatenate(column) for column in zip(*parts, strict=True))
    _, firsts, removal = np.unique(keys_of(removed), return_index=True, return_inverse=True)
    return HandGraph(hand, split_card, may_split, after.astype(np.int32), removal, removed[firsts], roots)
