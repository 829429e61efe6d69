"""The rules of a round of Blackjack, for one to seven seats. Money is in units of a seat's wager.

A round is `deal`, then `move` for the seat whose turn it is until the phase is SHOWDOWN, then `finish`.
"""

from typing import Any

from ..cards import (
    ACE,
    TEN,
    VALUES,
    add_card,
    clear,
    first_value,
    has_usable_ace,
    is_bust,
    is_two_card_21,
    total,
)
from ..compiled import Record, rule
from .dealing import count, give, runs_down
from .table import (
    DEALER_STANDS,
    DOUBLE,
    HIT,
    INSURANCE_PAYS,
    INSURE,
    INSURING,
    MOST_INSURANCE,
    OVER,
    PLAYING,
    SHOWDOWN,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDER_COSTS,
)


@rule
def seats_taken(table: Record, rules: Record) -> int:
    return int(rules.players) if runs_down(table) else 1


@rule
def upcard(table: Record) -> int:
    return first_value(table.dealer)


@rule
def has_natural(seat: Record) -> bool:
    return bool((seat.hand_count == 1) & is_two_card_21(seat.hands[0]))


@rule
def may_split(rules: Record, seat: Record) -> bool:
    hand = seat.hands[seat.playing]
    is_pair = (hand.held == 2) & (VALUES[hand.cards[1]] == first_value(hand))
    return bool(is_pair & (seat.hand_count < rules.max_hands))


@rule
def legal_moves(
    rules: Record, insuring: Any, playing: Any, upcard: Any, two_cards: Any, pair: Any, was_split: Any
) -> Any:
    """A bit for each legal move. It takes one position, or arrays of them."""
    opening = playing & two_cards
    return (
        1 << STAND
        | playing * (1 << HIT)
        | (opening & (rules.double_after_split | (was_split == 0))) * (1 << DOUBLE)
        | (playing & pair) * (1 << SPLIT)
        | (opening & (was_split == 0) & (rules.surrenders[upcard] > 0)) * (1 << SURRENDER)
        | insuring * (1 << INSURE)
    )


@rule
def deal(table: Record, rules: Record) -> None:
    table.phase = INSURING
    table.turn = 0
    clear(table.dealer)
    for index in range(seats_taken(table, rules)):
        seat = table.seats[index]
        seat.insurance = 0.0
        seat.stakes[0] = 1.0
        seat.hand_count = 1
        seat.playing = 0
        seat.surrendered = False
        clear(seat.hands[0])
    for index in range(seats_taken(table, rules)):
        give(table, table.seats[index].hands[0], True)
    give(table, table.dealer, True)
    for index in range(seats_taken(table, rules)):
        give(table, table.seats[index].hands[0], True)
    if rules.peek:
        give(table, table.dealer, False)
    open_play(table, rules)
    offered = rules.insures[upcard(table)]  # if so, insurance comes first
    table.turn = int(table.turn) * (not offered)
    table.phase += offered * (INSURING - table.phase)


@rule
def open_play(table: Record, rules: Record) -> None:
    """Insurance is over. A dealer who has a hole card checks it, and then the first seat plays."""
    _pass_turn(table, rules, seats_taken(table, rules) if is_two_card_21(table.dealer) else 0)


@rule
def _pass_turn(table: Record, rules: Record, first: int) -> None:
    turn = int(first)
    for index in range(seats_taken(table, rules)):
        turn += (turn == index) & has_natural(table.seats[index])
    table.turn = turn
    table.phase = PLAYING if turn < seats_taken(table, rules) else SHOWDOWN


@rule
def _split(seat: Record) -> None:
    """Start a new hand, next in line, with the second card of the one being played."""
    for place in range(seat.hand_count, seat.playing, -1):
        neighbour = seat.hands[place - 1]
        card = neighbour.cards[neighbour.held - 1]
        clear(seat.hands[place])
        add_card(seat.hands[place], card)
    hand = seat.hands[seat.playing]
    clear(hand)
    add_card(hand, hand.cards[0])
    seat.hand_count += 1


@rule
def move(table: Record, rules: Record, action: int, share: float) -> None:
    """Play a legal move. A double or insurance is for `share` of the most that is allowed."""
    seat = table.seats[table.turn if runs_down(table) else 0]
    if table.phase == INSURING:
        seat.insurance = (action == INSURE) * share * MOST_INSURANCE
        table.turn += 1
        if table.turn == seats_taken(table, rules):
            open_play(table, rules)
        return

    seat.surrendered = action == SURRENDER
    finished = (action == STAND) | (action == SURRENDER)
    if action == SPLIT:
        _split(seat)
    while True:
        if finished:
            if seat.playing + 1 == seat.hand_count:
                _pass_turn(table, rules, table.turn + 1)
                return
            seat.playing += 1
            action = HIT  # the waiting hand takes its second card
        hand = seat.hands[seat.playing]
        give(table, hand, True)
        seat.stakes[seat.playing] = 1.0 + share if action == DOUBLE else 1.0
        split_ace = (seat.hand_count > 1) & (first_value(hand) == ACE)
        finished = (action == DOUBLE) | is_bust(hand) | split_ace
        if not finished:
            return


@rule
def dealer_draws(dealer: Record, hit_soft_17: bool) -> bool:
    return bool(total(dealer) < DEALER_STANDS + (hit_soft_17 & has_usable_ace(dealer)))


@rule
def _is_waiting(seat: Record) -> bool:
    """Whether one of a seat's hands depends on the dealer's total."""
    live = not is_bust(seat.hands[0])
    if seat.hand_count > 1:
        for index in range(1, seat.hand_count):
            live |= not is_bust(seat.hands[index])
    return bool(live & (not seat.surrendered) & (not has_natural(seat)))


@rule
def showdown(hand: Record, dealer: Record) -> int:
    """1, 0 or -1 as a hand wins, pushes or loses on totals alone."""
    mine = total(hand) * (not is_bust(hand)) - is_bust(hand)
    theirs = total(dealer) * (not is_bust(dealer))
    return int(mine > theirs) - int(mine < theirs)


@rule
def _hand_pays(seat: Record, index: int, dealer: Record) -> float:
    result = showdown(seat.hands[index], dealer)
    return float(seat.stakes[index] * (-1 if is_two_card_21(dealer) else result))


@rule
def hands_pay(rules: Record, seat: Record, dealer: Record) -> float:
    won = _hand_pays(seat, 0, dealer)
    if seat.hand_count > 1:
        for index in range(1, seat.hand_count):
            won += _hand_pays(seat, index, dealer)
    if has_natural(seat):
        won = 0.0 if is_two_card_21(dealer) else rules.natural_pays
    # Arithmetic, here and below, where the processor could not guess which way a branch goes.
    return float(won * (not seat.surrendered) - SURRENDER_COSTS * seat.surrendered)


@rule
def insurance_pays(seat: Record, dealer: Record) -> float:
    return float(seat.insurance * ((INSURANCE_PAYS + 1) * (VALUES[dealer.cards[1]] == TEN) - 1))


@rule
def finish(table: Record, rules: Record) -> None:
    """The dealer plays, and every seat is paid."""
    dealer = table.dealer
    if rules.peek:
        count(table, dealer.cards[1])
    else:
        give(table, dealer, True)
    waiting = False
    for index in range(seats_taken(table, rules)):
        waiting |= _is_waiting(table.seats[index])
    while waiting & dealer_draws(dealer, rules.hit_soft_17):
        give(table, dealer, True)
    for index in range(seats_taken(table, rules)):
        seat = table.seats[index]
        seat.winnings = hands_pay(rules, seat, dealer) + insurance_pays(seat, dealer)
    table.phase = OVER
