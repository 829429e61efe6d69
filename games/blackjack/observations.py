"""Blackjack's observations and actions: what a seat sees of the table, and which move each action number makes."""

import math

import numpy as np

from ...core.compiled import Array, Record, compiled, inlined
from ..action_sets import consecutive, contains
from ..cards import first_value, has_usable_ace, is_bust, total
from ..fields import DEALER_UPCARD, TOTAL, USABLE_ACE
from ..moves import DEALER_STANDS, DOUBLE, INSURE, MOVES
from .rules import WAGER, has_pair_and_room, legal_moves, may_split, move, upcard, was_split
from .table import INSURING, MOST_INSURANCE, PLAYING, SHOWDOWN

TWO_CARDS, PAIR, WAS_SPLIT, OFFERED, FORCED, OTHER_STAKES = range(3, 9)
"""The indices of the fields after the first three. Those from OTHER_STAKES on are not about the hand in play."""
INSURED, WAITING_CARD, FINISHED = range(OTHER_STAKES, OTHER_STAKES + 3)
"""The indices of the ledger's fields. From FINISHED on, each finished hand has a result and a stake."""
NEXT_CARD, HANDS_WAITING, SPLITS_LEFT = range(OTHER_STAKES, OTHER_STAKES + 3)
"""The indices of the fields in the ledger's place with `ledger=False`. The last two are only for resplits."""
FINISHED_BUST, FINISHED_LOW, FINISHED_17 = 1, 2, 3
"""The codes for a finished hand's result. 0 is no hand, 1 is bust, 2 is 16 or less, and 3 to 7 are 17 to 21."""
RESULTS = 8
PLAIN_ACTIONS = len(MOVES)
_ROUNDING = 1e-9


@inlined
def finished_places(rules: Record) -> int:
    """Return the number of finished split hands that an observation has room for."""
    return max(int(rules.max_hands) - 1, 1)


@inlined
def field_count(rules: Record) -> int:
    """Return the length of an observation with the ledger. With resplits, a last field counts the waiting hands."""
    fields = FINISHED + 2 * finished_places(rules)
    return fields + 1 if rules.max_hands > 2 else fields


@inlined
def action_count(rules: Record) -> int:
    return PLAIN_ACTIONS + 2 * (int(rules.wager_steps) - 1)


@inlined
def with_partial_wagers(rules: Record, moves: int) -> int:
    """Return the legal actions' bit mask: `moves`, plus the smaller doubles and insurance bets of `wager_steps`."""
    partial = int(rules.wager_steps) - 1
    if partial == 0:
        return moves
    actions = moves
    if contains(moves, DOUBLE):
        actions |= consecutive(PLAIN_ACTIONS, partial)
    if contains(moves, INSURE):
        actions |= consecutive(PLAIN_ACTIONS + partial, partial)
    return actions


@inlined
def meaning(wager_steps: int, action: int) -> tuple[int, float]:
    """Return the move that an action makes, and the share of the largest double or insurance that it stakes."""
    if action < PLAIN_ACTIONS:
        return int(action), 1.0
    steps, partial = action - PLAIN_ACTIONS + 1, int(wager_steps) - 1
    if steps <= partial:
        return DOUBLE, steps / wager_steps
    return INSURE, (steps - partial) / wager_steps


@inlined
def act(table: Record, rules: Record, action: int) -> None:
    """Play a legal action, given by number, for the seat whose turn it is."""
    chosen, share = meaning(rules.wager_steps, action)
    move(table, rules, chosen, share)


@inlined
def pair_of(rules: Record, seat: Record) -> int:
    """Return the card value of a pair that may be split, or 0.

    Split Aces that get no further decision are still shown as a pair, if the seat has room for another hand.
    """
    is_shown = may_split(rules, seat) if rules.hit_split_aces else has_pair_and_room(rules, seat)
    return first_value(seat.hands[seat.playing]) if is_shown else 0


@inlined
def legal_actions(table: Record, rules: Record, seat: Record) -> int:
    """Return the bit mask of the actions that a seat could take if it had the turn."""
    hand, pair = seat.hands[seat.playing], pair_of(rules, seat)
    moves = legal_moves(rules, table.phase, upcard(table), total(hand), hand.held == 2, pair, was_split(seat))
    return with_partial_wagers(rules, moves)


@compiled
def legal_actions_seen(rules: Array, observations: Array) -> Array:
    """Return a bit mask of the legal actions for each observation. No field from OTHER_STAKES on is read."""
    legal = np.empty(len(observations), np.int64)
    for row, seen in enumerate(observations):
        if seen[OFFERED]:
            phase = INSURING
        elif seen[FORCED]:
            phase = SHOWDOWN
        else:
            phase = PLAYING
        two_cards, after_split = seen[TWO_CARDS] > 0, seen[WAS_SPLIT] > 0
        moves = legal_moves(rules[0], phase, seen[DEALER_UPCARD], seen[TOTAL], two_cards, seen[PAIR], after_split)
        legal[row] = with_partial_wagers(rules[0], moves)
    return legal


@inlined
def result(hand: Record) -> int:
    """Return a finished hand's code in an observation. Totals under 17 share one: they win only if the dealer busts."""
    if is_bust(hand):
        return FINISHED_BUST
    if total(hand) < DEALER_STANDS:
        return FINISHED_LOW
    return FINISHED_17 + total(hand) - DEALER_STANDS


@inlined
def _steps(rules: Record, share: float) -> int:
    """Convert a share of the largest stake to a number of steps of 1 / `wager_steps`, rounding up."""
    if rules.wager_steps == 1:
        return 1 if share > 0 else 0
    return math.ceil(share * int(rules.wager_steps) - _ROUNDING)


@inlined
def _observe_split(rules: Record, seat: Record, observation: Array) -> None:
    """Write the fields for a seat's waiting and finished split hands into `observation`."""
    waiting = seat.hand_count - seat.playing - 1
    if waiting:
        observation[WAITING_CARD] = first_value(seat.hands[0])
    if rules.max_hands > 2:
        observation[field_count(rules) - 1] = waiting
    # The order of the finished hands does not matter, so they are sorted to make fewer states.
    for index in range(seat.playing):
        entry = result(seat.hands[index]), _steps(rules, seat.stakes[index] - WAGER)
        place = FINISHED + 2 * index
        while place > FINISHED and (int(observation[place - 2]), int(observation[place - 1])) > entry:
            observation[place], observation[place + 1] = observation[place - 2], observation[place - 1]
            place -= 2
        observation[place], observation[place + 1] = entry


@inlined
def _observe_ledger(rules: Record, seat: Record, observation: Array) -> None:
    """Write the fields for a seat's insurance and its other split hands into `observation`."""
    observation[INSURED] = _steps(rules, seat.insurance / MOST_INSURANCE)
    observation[WAITING_CARD] = observation[FINISHED] = observation[FINISHED + 1] = 0
    if rules.max_hands > 2:
        for field in range(FINISHED + 2, field_count(rules)):
            observation[field] = 0
    if was_split(seat):
        _observe_split(rules, seat, observation)


@inlined
def _observe_hands_to_come(rules: Record, seat: Record, observation: Array) -> None:
    """Write the fields for the split hands that are waiting, and for any that resplits may add, into `observation`."""
    waiting = seat.hand_count - seat.playing - 1
    observation[NEXT_CARD] = first_value(seat.hands[0]) if waiting else 0
    if rules.max_hands > 2:
        observation[HANDS_WAITING] = waiting
        observation[SPLITS_LEFT] = rules.max_hands - seat.hand_count if was_split(seat) else 0


@inlined
def observe_seat(table: Record, rules: Record, seat: Record, observation: Array) -> None:
    """Write what a seat sees into `observation`."""
    hand = seat.hands[seat.playing]
    observation[TOTAL] = total(hand)
    observation[DEALER_UPCARD] = upcard(table)
    observation[USABLE_ACE] = has_usable_ace(hand)
    observation[TWO_CARDS] = hand.held == 2
    observation[PAIR] = pair_of(rules, seat)
    observation[WAS_SPLIT] = was_split(seat)
    observation[OFFERED] = table.phase == INSURING
    observation[FORCED] = table.phase == SHOWDOWN
    if rules.ledger:
        _observe_ledger(rules, seat, observation)
    else:
        _observe_hands_to_come(rules, seat, observation)
