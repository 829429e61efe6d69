"""Blackjack with `ledger=False`, in which a bet that is finished before the round's end is paid at once.

Such a bet is paid against a dealer's hand of its own: the same upcard, and new cards. On the infinite deck that hand is
distributed like the table's own, so the bet is worth what it always is, and its result tells nothing of the rest.
"""

from ...core.compiled import Record, inlined, not_inlined
from ..cards import add_card, clear, is_bust, is_two_card_21
from .dealing import give
from .rules import dealer_draws, hand_pays, insurance_pays


@inlined
def _take_back_to_the_upcard(dealer: Record) -> None:
    upcard = dealer.cards[0]
    clear(dealer)
    add_card(dealer, upcard)


@inlined
def _deal_a_new_second_card(table: Record) -> None:
    _take_back_to_the_upcard(table.dealer)
    give(table, table.dealer, face_up=True)


@inlined
def _play_a_new_dealers_hand(table: Record, rules: Record) -> None:
    """Play the dealer's hand again from the upcard. A dealer who has peeked is known to have no natural."""
    _deal_a_new_second_card(table)
    while rules.redeals_naturals and is_two_card_21(table.dealer):
        _deal_a_new_second_card(table)
    while dealer_draws(table.dealer, rules.hit_soft_17):
        give(table, table.dealer, face_up=True)


@not_inlined
def pay_finished_bets(table: Record, rules: Record, seat: Record) -> float:
    """Pay any insurance, and the split hands before the one in play. Take their stakes away, and return the winnings.

    The table's own dealer's hand is left as it was, for the seat's last hand.
    """
    dealer, winnings = table.dealer, 0.0
    hole_card = dealer.cards[1]
    if seat.insurance > 0:
        _deal_a_new_second_card(table)
        winnings += insurance_pays(seat, dealer)
        seat.insurance = 0.0
    for place in range(seat.playing):
        if seat.stakes[place] > 0:
            if not is_bust(seat.hands[place]):
                _play_a_new_dealers_hand(table, rules)
            winnings += hand_pays(seat, place, dealer)
            seat.stakes[place] = 0.0
    _take_back_to_the_upcard(dealer)
    if rules.peek:
        add_card(dealer, hole_card)
    return winnings
