"""The parts of a Twenty-One table's `Scene`, as one player sees them."""

from ...core.compiled import Record
from ..cards import cards_of, is_bust
from ..scene import Hand, Place, count_caption, face_down
from .rules import is_trick


def _hand(table: Record, seat: int, face_up: bool, upcards: int) -> Hand:
    hand = table.hands[seat]
    cards, active = cards_of(hand), table.turn == seat and not table.done
    if face_up:
        caption = count_caption(hand)
        if is_trick(hand):
            caption += ", five-card trick"
        if table.done and table.won[seat]:
            caption += ", wins"
        return Hand(cards, caption, active)
    if is_bust(hand):
        return Hand(cards[:upcards], "bust")  # nobody is told how many cards a bust player took
    return Hand(face_down(cards, upcards), "", active)


def place_of(table: Record, rules: Record, seat: int, name: str, is_viewer: bool, notes: list[str]) -> Place:
    """Return a seat's name and hand, to render. Until the episode ends, others see none of its cards but an upcard."""
    deals = seat == rules.players - 1
    if deals:
        notes = [*notes, "deals"]
    hand = _hand(table, seat, bool(table.done) or is_viewer, upcards=1 if deals and rules.dealer_upcard else 0)
    return Place(f"{name} ({', '.join(notes)})" if notes else name, [hand])
