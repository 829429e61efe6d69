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
"""What the others know of a bust seat. Of any other seat that has played, they know its 2 to 5 cards."""
BUST_STRENGTH, TRICK_STRENGTH, NATURAL_STRENGTH = 0, LIMIT, 3 * LIMIT
"""Where hands rank. A trick has its total added, which puts it above any total and below a natural."""

TABLE_FIELDS: dict[str, Any] = {
    "legal": "i4",
    "history": "i2",  # what the seats that have played have shown: see `extend`
    "turn": "u1",
    "seat": "i1",  # where the agent sits
    "still_in": "i1",
    "winners": "i1",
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
    """Number the histories as a tree: 0 is the empty one, and each has five continuations."""
    return history * TRICK + shows


@inlined
def is_over(table: Record, rules: Record) -> bool:
    """Whether nobody has anything left to decide."""
    return bool(table.turn == rules.players)


@inlined
def deal(table: Record, rules: Record) -> None:
    """One card to each seat, and then a second. A natural is called at once, and nobody has a turn."""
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
    """A turn goes on until the player sticks, goes bust or holds five cards."""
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
    """The order of hands: bust, then totals, then tricks by total, then a natural."""
    if is_bust(hand):
        return BUST_STRENGTH
    if is_two_card_21(hand):
        return NATURAL_STRENGTH
    if is_trick(hand):
        return TRICK_STRENGTH + total(hand)
    return total(hand)


@inlined
def finish(table: Record, rules: Record) -> None:
    """Every seat that holds the strongest hand is a winner."""
    best = BUST_STRENGTH
    for seat in range(rules.players):
        best = max(best, strength(table.hands[seat]))
    table.winners = 0
    for seat in range(rules.players):
        table.won[seat] = strength(table.hands[seat]) == best
        if table.won[seat]:
            table.winners += 1


@inlined
def score(reward: int, won: bool, winners: int) -> float:
    """What a player is paid under one of the REWARDS."""
    if not won:
        return -1.0 if reward == SIGNED else 0.0
    if reward == SHARE:
        return 1.0 / winners
    if reward == SIGNED and winners > 1:
        return 0.0  # a draw
    return 1.0
