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
"""A placeholder for the dealer's number of cards. The dealer plays last, so no other seat's play depends on it."""
BUST = 0
"""The strength rank of a bust hand. The other hands' ranks go up from 1, weakest first."""
STICKING, OPPONENT_REACH = range(2)
"""The indices of a seat's two counterfactual arrays: the value of sticking, and the reach probability."""
_FACTORS = TEN * TRICK


class OpponentHands(NamedTuple):
    """A batch of ways in which all the opponents' hands can end, one to a row."""

    removed: Array
    """The opponents' cards, counted by value."""
    weight: Array
    """Each row's importance-sampling weight. In an exact sum it is 1, and the rows of `worth` are weighted instead."""
    situation: Array
    """The dealer's upcard and the earlier seats' visible results (bust, or cards held), as one index."""
    shows: Array
    """The number of cards that the later seats saw the seat hold."""
    result: Array
    """For each way that the opponents' hands end, which row of `worth` has the seat's rewards."""
    worth: Array
    """The seat's reward for sticking, by the opponents' result (row) and its own hand's strength (column).

    Rewards are shifted so that a loss is 0. An extra last column has a reward of 1, and so sums to a probability.
    """


class _Hands(NamedTuple):
    """Indices for counting the ways to deal each hand from a depleted pack, building on smaller hands.

    The count for hand `i` is `ways[smaller[i]] * ways[last_card[i]]`. The array `ways` begins with how many cards of a
    value are left, for each value and each number of them in the hand. It goes on with each hand's count.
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
    """Return a seat's reward for sticking, by the opponents' result (row) and its own hand's strength (column).

    Row `best * MAX_PLAYERS + holders` is for `holders` opponents sharing the `best` strength. Rewards are shifted so
    that a loss is 0. An extra last column has a reward of 1, and so sums to a probability.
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
        sticking, opponent_reach = (
            sums[STICKING, opponents.situation[row]],
            sums[OPPONENT_REACH, opponents.situation[row]],
        )
        for cards in range(fewest, most + 1):
            scale = opponents.weight[row] * chance / WAYS[TEN, PACK - left + cards]
            span, there = range(np.uint32(hands.starts[cards]), np.uint32(hands.starts[cards + 1])), scale * worth[-1]
            for hand in span:
                sticking[hand] += scale * of_hands[hand] * worth[hands.level[hand]]
            for hand in span:
                opponent_reach[hand] += there * of_hands[hand]


def add_opponent_hands(opponents: OpponentHands, sums: Array) -> None:
    """Add a batch of opponents' final hands to one seat's counterfactual values and reach probabilities.

    `sums[OPPONENT_REACH]` gains the joint probability of each row of `opponents` with each of the seat's hands.
    `sums[STICKING]` gains that probability times the reward for sticking, counted so that a loss is 0.
    """
    _add_opponent_hands(_hands(), opponents, sums)
