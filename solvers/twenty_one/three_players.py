"""The exact sum over both opponents' hands, when three players share a pack.

Pairs of hands are grouped by the cards that they remove. The probability of a bust is found by subtraction, as that of
the deal minus that of every way to stick. So busted hands are never listed, and some weights are negative.
"""

import itertools
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...core.compiled import Array, compiled
from ...games.twenty_one.rules import MAX_PLAYERS, OUT, TRICK
from ..hands import keys_of
from .finite_deck import chance_in_order
from .opponents import ANY_CARDS, BUST, OpponentHands, add_opponent_hands, hand_levels, prize_matrix
from .showdown import Showdown
from .turn import turn_of

SHOWS = range(OUT, TRICK + 1)
IMPOSSIBLE = -1


class _Endings(NamedTuple):
    """The hands on which one opponent's turn can end, with each hand's level of strength and weight."""

    hands: Array
    levels: Array
    weights: Array


@cache
def _unions() -> tuple[Array, Array]:
    """Return the sets of cards that two hands can remove from a pack, and which set each pair of hands removes."""
    counts = turn_of(from_pack=True).counts
    keys = keys_of(counts)
    _, firsts, union = np.unique(keys[:, None] + keys, return_index=True, return_inverse=True)
    removed = counts[firsts // len(counts)] + counts[firsts % len(counts)]
    is_possible = chance_in_order(removed) > 0
    number = np.where(is_possible, np.cumsum(is_possible) - 1, IMPOSSIBLE)
    return removed[is_possible], number[union].reshape(len(counts), -1).astype(np.int32)


@compiled
def _add_pairs(union: Array, first: _Endings, second: _Endings, weights: Array, is_met: Array) -> None:
    """Add the weight of every pair of two opponents' final hands to a histogram, `weights`.

    Its axes are the set of cards that the pair takes from the pack, the stronger hand's rank, and whether the two hands
    tie. `is_met` marks the sets of cards that occur.
    """
    for one in range(len(first.hands)):
        for other in range(len(second.hands)):
            removed = union[first.hands[one], second.hands[other]]
            if removed != IMPOSSIBLE:
                levels = first.levels[one], second.levels[other]
                weights[removed, max(levels), int(levels[0] == levels[1])] += first.weights[one] * second.weights[other]
                is_met[removed] = True


def _endings(dealt: Array, stops: Array, shows: int) -> _Endings:
    """Return the hands on which an opponent's turn can end with `shows` showing: a number of cards, or a bust."""
    if shows == OUT:
        weights, levels = dealt - stops, np.full(len(stops), BUST)
    else:
        weights, levels = stops * (turn_of(from_pack=True).cards == shows), hand_levels()
    hands = np.flatnonzero(weights)
    return _Endings(hands, levels[hands], weights[hands])


def sum_over_opponents(showdown: Showdown, seat: int, twists: Sequence[Array]) -> Array:
    """Return a seat's exact counterfactual values of sticking and reach probabilities, by upcard, history and hand."""
    removed, union = _unions()
    others = [other for other in range(showdown.game.players) if other != seat]
    stops = {other: showdown.stops(other, twists[other]) for other in others}
    width = prize_matrix(showdown.prizes).shape[1]
    worth = prize_matrix(showdown.prizes).reshape(-1, MAX_PLAYERS, width)[:, 1:3].reshape(-1, width)
    weights, is_met = np.zeros((len(removed), width - 1, 2)), np.zeros(len(removed), bool)

    def endings(other: int, upcard: int, shown: tuple[int, ...]) -> _Endings:
        history = np.ravel_multi_index([shows - OUT for shows in shown[:other]], [TRICK] * other) if other else 0
        return _endings(showdown.dealt(other)[upcard, 0], stops[other][upcard, history], shown[other])

    situations = list(itertools.product(range(len(showdown.upcards)), itertools.product(SHOWS, repeat=seat)))
    sums = np.zeros((2, len(situations), len(hand_levels())))
    for situation, (upcard, before) in enumerate(situations):
        for own in [ANY_CARDS] if seat == showdown.dealer else SHOWS[1:]:
            for after in itertools.product(SHOWS, repeat=showdown.dealer - seat):
                first, second = (endings(other, upcard, (*before, own, *after)) for other in others)
                _add_pairs(union, first, second, weights, is_met)
            met = np.flatnonzero(is_met)
            each, by_level = np.ones(len(met), np.int64), weights[met].reshape(-1, len(worth)) @ worth
            rows = OpponentHands(removed[met], 1.0 * each, situation * each, own * each, np.arange(len(met)), by_level)
            add_opponent_hands(rows, sums)
            weights[met], is_met[met] = 0, False
    return sums.reshape(2, len(showdown.upcards), -1, sums.shape[-1])
