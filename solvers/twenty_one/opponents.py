"""Summing over the opponents' hands for one seat, when three to five players share a pack.

A pack deals any cards with the same probability in every order. So the opponents' hands may be settled first, and the
seat's own cards taken from what is left. Given the opponents' cards, the sum over the seat's own hands is exact.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...core.compiled import Array, compiled
from ...games.cards import PACK, PACK_COUNTS, TEN
from ...games.twenty_one.rules import MAX_PLAYERS, TRICK
from .finite_deck import WAYS
from .turn import turn_of

ANY_CARDS = 0
"""The code for "any number of cards", used for the dealer, who plays last, so that no seat acts on its number."""
BUST = 0
"""The strength rank of a bust hand. The other hands' ranks go up from 1, weakest first."""
STICKING, PRESENCE = range(2)
"""The indices of two sums kept by upcard, history and hand: probability times reward above a loss, and probability."""
_FACTORS = TEN * TRICK


class OpponentHands(NamedTuple):
    """A batch of ways in which all the opponents' hands can end, one to a row."""

    removed: Array
    """The opponents' cards, counted by value."""
    weight: Array
    """The factor by which to multiply the probability of dealing those cards in one given order."""
    situation: Array
    """The dealer's upcard and the earlier seats' visible results (bust, or cards held), as one index."""
    shows: Array
    """The number of cards that the later seats saw the seat hold."""
    result: Array
    """For each way that the opponents' hands end, the index of the row of rewards in `worth` that applies."""
    worth: Array
    """Rows of the reward for sticking, above a loss's, by hand strength. The last column counts every reward as 1."""


class _Hands(NamedTuple):
    """A recipe for counting the ways to deal each hand: those of a smaller hand, times the cards left to complete it.

    `smaller` and `last_card` index one array, which begins with the cards left for each value and each number of that
    value already held, and goes on with the hands.
    """

    smaller: Array
    last_card: Array
    level: Array
    starts: Array
    """The index at which the hands of each number of cards begin."""


def hand_levels() -> Array:
    """Return the rank of each hand's strength, from 1 for the weakest."""
    return np.asarray(1 + turn_of(from_pack=True).levels[1])


def prize_matrix(prizes: Array) -> Array:
    """Return the reward for sticking, above a loss's, by the opponents' result (row) and hand strength (column).

    Row `best * MAX_PLAYERS + holders` is for `holders` opponents sharing the `best` strength. The last column is all 1.
    """
    levels = np.arange(hand_levels().max() + 1)
    table = np.ones((len(levels), MAX_PLAYERS, len(levels) + 1))
    best, shared = levels[:, None, None], np.resize(prizes, MAX_PLAYERS)[:, None]
    table[..., :-1] = prizes[0] * (levels > best) + shared * (levels == best)
    return table.reshape(-1, len(levels) + 1)


@cache
def _hands() -> _Hands:
    turn = turn_of(from_pack=True)
    smaller, last_card = np.zeros((2, len(turn.kind)), np.uint32)
    for hand, counts in enumerate(turn.counts):
        if turn.cards[hand] == 2:
            first, value = np.repeat(np.arange(TEN), counts)
            smaller[hand] = first * TRICK
        else:
            parent = turn.steps[:, hand].argmax()
            smaller[hand], value = _FACTORS + parent, (counts - turn.counts[parent]).argmax()
        last_card[hand] = value * TRICK + counts[value] - 1
    return _Hands(smaller, last_card, hand_levels().astype(np.uint32), np.searchsorted(turn.cards, range(TRICK + 2)))


@compiled
def _add_opponent_hands(hands: _Hands, opponents: OpponentHands, sums: Array) -> None:
    ways = np.zeros(_FACTORS + len(hands.level))
    of_hands, known, chance, left = ways[_FACTORS:], 0, 0.0, 0
    for row in range(len(opponents.weight)):
        is_new = row == 0
        for value in range(TEN):
            is_new |= opponents.removed[row, value] != opponents.removed[row - 1, value]
        if is_new:
            known, chance, left = 0, 1.0, PACK
            for value in range(TEN):
                gone = opponents.removed[row, value]
                chance *= WAYS[value, gone]
                left -= gone
                for held in range(TRICK):
                    ways[value * TRICK + held] = max(PACK_COUNTS[value] - gone - held, 0)
        if chance == 0:
            continue
        shows, worth = opponents.shows[row], opponents.worth[opponents.result[row]]
        fewest, most = (2, TRICK) if shows == ANY_CARDS else (shows, shows)
        for hand in range(np.uint32(known), np.uint32(hands.starts[most + 1])):
            of_hands[hand] = ways[hands.smaller[hand]] * ways[hands.last_card[hand]]
        known = max(known, hands.starts[most + 1])
        sticking, presence = sums[STICKING, opponents.situation[row]], sums[PRESENCE, opponents.situation[row]]
        for cards in range(fewest, most + 1):
            scale = opponents.weight[row] * chance / WAYS[TEN, PACK - left + cards]
            span, there = range(np.uint32(hands.starts[cards]), np.uint32(hands.starts[cards + 1])), scale * worth[-1]
            for hand in span:
                sticking[hand] += scale * of_hands[hand] * worth[hands.level[hand]]
            for hand in span:
                presence[hand] += there * of_hands[hand]


def add_opponent_hands(opponents: OpponentHands, sums: Array) -> None:
    """Add to `sums` the joint probability of each row of `opponents` with each of the seat's hands.

    `sums` is indexed by STICKING (times the reward above a loss) or PRESENCE (not), then upcard and history, and hand.
    """
    _add_opponent_hands(_hands(), opponents, sums)
