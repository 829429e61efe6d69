"""What the opponents' hands leave for one seat, when three to five players share a pack.

A pack deals any cards with the same chance in every order. So the opponents' hands may be settled first, and the seat's
own cards taken from what is left. Given the opponents' cards, the sum over all of the seat's own hands is exact.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...core.compiled import Array, compiled
from ...games.cards import PACK, PACK_COUNTS, TEN
from ...games.twenty_one.rules import MAX_PLAYERS, TRICK
from .pack import WAYS
from .turn import turn_of

ANY_CARDS = 0
"""What the dealer shows, as far as the others care: they have all played by then."""
BUST = 0
"""The level of a bust hand. Those of the others go from 1, in order of strength."""
STICKING, PRESENCE = range(2)
"""The two sums that are kept for each situation and hand: with the prize, and without."""
_FACTORS = TEN * TRICK


class OpponentHands(NamedTuple):
    """Ways in which the other hands can end, one to a row."""

    removed: Array
    """Their cards, counted by value."""
    weight: Array
    """What the chance of dealing those cards in one order is to be multiplied by."""
    situation: Array
    """The seat's upcard and history, as one number."""
    shows: Array
    """How many cards the later seats took the seat to hold."""
    result: Array
    """A row of `worth`."""
    worth: Array
    """What sticking is worth at each level, and last what it is to be there at all."""


class _Hands(NamedTuple):
    """The chance of a hand is that of a smaller one, times the number of cards that are left to complete it.

    Both are places in one array, which begins with that number for each value and each count already held.
    """

    smaller: Array
    last_card: Array
    level: Array
    starts: Array
    """Where the hands of each number of cards begin."""


def hand_levels() -> Array:
    return np.asarray(1 + turn_of(from_pack=True).levels[1])


def prize_matrix(prizes: Array) -> Array:
    """A `worth` with a row for each level of the best opponent, and each number of opponents who hold it: see `result_of`."""
    levels = np.arange(hand_levels().max() + 1)
    table = np.ones((len(levels), MAX_PLAYERS, len(levels) + 1))
    best, shared = levels[:, None, None], np.resize(prizes, MAX_PLAYERS)[:, None]
    table[..., :-1] = prizes[0] * (levels > best) + shared * (levels == best)
    return table.reshape(-1, len(levels) + 1)


def result_of(best: Array, holders: Array) -> Array:
    return np.asarray(best * MAX_PLAYERS + holders)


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
    """Add to `sums`, by STICKING or PRESENCE, situation and hand, the chance of the opponents' cards with each hand's."""
    _add_opponent_hands(_hands(), opponents, sums)
