"""The rules of Twenty-One, for two to five seats. Seat 0 plays first, and the last seat deals.

A round is `deal`, then `move` for the seat whose turn it is until `is_over`, then `finish`.
"""

from typing import Any

from ..cards import HAND, LIMIT, add_card, clear, is_bust, is_two_card_21, total
from ..chance import STREAM
from ..compiled import Record, record, rule, table_record
from ..game import TWIST
from ..shoe import SHOE, draw

MAX_PLAYERS = 5
TRICK = 5
"""The number of cards in a five-card trick."""
REWARDS = ("tally", "share", "signed")
TALLY, SHARE, SIGNED = range(len(REWARDS))
OUT = 1
"""What the others know of a bust seat. Of any other seat that has played, they know its 2 to 5 cards."""

RULE_FIELDS: dict[str, Any] = {"players": "i1", "seat": "i1", "reward": "i1", "dealer_upcard": "?"}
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
RULES = record(**RULE_FIELDS)
TABLE = table_record(**TABLE_FIELDS)


@rule
def extend(history: Any, shows: Any) -> Any:
    """Number the histories as a tree: 0 is the empty one, and each has five continuations."""
    return history * TRICK + shows


@rule
def is_over(table: Record, rules: Record) -> bool:
    """Whether nobody has anything left to decide."""
    return bool(table.turn == rules.players)


@rule
def deal(table: Record, rules: Record) -> None:
    for seat in range(rules.players):
        clear(table.hands[seat])
        add_card(table.hands[seat], draw(table.shoe))
        table.shows[seat] = 0
    called = False
    for seat in range(rules.players):
        add_card(table.hands[seat], draw(table.shoe))
        called |= is_two_card_21(table.hands[seat])
    table.history = 0
    table.still_in = rules.players
    table.turn = rules.players if called else 0


@rule
def move(table: Record, rules: Record, action: int) -> None:
    hand = table.hands[table.turn]
    if action == TWIST:
        add_card(hand, draw(table.shoe))
        if (not is_bust(hand)) & (hand.held < TRICK):
            return
    table.shows[table.turn] = OUT if is_bust(hand) else hand.held
    table.history = extend(int(table.history), int(table.shows[table.turn]))
    table.still_in -= is_bust(hand)
    table.turn += 1
    if table.still_in == 1 and table.turn == rules.players - 1:
        table.turn += 1  # all the others are bust, so the dealer has won


@rule
def strength(hand: Record) -> int:
    """The order of hands: bust, then totals, then tricks by total, then a natural."""
    bonus = LIMIT * (hand.held == TRICK) + 2 * LIMIT * is_two_card_21(hand)
    return 0 if is_bust(hand) else total(hand) + int(bonus)


@rule
def finish(table: Record, rules: Record) -> None:
    best = 0
    for seat in range(rules.players):
        best = max(best, strength(table.hands[seat]))
    table.winners = 0
    for seat in range(rules.players):
        table.won[seat] = strength(table.hands[seat]) == best
        table.winners += table.won[seat]


@rule
def score(reward: int, won: bool, winners: int) -> float:
    if reward == SIGNED:
        return won * (1.0 + (winners == 1)) - 1.0
    return won / winners if reward == SHARE else 1.0 * won
