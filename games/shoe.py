"""The shoe: an infinite deck, or up to eight packs dealt without replacement.

A finite shoe has a *place* for each card, with a bit that is set once the card is dealt. Drawing picks random places
until one is clear, so shuffling only has to reset a few words. Cards may also be *stacked* on top, to be dealt first.
"""

from collections.abc import Sequence

import numpy as np

from ..core.compiled import Array, Record, inlined, not_inlined, record
from ..core.streams import STREAM, below, seed_pair, uniform
from .card_weights import Weights, chances_of
from .cards import ACE, PACK, PACK_COUNTS, RANKS, SUITS, VALUES, value_of

MAX_DECKS = 8
MAX_STACKED = 104
ANY_CARD = -1
"""Among the cards stacked on top of a shoe, a placeholder for one that is to be drawn at random."""
WORD = 32
WORDS = MAX_DECKS * PACK // WORD
INFINITE, WEIGHTED = 0, -1
"""Values of `shoe.places` that stand for the infinite deck, and for an infinite deck with `card_weights`."""
CERTAIN = 2**31
"""The integer that stands for a probability of 1 in a weighted deck."""

SHOE = record(
    stream=STREAM,
    places="i2",  # 52 for each pack, or INFINITE or WEIGHTED
    full="i2",  # the number of cards after a shuffle
    left="i2",  # the number of cards not yet dealt or stacked
    stacked="i2",  # the number of cards in `stack`
    dealt=("u4", WORDS),
    # In a finite shoe, a bit for each place that is left empty. In a weighted deck, the ranks' cumulative chances.
    make_up=("u4", WORDS),
    stack=("i1", MAX_STACKED),  # the next card is the last
)


@inlined
def is_infinite(shoe: Record) -> bool:
    return bool(shoe.places <= INFINITE)


@inlined
def is_empty(shoe: Record) -> bool:
    return bool(not is_infinite(shoe) and shoe.left == 0 and shoe.stacked == 0)


@inlined
def shuffle(shoe: Record) -> None:
    """Put every card back in the shoe, and forget any cards that were stacked on top to be dealt first."""
    shoe.stacked = 0
    if not is_infinite(shoe):
        shoe.left = shoe.full
        for word in range(WORDS):
            shoe.dealt[word] = shoe.make_up[word]


@inlined
def take(shoe: Record, place: int) -> bool:
    """Remove the card at `place` from a finite shoe. Return False if the card has already gone."""
    word, bit = np.uint8(place // WORD), 1 << (place % WORD)
    if shoe.dealt[word] & bit:
        return False
    shoe.dealt[word] |= bit
    shoe.left -= 1
    return True


@not_inlined
def _draw_by_weight(shoe: Record) -> int:
    point, rank = uniform(shoe.stream) * CERTAIN, 0
    while point >= shoe.make_up[rank]:
        rank += 1
    return rank + len(RANKS) * below(shoe.stream, len(SUITS))


@inlined
def draw(shoe: Record) -> int:
    """Deal the next stacked card if there is one, and otherwise a random card."""
    if shoe.stacked:
        shoe.stacked -= 1
        if shoe.stack[shoe.stacked] != ANY_CARD:
            return int(shoe.stack[shoe.stacked])
    if shoe.places == INFINITE:
        return below(shoe.stream, PACK)
    if shoe.places == WEIGHTED:
        return _draw_by_weight(shoe)
    while True:
        place = below(shoe.stream, shoe.places)
        if take(shoe, place):
            return place % PACK


@not_inlined
def draw_ahead(shoe: Record, cut: int) -> None:
    """Stack the cards that `draw` would deal next, leaving at least `cut` in the shoe.

    Drawing in bulk is quicker, since the loop never branches. The generator then runs ahead of the cards dealt, so
    use this only on a table that is seeded afresh for each episode.
    """
    count = min(MAX_STACKED, int(shoe.left) - int(cut))
    shoe.left, shoe.stacked = shoe.left - count, count
    while count > 0:
        place = np.uint16(below(shoe.stream, shoe.places))
        word, bit = place // np.uint16(WORD), place % np.uint16(WORD)
        shoe.stack[np.uint8(count - 1)] = place % np.uint16(PACK)
        count -= 1 - ((int(shoe.dealt[word]) >> int(bit)) & 1)
        shoe.dealt[word] |= 1 << int(bit)


def cards_in_words(decks: int | None, composition: Sequence[int] | None = None, weights: Weights = None) -> str:
    """Describe a shoe for a caption, as in "6 packs" or "infinite deck"."""
    if weights is not None:
        return "weighted infinite deck"
    if composition is not None:
        return f"{sum(composition)} cards"
    return {None: "infinite deck", 1: "one pack"}.get(decks, f"{decks} packs")


def fill(shoes: Array, decks: int | None, composition: Sequence[int] | None = None, weights: Weights = None) -> None:
    """Set up each of `shoes` as `decks` packs, a `composition` (counts from Aces to tens) or a weighted deck.

    With none of the three, a blank shoe stays the infinite deck.
    """
    if weights is not None:
        of_each_rank = (chances_of(weights) * len(SUITS) / PACK_COUNTS)[VALUES[: len(RANKS)] - ACE]
        shoes["places"], shoes["make_up"] = WEIGHTED, np.round(CERTAIN * of_each_rank.cumsum())
    if composition is not None:
        decks = int(np.ceil(np.divide(composition, PACK_COUNTS).max()))
    if decks is None:
        return
    values = np.tile(VALUES, decks)
    absent = np.zeros(WORDS * WORD, bool)
    for value, count in enumerate(composition or (), start=1):
        absent[np.flatnonzero(values == value)[count:]] = True
    shoes["places"] = len(values)
    shoes["full"] = len(values) - absent.sum()
    shoes["make_up"] = np.packbits(absent, bitorder="little").view("<u4")


@inlined
def _take_rank(shoe: Record, rank: int) -> int:
    """Take a card of the given rank and of any suit. Return ANY_CARD if none is left."""
    copies = max(int(shoe.places), PACK) // len(RANKS)
    first = below(shoe.stream, copies)
    for copy in range(first, first + copies):
        place = int(rank) + (copy % copies) * len(RANKS)
        if is_infinite(shoe) or take(shoe, place):
            return place % PACK
    return ANY_CARD


@inlined
def _take_value(shoe: Record, rank: int) -> int:
    """Take any card with the value of `rank`, and return it as a card of that rank, or ANY_CARD if none is left."""
    for place in range(shoe.places):
        if value_of(place % PACK) == value_of(rank) and take(shoe, place):
            return place % PACK - place % len(RANKS) + int(rank)
    return ANY_CARD


@inlined
def stack(shoe: Record, ranks: Array, by_value: bool) -> int:
    """Put cards of the given ranks on top of a freshly shuffled shoe, to be dealt in that order.

    Suits are drawn at random. With `by_value`, any ten will do for a 10, J, Q or K. Returns a rank of which the shoe
    had too few, or ANY_CARD on success.
    """
    for position, rank in enumerate(ranks):
        card = ANY_CARD
        if rank != ANY_CARD:
            card = _take_rank(shoe, rank)
            if card == ANY_CARD and by_value:
                card = _take_value(shoe, rank)
            if card == ANY_CARD:
                return int(rank)
        shoe.stack[len(ranks) - 1 - position] = card
    shoe.stacked = len(ranks)
    return ANY_CARD


@inlined
def seed_table(table: Record, seed: np.uint64) -> None:
    """Seed a table's two random generators. Random choices have their own, so that they never change the cards."""
    seed_pair(table.shoe.stream, table.choices, seed)
