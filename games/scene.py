"""What one player can see of a table. Text and pictures are both drawn from a `Scene`, so neither can leak a card."""

from dataclasses import dataclass

from ..core.compiled import Record
from .cards import RANKS, cards_of, has_usable_ace, is_bust, is_two_card_21, rank_name, total

FACE_DOWN = -1
NOBODY = -1
_SUIT_SIGNS = "♠♥♦♣"


@dataclass(frozen=True)
class Hand:
    """One hand as it is shown. A hidden card is FACE_DOWN, and `active` marks the hand that is being played."""

    cards: list[int]
    caption: str = ""
    active: bool = False


@dataclass(frozen=True)
class Place:
    """A player or the dealer, with their hands."""

    name: str
    hands: list[Hand]


@dataclass(frozen=True)
class Scene:
    """All that one player can see of a table: each player's and the dealer's hands, and a headline like "Won +1."."""

    places: list[Place]
    headline: str

    def text(self, suits: bool = True) -> str:
        """Render the scene as text, with a line for each hand."""
        width, lines = max((len(place.name) for place in self.places), default=0), []
        for place in self.places:
            for number, hand in enumerate(place.hands):
                pointer = ">" if hand.active else " "
                name = place.name if number == 0 else ""
                lines.append(f"{pointer} {name:{width}}  {_hand_text(hand, suits)}".rstrip())
        return "\n".join([*lines, self.headline]).rstrip() + "\n"


def card_text(card: int, suits: bool = True) -> str:
    """Return a card as it is written, such as "10♥", or "??" if it is face down."""
    if card == FACE_DOWN:
        return "??"
    if suits:
        return rank_name(card) + _SUIT_SIGNS[card // len(RANKS)]
    return rank_name(card)


def _hand_text(hand: Hand, suits: bool) -> str:
    words = [card_text(card, suits) for card in hand.cards]
    if hand.caption:
        words.append(f"({hand.caption})")
    return " ".join(words)


def face_down(cards: list[int], face_up: int) -> list[int]:
    """Return the cards with all but the first `face_up` of them hidden."""
    return [card if position < face_up else FACE_DOWN for position, card in enumerate(cards)]


def count_caption(hand: Record, may_be_natural: bool = True) -> str:
    """Return a hand's total in words, such as "soft 18", "natural" or "23, bust". A single card has no caption."""
    if is_bust(hand):
        return f"{total(hand)}, bust"
    if may_be_natural and is_two_card_21(hand):
        return "natural"
    if hand.held < 2:
        return ""
    return f"soft {total(hand)}" if has_usable_ace(hand) else str(total(hand))


def dealers_place(hand: Record, shown: bool) -> Place:
    """Return the dealer's part of a rendered scene, with only the upcard visible unless the hand is `shown`."""
    cards = cards_of(hand)
    return Place("Dealer", [Hand(cards, count_caption(hand)) if shown else Hand(face_down(cards, 1))])


def names_around(own: int, players: int, word: str) -> list[str]:
    """Return a name for each player: "You" for number `own`, and such as "Seat 2" for the others."""
    return ["You" if index == own else f"{word} {index}" for index in range(players)]
