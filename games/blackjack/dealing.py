"""Dealing cards from the shoe to the hands, and counting the cards that are shown."""

from ...core.compiled import Record, inlined, not_inlined
from ..cards import HI_LO, PACK, TEN, add_card, value_of
from ..shoe import draw, is_empty, shuffle, take
from .table import MAX_HANDS, SHOWDOWN


@inlined
def is_multi_seat(table: Record) -> bool:
    """Return whether the table has room for several seats. Only such a table counts cards, and refills its shoe.

    The answer is a constant to the compiler, so a solo table pays nothing for either.
    """
    return len(table.seats) > 1


@inlined
def reset_count(table: Record) -> None:
    table.running = table.seen = 0
    for value in range(TEN + 1):
        table.shown[value] = 0


@inlined
def _add_to_count(table: Record, card: int) -> None:
    value = value_of(card)
    table.shown[value] += 1
    table.seen += 1
    table.running += HI_LO[value]


@inlined
def count_card(table: Record, card: int) -> None:
    """Add a card that has just been turned face up to the count. A solo table keeps no count."""
    if is_multi_seat(table):
        _add_to_count(table, card)
        table.fresh[value_of(card)] += 1


@inlined
def _keep_out(table: Record, hand: Record, face_up: int) -> None:
    """Take a hand's cards out of a reshuffled shoe, and add the first `face_up` of them to the card count."""
    for position in range(hand.held):
        place = int(hand.cards[position])
        while not take(table.shoe, place):
            place += PACK
        if position < face_up:
            _add_to_count(table, hand.cards[position])


@not_inlined
def reshuffle_discards(table: Record) -> None:
    """Refill a shoe that ran out during a round, with every card that is not on the table.

    If the table holds all the cards, which takes many splits on one pack, the finished hands go back too. Their totals
    stand.
    """
    table.ran_out = True
    while table.shoe.left == 0:
        shuffle(table.shoe)
        reset_count(table)
        _keep_out(table, table.dealer, table.dealer.held if table.phase == SHOWDOWN else 1)
        for place in range(table.gathered, len(table.seats) * MAX_HANDS):
            seat = table.seats[place // MAX_HANDS]
            if place % MAX_HANDS < seat.hand_count:
                hand = seat.hands[place % MAX_HANDS]
                _keep_out(table, hand, hand.held)
        if table.shoe.left == 0:
            playing = 0 if table.phase == SHOWDOWN else table.seats[table.turn].playing
            table.gathered = table.turn * MAX_HANDS + playing


@inlined
def give(table: Record, hand: Record, face_up: bool) -> None:
    """Deal the next card from the shoe to `hand`."""
    if is_multi_seat(table) and is_empty(table.shoe):
        reshuffle_discards(table)
    card = draw(table.shoe)
    add_card(hand, card)
    if face_up:
        count_card(table, card)
