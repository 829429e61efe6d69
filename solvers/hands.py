"""Every hand that is not bust, as counts of each card value. On a finite shoe the exact cards matter."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..core.compiled import Array
from ..games.cards import ACE, LIMIT, TEN, VALUES, value_name

CARD_VALUES = np.arange(ACE, TEN + 1)
NO_HAND = -1
"""The hand index that stands for a bust."""
_RADIX = 32 ** np.arange(TEN)


def value_counts(ranks: list[int]) -> Array:
    """Return how many cards of each value, Aces first, there are in a list of ranks."""
    return np.bincount(VALUES[ranks], minlength=TEN + 1)[ACE:]


def keys_of(counts: Array) -> Array:
    """Return a unique integer for each hand in `counts`. The key of two hands together is the sum of their keys."""
    return np.asarray(counts @ _RADIX)


def hand_name(counts: Array) -> str:
    """Return the name of a hand that is given as counts of each value, such as `10,4,A`."""
    return ",".join(value_name(value) for value in np.repeat(CARD_VALUES, counts)[::-1])


@dataclass(frozen=True)
class Hands:
    """Every hand of two or more cards that is not bust, in order of the number of cards."""

    counts: Array
    cards: Array
    total: Array
    soft: Array
    after: Array
    """By hand and card value, the index of the hand after that card is drawn, or NO_HAND for a bust."""
    pair_of: Array
    """`pair_of[a - 1, b - 1]` is the index of the two-card hand with the values `a` and `b`."""

    def find(self, counts: Array) -> int:
        """Return the index of the hand that has `counts` cards of each value."""
        return int(np.flatnonzero((self.counts == counts).all(axis=1))[0])


@cache
def all_hands() -> Hands:
    one_more = np.eye(TEN, dtype=np.int64)
    layers = [one_more]
    while len(layers[-1]):
        larger = (layers[-1][:, None] + one_more).reshape(-1, TEN)
        larger = larger[larger @ CARD_VALUES <= LIMIT]
        layers.append(larger[np.unique(keys_of(larger), return_index=True)[1]])
    counts = np.concatenate(layers[1:])
    keys, hard = keys_of(counts), counts @ CARD_VALUES
    by_key = np.argsort(keys)

    def number(wanted: Array) -> Array:
        return np.asarray(by_key[np.searchsorted(keys, wanted, sorter=by_key) % len(keys)])

    soft = (counts[:, 0] > 0) & (hard + 10 <= LIMIT)
    after = np.where(hard[:, None] + CARD_VALUES <= LIMIT, number(keys[:, None] + _RADIX), NO_HAND)
    return Hands(counts, counts.sum(axis=1), hard + 10 * soft, soft, after, number(_RADIX[:, None] + _RADIX))
