"""The state of a Blackjack table, and the names that the rules use."""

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
    winnings="f8",
    insurance="f8",
    stakes=("f8", MAX_HANDS),
    hand_count="u1",
    playing="u1",
    surrendered="?",
    hands=(HAND, MAX_HANDS),
)


def table_fields(seats: int) -> dict[str, Any]:
    """In this order, a round without a split touches only two cache lines of a solo table."""
    return {
        "seats": (SEAT, (seats,)),
        "shown": ("i2", TEN + 1),  # by value: the cards seen face up, and not shuffled back since
        "gathered": "i1",  # how many of this round's hand places went back into an empty shoe
        "ran_out": "?",
        "choices": STREAM,
        "seen": "i4",  # the sum of `shown`
        "running": "i4",  # and its Hi-Lo count
        "legal": "i4",
        "phase": "i1",
        "turn": "u1",
        "settled": "?",
        "done": "?",
        "dealer": HAND,
        "shoe": SHOE,
        "fresh": ("i2", TEN + 1),  # the cards shown since someone last cleared this
    }


SOLO_TABLE = table_record(**table_fields(1))
