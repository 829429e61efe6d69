"""The sentences that the games' prompts for a language model have in common."""

from collections.abc import Iterable, Mapping, Sequence

from .card_weights import Weights
from .cards import ACE, value_name

CARD_VALUES = (
    "Face cards count 10, and an Ace 1 or 11. A hand is soft if an Ace counts 11 in it, and otherwise hard. "
    "Over 21 is bust. A natural is 21 in the first two cards."
)


def a_card(value: int) -> str:
    """Return a card's value with its article, as in "an Ace" or "a 9"."""
    if value == ACE:
        return "an Ace"
    return "an 8" if value == 8 else f"a {value}"


def by_value(numbers: Iterable[float]) -> str:
    """Return a number for each card value, Aces first, as in "A: 4, 2: 4, 3: 0"."""
    return ", ".join(f"{value_name(value)}: {number:g}" for value, number in enumerate(numbers, start=ACE))


def source_of_cards(decks: int | None, composition: Sequence[int] | None = None, weights: Weights = None) -> str:
    """Return the sentence that says what a single round is dealt from."""
    if weights is not None:
        return f"Cards come from an infinite deck, in the proportions {by_value(weights)}."
    if composition is not None:
        return f"Cards come from a freshly shuffled shoe that holds {by_value(composition)}."
    if decks is None:
        return "Cards come from an infinite deck."
    return f"Cards come from {counted(decks, 'freshly shuffled deck')}."


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def own_total(seen: Mapping[str, int]) -> str:
    """Return the player's total, as in "soft 18", from an observation's fields."""
    return f"{'soft' if seen['usable_ace'] else 'hard'} {seen['total']}"


def dealer_shows(seen: Mapping[str, int]) -> str:
    return f"The dealer shows {a_card(seen['dealer_upcard'])}."
