"""What a seat at a Blackjack table sees, and what its numbered actions mean."""

import math
from typing import Any

from ..cards import first_value, has_usable_ace, is_bust, total
from ..compiled import Array, Record, rule
from ..game import DEALER_UPCARD, TOTAL, USABLE_ACE
from .rules import legal_moves, may_split, move, upcard
from .table import DEALER_STANDS, DOUBLE, INSURE, INSURING, MOST_INSURANCE, MOVES, PLAYING, SHOWDOWN

TWO_CARDS, PAIR, WAS_SPLIT, OFFERED, FORCED, INSURED, WAITING_CARD, FINISHED = range(3, 11)
"""The fields after the first three. From FINISHED on, each finished hand has a result and a stake."""
BUST, LOW = 1, 2
"""A finished hand's result: 0 for no hand, then bust, 16 or less, and 3 to 7 for 17 to 21."""
RESULTS = 8
PLAIN_ACTIONS = len(MOVES)


@rule
def finished_places(rules: Record) -> int:
    return max(int(rules.max_hands) - 1, 1)


@rule
def field_count(rules: Record) -> int:
    """With resplits, one last field counts the hands that are waiting."""
    return FINISHED + 2 * finished_places(rules) + int(rules.max_hands > 2)


@rule
def action_count(rules: Record) -> int:
    return PLAIN_ACTIONS + 2 * (int(rules.wager_steps) - 1)


@rule
def with_partial_wagers(rules: Record, moves: Any) -> Any:
    """Bits for actions, from bits for moves: partial doubles come next, and then partial insurance."""
    partial = int(rules.wager_steps) - 1
    if not partial:
        return moves
    block = ((1 << partial) - 1) << PLAIN_ACTIONS
    return moves | (moves >> DOUBLE & 1) * block | (moves >> INSURE & 1) * (block << partial)


@rule
def meaning(wager_steps: int, action: int) -> tuple[int, float]:
    """The move that an action makes, and the share of the limit that it stakes."""
    if action < PLAIN_ACTIONS:
        return int(action), 1.0
    step, partial = action - PLAIN_ACTIONS, int(wager_steps) - 1
    return (DOUBLE if step < partial else INSURE), (step % partial + 1) / wager_steps


@rule
def act(table: Record, rules: Record, action: int) -> None:
    chosen, share = meaning(rules.wager_steps, action)
    move(table, rules, chosen, share)


@rule
def legal_actions(table: Record, rules: Record, seat: Record) -> int:
    """A bit for each action open to a seat, supposing that it is its turn."""
    moves = legal_moves(
        rules,
        table.phase == INSURING,
        table.phase == PLAYING,
        upcard(table),
        seat.hands[seat.playing].held == 2,
        may_split(rules, seat),
        seat.hand_count > 1,
    )
    return int(with_partial_wagers(rules, moves))


@rule
def result(total: int, bust: bool) -> int:
    return BUST if bust else LOW + max(total - DEALER_STANDS + 1, 0)


@rule
def _steps(rules: Record, share: float) -> int:
    return int(share > 0) if rules.wager_steps == 1 else math.ceil(share * rules.wager_steps - 1e-9)


@rule
def _observe_split(rules: Record, seat: Record, observation: Array) -> None:
    waiting = seat.hand_count - seat.playing - 1
    if waiting:
        observation[WAITING_CARD] = first_value(seat.hands[0])
    if rules.max_hands > 2:
        observation[field_count(rules) - 1] = waiting
    # The order of the finished hands does not matter, so they are sorted to make fewer states.
    for index in range(seat.playing):
        hand = seat.hands[index]
        entry = result(total(hand), is_bust(hand)), _steps(rules, seat.stakes[index] - 1.0)
        place = FINISHED + 2 * index
        while place > FINISHED and (int(observation[place - 2]), int(observation[place - 1])) > entry:
            observation[place], observation[place + 1] = observation[place - 2], observation[place - 1]
            place -= 2
        observation[place], observation[place + 1] = entry


@rule
def observe_seat(table: Record, rules: Record, seat: Record, observation: Array) -> None:
    hand = seat.hands[seat.playing]
    observation[TOTAL] = total(hand)
    observation[DEALER_UPCARD] = upcard(table)
    observation[USABLE_ACE] = has_usable_ace(hand)
    observation[TWO_CARDS] = hand.held == 2
    observation[PAIR] = may_split(rules, seat) * first_value(hand)
    observation[WAS_SPLIT] = seat.hand_count > 1
    observation[OFFERED] = table.phase == INSURING
    observation[FORCED] = table.phase == SHOWDOWN
    observation[INSURED] = _steps(rules, seat.insurance / MOST_INSURANCE)
    observation[WAITING_CARD] = observation[FINISHED] = observation[FINISHED + 1] = 0
    if rules.max_hands > 2:
        for field in range(FINISHED + 2, field_count(rules)):
            observation[field] = 0
    if seat.hand_count > 1:
        _observe_split(rules, seat, observation)
