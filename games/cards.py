"""Cards and hands. A card is a number from 0 to 51: its rank, plus 13 times its suit."""

from collections.abc import Callable, Iterable
from numbers import Integral

import numpy as np

from ..core.compiled import Array, Record, blank, inlined, record
from ..core.errors import InputError

RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUITS = ("spades", "hearts", "diamonds", "clubs")
PACK = 52
ACE, TEN = 1, 10
LIMIT = 21
ACE_EXTRA = 10
"""The difference between an Ace that counts 11 and an Ace that counts 1."""
VALUES = np.minimum(np.arange(PACK) % len(RANKS) + 1, TEN)
"""Each card's value, with an Ace as 1."""
PACK_COUNTS = np.bincount(VALUES)[ACE:]
"""The number of cards of each value in a pack, Aces first."""
HI_LO = np.array([0, -1, 1, 1, 1, 1, 1, 0, 0, 0, -1])
"""What a card adds to the Hi-Lo running count, indexed by the card's value."""
MOST_CARDS = LIMIT + 1

# A hand's `soft` is whether an Ace counts 11, and `held` is its number of cards.
# Fields that serve as indices are unsigned, which spares compiled code a test for negative ones.
HAND = record(total="i1", soft="?", held="u1", cards=("u1", MOST_CARDS))


@inlined
def value_of(card: int) -> int:
    """Return a card's value, with an Ace as 1."""
    return int(VALUES[np.uint8(card)])


@inlined
def clear(hand: Record) -> None:
    hand.total = 0
    hand.soft = False
    hand.held = 0


@inlined
def add_card(hand: Record, card: int) -> None:
    """Add a card to a hand and update the total. One Ace counts 11 for as long as that does not bust the hand."""
    hard_total = total(hand) + value_of(card)
    if hand.soft:
        hard_total -= ACE_EXTRA
    has_ace = hand.soft or value_of(card) == ACE
    hand.soft = has_ace and hard_total + ACE_EXTRA <= LIMIT
    hand.total = hard_total + ACE_EXTRA if hand.soft else hard_total
    hand.cards[hand.held] = card
    hand.held += 1


@inlined
def first_value(hand: Record) -> int:
    return value_of(hand.cards[0])


@inlined
def second_value(hand: Record) -> int:
    return value_of(hand.cards[1])


@inlined
def has_usable_ace(hand: Record) -> bool:
    return bool(hand.soft)


@inlined
def total(hand: Record) -> int:
    return int(np.int64(hand.total))


@inlined
def is_bust(hand: Record) -> bool:
    return bool(hand.total > LIMIT)


@inlined
def is_two_card_21(hand: Record) -> bool:
    return bool(hand.held == 2 and hand.total == LIMIT)


def parse_ranks(cards: object) -> list[int]:
    """Parse cards written as `["A", "7", 10]`, `"A 7 K"` or `"10,6"` into indices of `RANKS`."""
    if isinstance(cards, str):
        cards = cards.replace(",", " ").split()
    if isinstance(cards, Integral):
        cards = [cards]
    if not isinstance(cards, Iterable):
        raise InputError(f"cards must be a list such as ['A', '7', 'K'], not {cards!r}")
    ranks = []
    for card in cards:
        name = str(card).strip().upper()
        name = {"1": "A", "11": "A", "T": "10"}.get(name, name)
        if name not in RANKS:
            raise InputError(f"{card!r} is not a card: use {', '.join(RANKS)}")
        ranks.append(RANKS.index(name))
    return ranks


def rank_name(card: int) -> str:
    return RANKS[card % len(RANKS)]


def value_name(value: int) -> str:
    return RANKS[value - ACE]


def cards_of(hand: Record) -> list[int]:
    return list(hand.cards[: hand.held].tolist())


def name_reader(hand: Array) -> Callable[[], list[str]]:
    """Return a function that lists the rank names now in `hand`, an array of one hand.

    For speed, the function keeps a view of the hand's memory.
    """
    held, cards = hand["held"].data, hand["cards"][0].data
    names = [rank_name(card) for card in range(PACK)]
    return lambda: [names[card] for card in cards[: held[0]]]


def hand_of(ranks: Iterable[int]) -> Record:
    """Return a hand record of the given cards. Any cards after a bust are left out."""
    hand = blank(HAND)[0]
    for rank in ranks:
        if is_bust(hand):
            break
        add_card(hand, rank)
    return hand
