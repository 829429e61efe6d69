"""The `Scene` of a Blackjack table, which is the same for every player."""

from ...core.compiled import Record
from ..cards import cards_of
from ..scene import Hand, Place, Scene, count_caption, dealers_place
from .table import INSURING, OVER, PLAYING


def _caption(seat: Record, place: int) -> str:
    notes = []
    if count := count_caption(seat.hands[place], may_be_natural=seat.hand_count == 1):
        notes.append(count)
    if place <= seat.playing and seat.stakes[place] > 1:  # a waiting hand's stake is not yet placed
        notes.append("doubled")
    if place < seat.playing and seat.stakes[place] == 0:
        notes.append("paid")
    if seat.insurance and place == 0:
        notes.append("insured")
    if seat.surrendered:
        notes.append("surrendered")
    return ", ".join(notes)


def _seat(table: Record, index: int, name: str) -> Place:
    seat, hands = table.seats[index], []
    for place in range(seat.hand_count):
        active = table.phase in (INSURING, PLAYING) and (table.turn, seat.playing) == (index, place)
        hands.append(Hand(cards_of(seat.hands[place]), _caption(seat, place), active))
    return Place(name, hands)


def blackjack_scene(table: Record, names: list[str], headline: str = "") -> Scene:
    """Return the scene of the dealer and a seat for each of `names`. The hole card is hidden until the round ends."""
    if not table.dealer.held:
        return Scene([Place(name, [Hand([])]) for name in ("Dealer", *names)], headline)
    seats = [_seat(table, index, name) for index, name in enumerate(names)]
    if table.phase == INSURING:
        headline = f"{headline} Insurance?".strip()
    return Scene([dealers_place(table.dealer, table.phase == OVER), *seats], headline)
