"""One round of Twenty-One from one seat, as an episode. See `Game` for what these functions are.

The rivals are an array of chances of twisting, by rival and `situation`.
"""

from typing import Any

from ..blackjack.episode import BUST, LOSS, NATURAL, PUSH, WIN
from ..cards import LIMIT, TEN, first_value, has_usable_ace, is_bust, is_two_card_21, total
from ..chance import below, uniform
from ..compiled import Array, Record, rule
from ..game import DEALER_UPCARD, STICK, TOTAL, TWIST, USABLE_ACE
from .rules import TRICK, deal, finish, is_over, move, score

CARDS, SEAT, FORCED, SHOWS = range(3, 7)
"""The fields after the first three. From SHOWS on, there is one for each seat but the dealer's."""
FEWEST_ACTIONS = 2
ANY_SEAT = -1
TRICKS = NATURAL + 1


@rule
def situation(history: Any, upcard: Any, cards: Any, soft: Any, total: Any) -> Any:
    """Number all that a seat knows on its turn. It takes one position, or arrays of them."""
    return (((history * (TEN + 1) + upcard) * (TRICK - 2) + cards - 2) * 2 + soft) * (LIMIT + 1) + total


@rule
def rival_row(rows: int, players: int, own: int, other: int) -> int:
    """Which rival plays for `other`, where there is one for all, one a seat, or one for each other."""
    if rows == 1:
        return 0
    return int(other) if rows == players else int(other) - int(other > own)


@rule
def upcard(table: Record, rules: Record) -> int:
    return first_value(table.hands[rules.players - 1]) if rules.dealer_upcard else 0


@rule
def play_rivals(table: Record, rules: Record, rivals: Array, own_start: int) -> None:
    """Play on until it is the agent's turn, or the round is over.

    Rivals are known by their seats in the first round, in which the agent had `own_start`. With
    no rivals nothing happens, and the caller moves for them.
    """
    while len(rivals) and not is_over(table, rules) and table.turn != table.seat:
        hand = table.hands[table.turn]
        row = 0
        if len(rivals) > 1:
            start = (int(table.turn) - int(table.seat) + int(own_start)) % int(rules.players)
            row = rival_row(len(rivals), rules.players, own_start, start)
        soft = int(has_usable_ace(hand))
        chance = rivals[row, situation(int(table.history), upcard(table, rules), int(hand.held), soft, total(hand))]
        twists = chance > 0
        if twists & (chance < 1):
            twists = uniform(table.choices) < chance
        move(table, rules, TWIST if twists else STICK)


@rule
def legal_actions(table: Record, rules: Record) -> int:
    return 1 << STICK | (not is_over(table, rules)) << TWIST


@rule
def take_seat(table: Record, rules: Record) -> None:
    table.seat = below(table.choices, rules.players) if rules.seat == ANY_SEAT else rules.seat
    table.done = table.settled = False


@rule
def begin(table: Record, rules: Record, rivals: Array) -> None:
    take_seat(table, rules)
    deal(table, rules)
    play_rivals(table, rules, rivals, table.seat)
    table.legal = legal_actions(table, rules)


@rule
def play(table: Record, rules: Record, rivals: Array, own_start: int, action: int) -> None:
    """Play the agent's action and what follows it. If that ends the round, find the winners."""
    if not is_over(table, rules):  # otherwise this is the forced step of a round with no decision
        move(table, rules, action)
        play_rivals(table, rules, rivals, own_start)
    table.settled = is_over(table, rules)
    if table.settled:
        finish(table, rules)


@rule
def step(table: Record, rules: Record, rivals: Array, action: int) -> float:
    play(table, rules, rivals, table.seat, action)
    table.done = table.settled
    table.legal = legal_actions(table, rules)
    return score(rules.reward, table.won[table.seat], table.winners) if table.done else 0.0


@rule
def observe_seat(table: Record, rules: Record, seat: int, observation: Array) -> None:
    hand = table.hands[seat]
    observation[TOTAL] = total(hand)
    observation[DEALER_UPCARD] = upcard(table, rules)
    observation[USABLE_ACE] = has_usable_ace(hand)
    observation[CARDS] = hand.held
    observation[SEAT] = seat
    observation[FORCED] = is_over(table, rules) & (not table.done)
    for other in range(rules.players - 1):
        observation[SHOWS + other] = table.shows[other] * (other < seat)


@rule
def observe(table: Record, rules: Record, observation: Array) -> None:
    observe_seat(table, rules, table.seat, observation)


@rule
def measure_result(won: bool, winners: int, row: Array) -> None:
    row[WIN] = won and winners == 1
    row[PUSH] = won and winners > 1
    row[LOSS] = not won


@rule
def measure(table: Record, rules: Record, row: Array) -> None:
    hand = table.hands[table.seat]
    measure_result(table.won[table.seat], table.winners, row)
    row[BUST] = is_bust(hand)
    row[NATURAL] = is_two_card_21(hand)
    row[TRICKS] = hand.held == TRICK and not is_bust(hand)
