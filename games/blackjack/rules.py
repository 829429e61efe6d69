"""The rules of a round of Blackjack, for one to seven seats. Money is in units of a seat's wager.

A round is `deal`, then `move` for the seat whose turn it is until the phase is SHOWDOWN, then `finish`.

The fields of a `table` and of a `seat` are listed in `table.py`, and those of a `hand` in `games/cards.py`. The fields
of `rules` come from `options.py`.
"""

from ...core.compiled import Record, inlined
from ..action_sets import only
from ..cards import (
    ACE,
    TEN,
    add_card,
    clear,
    first_value,
    has_usable_ace,
    is_bust,
    is_two_card_21,
    second_value,
    total,
)
from ..moves import DEALER_STANDS, DOUBLE, HIT, INSURE, SPLIT, STAND, SURRENDER
from .dealing import count_card, give, is_multi_seat
from .table import INSURANCE_PAYS, INSURING, MOST_INSURANCE, OVER, PLAYING, SHOWDOWN, SURRENDER_COSTS

WAGER = 1.0
WON, PUSHED, LOST = 1.0, 0.0, -1.0
"""What a hand is paid for each unit staked on it."""


@inlined
def seats_taken(table: Record, rules: Record) -> int:
    return int(rules.players) if is_multi_seat(table) else 1


@inlined
def seat_in_turn(table: Record) -> Record:
    return table.seats[table.turn] if is_multi_seat(table) else table.seats[0]


@inlined
def upcard(table: Record) -> int:
    return first_value(table.dealer)


@inlined
def was_split(seat: Record) -> bool:
    return bool(seat.hand_count > 1)


@inlined
def has_natural(seat: Record) -> bool:
    """Return whether a seat was dealt 21. A two-card 21 after a split is no natural."""
    return not was_split(seat) and is_two_card_21(seat.hands[0])


@inlined
def is_split_ace(seat: Record) -> bool:
    return was_split(seat) and first_value(seat.hands[seat.playing]) == ACE


@inlined
def has_pair_and_room(rules: Record, seat: Record) -> bool:
    """Return whether the hand in play is a pair, and the seat has fewer than `max_hands` hands."""
    hand = seat.hands[seat.playing]
    is_pair = hand.held == 2 and first_value(hand) == second_value(hand)
    return bool(is_pair and seat.hand_count < rules.max_hands)


@inlined
def may_split(rules: Record, seat: Record) -> bool:
    return has_pair_and_room(rules, seat) and (rules.resplit_aces or not is_split_ace(seat))


@inlined
def may_double(rules: Record, hand_total: int, after_split: bool) -> bool:
    """Return whether a two-card hand with this total may double."""
    if after_split and not rules.double_after_split:
        return False
    return bool(rules.doubles_from <= hand_total < rules.doubles_below)


@inlined
def legal_moves(
    rules: Record, phase: int, upcard: int, hand_total: int, two_cards: bool, pair: int, after_split: bool
) -> int:
    """Return the legal moves as a bit mask. `pair` is the card value of a pair that may be split, or 0.

    Standing is always legal: it also declines insurance.
    """
    moves = only(STAND)
    if phase == INSURING:
        moves |= only(INSURE)
    if phase != PLAYING:
        return moves
    if pair:
        moves |= only(SPLIT)
    if pair == ACE and after_split and not rules.hit_split_aces:
        return moves  # a split Ace that draws another may only split or stand
    moves |= only(HIT)
    if two_cards and may_double(rules, hand_total, after_split):
        moves |= only(DOUBLE)
    if two_cards and not after_split and rules.surrenders[upcard]:
        moves |= only(SURRENDER)
    return moves


# The deal


@inlined
def deal(table: Record, rules: Record) -> None:
    """Deal one card to each seat, the upcard, a second card to each seat, and then any hole card."""
    table.phase = INSURING
    table.turn = 0
    clear(table.dealer)
    for index in range(seats_taken(table, rules)):
        _place_wager(table.seats[index])
    _deal_to_each_seat(table, rules)
    give(table, table.dealer, face_up=True)
    _deal_to_each_seat(table, rules)
    if rules.peek:
        give(table, table.dealer, face_up=False)
    if not rules.insures[upcard(table)]:
        open_play(table, rules)


@inlined
def _place_wager(seat: Record) -> None:
    seat.insurance = 0.0
    seat.stakes[0] = WAGER
    seat.hand_count = 1
    seat.playing = 0
    seat.surrendered = False
    clear(seat.hands[0])


@inlined
def _deal_to_each_seat(table: Record, rules: Record) -> None:
    for index in range(seats_taken(table, rules)):
        give(table, table.seats[index].hands[0], face_up=True)


@inlined
def open_play(table: Record, rules: Record) -> None:
    """Start the players' turns, after any insurance. A dealer with a hole card peeks, and a natural ends the round."""
    if is_two_card_21(table.dealer):
        table.turn = seats_taken(table, rules)
        table.phase = SHOWDOWN
    else:
        _pass_turn(table, rules, 0)


@inlined
def _pass_turn(table: Record, rules: Record, first: int) -> None:
    """Give the turn to the next seat, from `first` on, that has a decision. A natural has none."""
    turn = int(first)
    while turn < seats_taken(table, rules) and has_natural(table.seats[turn]):
        turn += 1
    table.turn = turn
    table.phase = PLAYING if turn < seats_taken(table, rules) else SHOWDOWN


# The players' turns


@inlined
def move(table: Record, rules: Record, action: int, share: float) -> None:
    """Play a legal move. A double or insurance is for `share` of the most that is allowed."""
    seat = seat_in_turn(table)
    if table.phase == INSURING:
        _answer_insurance(table, rules, seat, action, share)
    else:
        _play_hand(table, rules, seat, action, share)


@inlined
def _answer_insurance(table: Record, rules: Record, seat: Record, action: int, share: float) -> None:
    if action == INSURE:
        seat.insurance = share * MOST_INSURANCE
    table.turn += 1
    if table.turn == seats_taken(table, rules):
        open_play(table, rules)


@inlined
def _play_hand(table: Record, rules: Record, seat: Record, action: int, share: float) -> None:
    if action == SURRENDER:
        seat.surrendered = True
    elif action == DOUBLE:
        seat.stakes[seat.playing] += share * WAGER
    elif action == SPLIT:
        _split(seat)
    if action != STAND and action != SURRENDER:
        give(table, seat.hands[seat.playing], face_up=True)
        if action != DOUBLE and _may_play_on(rules, seat):  # a double takes exactly one card
            return
    _next_hand(table, rules, seat)


@inlined
def _may_play_on(rules: Record, seat: Record) -> bool:
    """Return whether a hand that has just taken a card has another decision. By default split Aces get one card."""
    if is_split_ace(seat) and not rules.hit_split_aces:
        return may_split(rules, seat)
    return not is_bust(seat.hands[seat.playing])


@inlined
def _split(seat: Record) -> None:
    """Split the pair in play. The second card starts a new hand, which is played next."""
    for place in range(seat.hand_count, seat.playing + 1, -1):
        seat.hands[place] = seat.hands[place - 1]  # the hands that are waiting make room
    seat.hand_count += 1
    hand, new_hand = seat.hands[seat.playing], seat.hands[seat.playing + 1]
    first, second = hand.cards[0], hand.cards[1]
    clear(hand)
    add_card(hand, first)
    clear(new_hand)
    add_card(new_hand, second)


@inlined
def _next_hand(table: Record, rules: Record, seat: Record) -> None:
    """Move on from a finished hand: deal the seat's next split hand its second card, or else pass the turn."""
    while seat.playing + 1 < seat.hand_count:
        seat.playing += 1
        seat.stakes[seat.playing] = WAGER
        give(table, seat.hands[seat.playing], face_up=True)
        if _may_play_on(rules, seat):
            return
    _pass_turn(table, rules, table.turn + 1)


# The dealer's turn, and the settlement


@inlined
def finish(table: Record, rules: Record) -> None:
    """Play the dealer's hand, and set every seat's `winnings`."""
    dealer = table.dealer
    if rules.peek:
        count_card(table, dealer.cards[1])  # the hole card is turned over
    else:
        give(table, dealer, face_up=True)
    if _anyone_is_waiting(table, rules):
        while dealer_draws(dealer, rules.hit_soft_17):
            give(table, dealer, face_up=True)
    for index in range(seats_taken(table, rules)):
        seat = table.seats[index]
        seat.winnings = hands_pay(rules, seat, dealer) + insurance_pays(seat, dealer)
    table.phase = OVER


@inlined
def _anyone_is_waiting(table: Record, rules: Record) -> bool:
    """Return whether any hand's result depends on the dealer's total."""
    for index in range(seats_taken(table, rules)):
        seat = table.seats[index]
        if seat.surrendered or has_natural(seat):
            continue
        for place in range(seat.hand_count):
            if seat.stakes[place] > 0 and not is_bust(seat.hands[place]):
                return True
    return False


@inlined
def dealer_draws(dealer: Record, hit_soft_17: bool) -> bool:
    if hit_soft_17 and total(dealer) == DEALER_STANDS and has_usable_ace(dealer):
        return True
    return total(dealer) < DEALER_STANDS


@inlined
def showdown(hand: Record, dealer: Record) -> float:
    """Return WON, PUSHED or LOST for a hand, on totals alone. A bust loses even if the dealer busts later."""
    if is_bust(hand):
        return LOST
    if is_bust(dealer) or total(hand) > total(dealer):
        return WON
    return PUSHED if total(hand) == total(dealer) else LOST


@inlined
def hand_pays(seat: Record, place: int, dealer: Record) -> float:
    """Return what a seat wins on one hand that is no natural."""
    result = LOST if is_two_card_21(dealer) else showdown(seat.hands[place], dealer)
    return float(seat.stakes[place] * result)


@inlined
def hands_pay(rules: Record, seat: Record, dealer: Record) -> float:
    """Return what a seat wins on its hands, apart from insurance."""
    if seat.surrendered:
        return -SURRENDER_COSTS
    if has_natural(seat):
        return PUSHED if is_two_card_21(dealer) else float(rules.natural_pays)
    winnings = 0.0
    for place in range(seat.hand_count):
        winnings += hand_pays(seat, place, dealer)
    return winnings


@inlined
def insurance_pays(seat: Record, dealer: Record) -> float:
    """Return what a seat wins on insurance, which is a bet that the dealer's second card is ten-valued."""
    if second_value(dealer) == TEN:
        return float(seat.insurance * INSURANCE_PAYS)
    return float(-seat.insurance)
