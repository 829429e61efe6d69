"""`ChartEntry`, the form that every layout of a chart is read into, and `Axis`, which describes a chart's columns."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ....games.cards import ACE, TEN
from ....games.twenty_one.rules import TRICK
from ..parsing.labels import upcard_of

BLANKS = ("", "-", "none", "null", "nan", "na", "n/a")
"""How people write a cell that has nothing in it."""


@dataclass(frozen=True)
class ChartEntry:
    """One cell of a strategy chart. `label` (the hand) and `move` are still the file's text, trimmed and lower-case."""

    section: int | None
    """HARD, SOFT, PAIR or SURRENDERS, if a heading or a column says which."""
    label: str
    column: int
    """The upcard, or for Twenty-One the number of cards held."""
    move: str
    label_place: str
    place: str
    """Where the move is in the file, for messages."""


@dataclass(frozen=True)
class Axis:
    """The columns of a chart: the dealer's upcard in Blackjack, or the number of cards held in Twenty-One."""

    game: str
    """The game whose charts have this axis, for messages."""
    name: str
    field: str
    values: frozenset[int]
    read: Callable[[str], int | None]
    """Return the upcard, or the number of cards held, that a cell's text names, or None."""
    example: str
    """A correct header, for messages."""
    needs_every_cell: bool


def _cards_held(text: str) -> int | None:
    match = re.fullmatch(r"([2-4])([ _-]?cards?)?", text)
    return int(match[1]) if match else None


UPCARDS = Axis(
    "Blackjack",
    "the dealer's upcard",
    "dealer_upcard",
    frozenset(range(ACE, TEN + 1)),
    upcard_of,
    "Hand,2,3,4,5,6,7,8,9,10,A",
    needs_every_cell=True,
)
CARDS_HELD = Axis(
    "Twenty-One",
    "the number of cards held",
    "cards",
    frozenset(range(2, TRICK)),
    _cards_held,
    "Hand,2 cards,3 cards,4 cards",
    needs_every_cell=False,  # some totals cannot be made with some numbers of cards
)
