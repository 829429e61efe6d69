"""Strategy charts: a move for each hard total, soft total and pair, against each upcard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..core.compiled import Array
from .cards import ACE, LIMIT, TEN, value_name
from .moves import DEALER_STANDS, HIT, INSURE, MOVES, STAND

HARD, SOFT, PAIR = range(3)
KINDS = ("hard", "soft", "pair")
BLANK = -1
CHOICES = 3
ALL_ROWS = {HARD: range(4, LIMIT + 1), SOFT: range(12, LIMIT + 1), PAIR: range(ACE, TEN + 1)}
UPCARD_ORDER = (*range(2, TEN + 1), ACE)
Cell = tuple[int, int, int]
"""A cell of a strategy chart: HARD, SOFT or PAIR, the total or the pair's card, and the upcard or cards held."""
_SHAPE = (len(KINDS), LIMIT + 1, TEN + 1)


@dataclass(frozen=True)
class ChartAxes:
    """The columns, labels and moves of a game's strategy chart. The defaults suit hit or stick against an upcard."""

    field_name: str = "dealer_upcard"
    """The observation field whose values are the chart's columns."""
    columns: Mapping[int, str] = field(default_factory=lambda: {card: value_name(card) for card in UPCARD_ORDER})
    """Each column's heading, by the column's value of the field `field_name`, in the order shown."""
    across: str = "upcard"
    """The label of the axis along which the columns lie."""
    caption: str = "by the dealer's upcard"
    phrase: str = "against {}"
    """The template with which a sentence names some columns, as in "against 2"."""
    moves: tuple[int, ...] = (STAND, HIT)
    """The move from `moves.py` that each of the game's actions makes."""
    hit_code: str = "H"
    """The letter that stands for a hit."""
    has_pairs: bool = False
    doubles_after_split: bool = True
    has_insurance: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Chart:
    """A strategy chart, indexed by hard/soft/pair, row and upcard. A row is a total, or for a pair its card's value.

    A cell lists moves in order of preference, and the first legal one is played. Failing that, a pair goes to the row
    of its total. Failing that, the player stands on hard 17 or soft 18 and up, or hits.
    """

    moves: Array = field(default_factory=lambda: np.full((*_SHAPE, CHOICES), BLANK, np.int8))
    insures: Array = field(default_factory=lambda: np.zeros(_SHAPE, bool))

    def __repr__(self) -> str:
        return f"<Chart of {int((self.moves[..., 0] != BLANK).sum())} cells>"

    def write(self, kind: int, row: int, upcard: int, moves: Sequence[int]) -> None:
        self.moves[kind, row, upcard] = [*moves, *[BLANK] * (CHOICES - len(moves))]

    def read(self, kind: int, row: int, upcard: int) -> list[int]:
        return [move for move in self.moves[kind, row, upcard].tolist() if move != BLANK]

    def _choices(self, seen: Mapping[str, Array]) -> Array:
        """Return the moves to try, in order, for each observation in `seen`. Some entries are BLANK."""
        total, soft, upcard = np.minimum(seen["total"], LIMIT), seen["usable_ace"], seen["dealer_upcard"]
        insurance = np.where(self.insures[cell_of(seen)], INSURE, BLANK)
        by_pair, by_total = self.moves[PAIR, seen["pair"], upcard], self.moves[soft, total, upcard]
        last_resort = np.where(total >= DEALER_STANDS + soft, STAND, HIT)
        return np.column_stack([insurance, by_pair, by_total, last_resort, np.full_like(total, STAND)])

    def play(self, seen: Mapping[str, Array], masks: Array) -> Array:
        """Return the chart's first legal move for each observation. `seen` has an array for each field, by name."""
        choices = self._choices(seen)
        legal = (choices != BLANK) & np.take_along_axis(masks, choices, axis=1)
        return np.asarray(choices[np.arange(len(choices)), legal.argmax(axis=1)])

    def preferences(self, seen: Mapping[str, Array], actions: int) -> Array:
        """Return a score for each action at each observation: higher if tried sooner, and -inf if never tried."""
        choices = self._choices(seen)
        numbers = np.full((len(choices), max(actions, len(MOVES)) + 1), -np.inf)  # BLANK finds the last column
        for place in reversed(range(choices.shape[1])):
            numbers[np.arange(len(choices)), choices[:, place]] = -place
        return numbers[:, :actions]


def cell_of(seen: Mapping[str, Array]) -> tuple[Array, Array, Array]:
    """Return the chart entry first tried for each observation: hard, soft or pair; total or pair's card; upcard."""
    is_pair = seen["pair"] > 0
    row = np.where(is_pair, seen["pair"], np.minimum(seen["total"], LIMIT))
    return np.where(is_pair, PAIR, seen["usable_ace"]), row, seen["dealer_upcard"]


def total_row(kind: int, row: int) -> tuple[int, int]:
    """Return HARD or SOFT, and the total, of the hands in a chart's row. A pair of 8s is (HARD, 16)."""
    if kind != PAIR:
        return kind, row
    return (SOFT, 12) if row == ACE else (HARD, 2 * row)
