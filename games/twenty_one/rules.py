"""The rules of Twenty-One, for two to five seats. Seat 0 plays first, and the last seat deals.

A round is `deal`, then `move` for the seat whose turn it is until `is_over`, then `finish`.
"""

from typing import Any

from ...core.compiled import Record, inlined, table_record
from ...core.streams import STREAM
from ..cards import HAND, LIMIT, add_card, clear, is_bust, is_two_card_21, total
from ..moves import TWIST
from ..shoe import SHOE, draw

MAX_PLAYERS = 5
TRICK = 5
"""The number of cards in a five-card trick."""
REWARDS = ("tally", "share", "signed")
TALLY, SHARE, SIGNED = range(len(REWARDS))
OUT = 1
"""The value of `table.shows` for a bust seat. Any other seat that has played shows its number of cards, 2 to 5."""
BUST_STRENGTH, TRICK_STRENGTH, NATURAL_STRENGTH = 0, LIMIT, 3 * LIMIT
"""Bases for ranking hands. A five-card trick's total is added to its base, to rank above 21 and below a natural."""

TABLE_FIELDS: dict[str, Any] = {
    "legal": "i4",
    "history": "i2",  # what the seats that have played have shown: see `extend`
    "turn": "u1",
    "seat": "i1",  # where the agent sits
    "still_in": "i1",  # the number of seats that are not bust
    "winners": "i1",  # the number of seats that won
    "settled": "?",
    "done": "?",
    "shows": ("i1", MAX_PLAYERS),  # 0 until the seat has played
    "won": ("i1", MAX_PLAYERS),
    "hands": (HAND, MAX_PLAYERS),
    "choices": STREAM,
    "shoe": SHOE,
}
TABLE = table_record(**TABLE_FIELDS)


@inlined
def extend(history: Any, shows: Any) -> Any:
    """Return the number of a history after one more seat `shows` a result.

    A history is what the seats have shown so far. Histories are numbered as a tree: 0 is the empty one, and each has
    five children.
    """
    return history * TRICK + shows


@inlined
def is_over(table: Record, rules: Record) -> bool:
    """Return whether no seat has a decision left in the round."""
    return bool(table.turn == rules.players)


@inlined
def deal(table: Record, rules: Record) -> None:
    """Deal one card to each seat, and then a second. A natural is called at once, and then nobody has a turn."""
    table.history = 0
    table.still_in = rules.players
    table.turn = 0
    for seat in range(rules.players):
        clear(table.hands[seat])
        add_card(table.hands[seat], draw(table.shoe))
        table.shows[seat] = 0
    for seat in range(rules.players):
        add_card(table.hands[seat], draw(table.shoe))
        if is_two_card_21(table.hands[seat]):
            table.turn = rules.players


@inlined
def move(table: Record, rules: Record, action: int) -> None:
    """Twist or stick for the seat whose turn it is. The turn ends on a stick, a bust or a fifth card."""
    hand = table.hands[table.turn]
    if action == TWIST:
        add_card(hand, draw(table.shoe))
    if action != TWIST or is_bust(hand) or hand.held == TRICK:
        _end_turn(table, rules, hand)


@inlined
def _end_turn(table: Record, rules: Record, hand: Record) -> None:
    if is_bust(hand):
        table.shows[table.turn] = OUT
        table.still_in -= 1
    else:
        table.shows[table.turn] = hand.held
    table.history = extend(int(table.history), int(table.shows[table.turn]))
    table.turn += 1
    if table.still_in == 1 and table.turn == rules.players - 1:
        table.turn += 1  # all the others are bust, so the dealer has won


@inlined
def is_trick(hand: Record) -> bool:
    return bool(hand.held == TRICK and not is_bust(hand))


@inlined
def strength(hand: Record) -> int:
    """Return a number that ranks hands: bust is lowest, then totals, then tricks by total, then a natural."""
    if is_bust(hand):
        return BUST_STRENGTH
    if is_two_card_21(hand):
        return NATURAL_STRENGTH
    if is_trick(hand):
        return TRICK_STRENGTH + total(hand)
    return total(hand)


@inlined
def finish(table: Record, rules: Record) -> None:
    """Mark every seat that holds the strongest hand as a winner."""
    best = BUST_STRENGTH
    for seat in range(rules.players):
        best = max(best, strength(table.hands[seat]))
    table.winners = 0
    for seat in range(rules.players):
        table.won[seat] = strength(table.hands[seat]) == best
        if table.won[seat]:
            table.winners += 1


@inlined
def take_turn(table: Record, rules: Record, action: int) -> None:
    """Play one action for whichever seat is in turn, and finish the round if it is then over."""
    if not is_over(table, rules):  # otherwise this is the forced step of a round with no decision
        move(table, rules, action)
    table.settled = is_over(table, rules)
    if table.settled:
        finish(table, rules)


@inlined
def score(reward: int, won: bool, winners: int) -> float:
    """Return a player's reward under the scheme `reward`, an index of REWARDS. `winners` is how many players won."""
    if not won:
        return -1.0 if reward == SIGNED else 0.0
    if reward == SHARE:
        return 1.0 / winners
    if reward == SIGNED and winners > 1:
        return 0.0  # a draw
    return 1.0
