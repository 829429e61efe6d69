"""The state of a Blackjack table: the records that the rules read and write, and their constants."""

from typing import Any

from ...core.compiled import record, table_record
from ...core.streams import STREAM
from ..cards import HAND, TEN
from ..shoe import SHOE

INSURING, PLAYING, SHOWDOWN, OVER = range(4)
"""The phases of a round. At SHOWDOWN no seat has anything left to decide."""
MAX_SEATS, MAX_HANDS = 7, 4
MOST_INSURANCE, INSURANCE_PAYS, SURRENDER_COSTS = 0.5, 2.0, 0.5


SEAT = record(
    winnings="f8",  # all that the round has paid
    insurance="f8",  # the amount staked on insurance
    stakes=("f8", MAX_HANDS),  # the amount staked on each hand, or 0 once it has been paid early
    hand_count="u1",  # 1, or more after a split
    playing="u1",  # the index of the hand in play
    surrendered="?",
    hands=(HAND, MAX_HANDS),
)


def table_fields(seats: int) -> dict[str, Any]:
    """Return the fields of a table with room for `seats` players.

    In this order, a round without a split touches only two cache lines of a solo table.
    """
    return {
        "seats": (SEAT, (seats,)),
        "shown": ("i2", TEN + 1),  # by value: the cards seen face up, and not shuffled back since
        "gathered": "i1",  # this round's hands before this place (MAX_HANDS a seat) went back into an empty shoe
        "ran_out": "?",  # whether the shoe ran out during a round
        "choices": STREAM,
        "seen": "i4",  # the sum of `shown`
        "running": "i4",  # the Hi-Lo running count of `shown`
        "legal": "i4",
        "phase": "i1",
        "turn": "u1",  # the index of the seat whose turn it is
        "settled": "?",
        "done": "?",
        "dealer": HAND,
        "shoe": SHOE,
        "fresh": ("i2", TEN + 1),  # by value: the cards newly shown, for observe="none"
    }


SOLO_TABLE = table_record(**table_fields(1))
