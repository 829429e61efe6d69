"""The distribution of the Blackjack dealer's final hand."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...core.compiled import Array, compiled
from ...games.card_weights import Weights, chances_of
from ...games.cards import ACE, LIMIT, TEN, value_name
from ...games.chart import UPCARD_ORDER

ENDS = ("17", "18", "19", "20", "21", "blackjack", "bust")
NATURAL, DEALER_BUST = ENDS.index("blackjack"), ENDS.index("bust")
DRAWS_ON = -1
_BLOCK = 32


def _end(hard: int, has_ace: bool, cards: int, hit_soft_17: bool) -> int:
    """Return the index in `ENDS` of the dealer's result on this hand, or DRAWS_ON if the dealer must draw."""
    total = hard + 10 if has_ace and hard + 10 <= LIMIT else hard
    if total < 17 or (total == 17 and hit_soft_17 and total != hard):
        return DRAWS_ON
    return DEALER_BUST if total > LIMIT else NATURAL if (total, cards) == (LIMIT, 2) else total - 17


def payoffs(totals: Array) -> Array:
    """Return what each of the player's `totals` wins against each dealer result in `ENDS`.

    The player's hand is taken not to be a natural, and a total over 21 is bust.
    """
    dealer = np.array([17, 18, 19, 20, 21, np.inf, 0])
    return np.where(totals[..., None] > LIMIT, -1.0, np.sign(totals[..., None] - dealer))


def infinite_deck_ends(hit_soft_17: bool, weights: Weights = None) -> Array:
    """Return, by upcard, the joint probability of the dealer's second card and result. Cards are indexed Ace first."""
    cards, draw = range(ACE, TEN + 1), chances_of(weights)

    @cache
    def ends_from(hard: int, has_ace: bool, held: int) -> Array:
        end = _end(hard, has_ace, held, hit_soft_17)
        if end != DRAWS_ON:
            return np.asarray(np.eye(len(ENDS))[end])
        return draw @ [ends_from(hard + card, has_ace or card == ACE, 3) for card in cards]

    return np.asarray(draw[:, None] * [[ends_from(up + card, ACE in (up, card), 2) for card in cards] for up in cards])


def by_upcard(ends: Sequence[Array] | Array) -> dict[str, dict[str, float]]:
    """Turn the probabilities of the dealer's results, a row for each upcard from the Ace up, into dicts by name."""
    return {value_name(up): dict(zip(ENDS, ends[up - ACE].tolist(), strict=True)) for up in UPCARD_ORDER}


@cache
def _draws(upcard: int, hit_soft_17: bool) -> tuple[Array, ...]:
    """List every set of cards that the dealer can draw without going bust, each as a smaller set plus one card.

    The columns are the smaller set, the card added, how many of that card came before, how many cards came before, the
    dealer's result, and the number of orders in which the dealer would draw the set.
    """
    rows = [[0, 0, 0, 0, DRAWS_ON, 1]]
    sets = [(0,) * TEN]
    numbers = {sets[0]: 0}
    for number, drawn in enumerate(sets):
        if rows[number][-2] != DRAWS_ON:
            continue
        hard = upcard + sum(count * (index + 1) for index, count in enumerate(drawn))
        for index in range(min(TEN, LIMIT - hard)):
            larger = (*drawn[:index], drawn[index] + 1, *drawn[index + 1 :])
            if larger not in numbers:
                numbers[larger] = len(sets)
                sets.append(larger)
                end = _end(hard + index + 1, upcard == ACE or larger[0] > 0, sum(larger) + 1, hit_soft_17)
                rows.append([number, index, drawn[index], sum(drawn), end, 0])
            rows[numbers[larger]][-1] += rows[number][-1]
    return tuple(np.array(column) for column in zip(*rows, strict=True))


@compiled
def _add_ends(draws: tuple[Array, ...], unseen: Array, depletes: float, ends: Array) -> None:
    """Add to `ends` the probability of each dealer result but a bust, for each shoe in `unseen`.

    Shoes are handled a block at a time, so that the inner loops run on vector instructions.
    """
    smaller, card, like_it, before, end, orders = draws
    chance = np.ones((len(card), _BLOCK))
    per_card = np.zeros((before[-1] + 1, _BLOCK))
    for block in range(len(unseen)):
        for shoe in range(_BLOCK):
            size = 0.0
            for value in range(TEN):
                size += unseen[block, value, shoe]
            for drawn in range(len(per_card)):
                per_card[drawn, shoe] = 1 / max(size - depletes * drawn, 1.0)
        for row in range(1, len(card)):
            here, there = chance[row], chance[smaller[row]]
            left, scale, gone = unseen[block, card[row]], per_card[before[row]], depletes * like_it[row]
            if end[row] == DRAWS_ON:
                for shoe in range(_BLOCK):
                    here[shoe] = there[shoe] * (left[shoe] - gone) * scale[shoe]
            else:
                sums, ways = ends[block, end[row]], float(orders[row])
                for shoe in range(_BLOCK):
                    sums[shoe] += ways * there[shoe] * (left[shoe] - gone) * scale[shoe]


def shoe_ends(upcard: int, hit_soft_17: bool, unseen: Array, depletes: bool) -> Array:
    """Return the probability of each dealer result in `ENDS`, for each row of card counts in `unseen`."""
    blocks = np.resize(unseen.astype(float), (-(-len(unseen) // _BLOCK), _BLOCK, TEN)).transpose(0, 2, 1)
    sums = np.zeros((len(blocks), len(ENDS), _BLOCK))
    _add_ends(_draws(upcard, hit_soft_17), np.ascontiguousarray(blocks), float(depletes), sums)
    sums[:, DEALER_BUST] = 1 - sums.sum(axis=1)
    return sums.transpose(0, 2, 1).reshape(-1, len(ENDS))[: len(unseen)]
