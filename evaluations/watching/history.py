"""The costs of the moves that have been watched, in bounded memory: totals, the latest rounds, and a learning curve.

Rounds are numbered as they begin. Figures cover the rounds before the oldest one that is still being played. To take
all the finished ones would favour the short rounds, which in a large vector is a real bias.
"""

from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...agents.formats.regret_log import LogWriter
from ...core.compiled import Array
from ...core.intervals import Interval, margin_with_rare_case, student_t
from ...core.python_fallback import ROWS_IN_PYTHON, jit_or_python
from .kernels import NO_ROUND, add_up
from .prices import Prices

ROUNDS_KEPT = 1_000_000
"""How many of the latest rounds can be summarised apart from the rest."""
FEWEST_STEPS_A_POINT, GROWTH = 500, 1.02
"""A point of the curve comes at least so many steps after the one before it, and at so many times its steps."""
_NO_COUNTS = np.zeros(0, np.int64)
_STEPS_A_BLOCK = 1 << 16
_IDLE_DEALS_A_TABLE, _IDLE_SHARE = 10, 0.01
"""How many deals may go unplayed, as they do at the start of a loop, before the starts count as chosen."""


class Charges(NamedTuple):
    """Amounts of regret, each with the number of its round and its move, which is `state * actions + action`."""

    rounds: Array
    moves: Array
    costs: Array

    def where(self, chosen: Array | slice) -> "Charges":
        return Charges(*(column[chosen] for column in self))


@dataclass(frozen=True)
class Totals:
    """A number of rounds, the sum of their regrets, and the sum of the squares."""

    rounds: int = 0
    regret: float = 0.0
    squares: float = 0.0

    @staticmethod
    def of(charges: Charges, first: int, end: int, counts: Array = _NO_COUNTS) -> "Totals":
        """Return the totals of the rounds from `first` up to `end`, and add their moves to any `counts`."""
        regrets = np.zeros(end - first)
        jit_or_python(add_up, len(charges.rounds) <= ROWS_IN_PYTHON)(*charges, first, regrets, counts)
        return Totals(end - first, float(regrets.sum()), float(np.einsum("i,i", regrets, regrets)))

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(self.rounds + other.rounds, self.regret + other.regret, self.squares + other.squares)

    def __sub__(self, other: "Totals") -> "Totals":
        return Totals(self.rounds - other.rounds, self.regret - other.regret, self.squares - other.squares)

    @property
    def mean(self) -> float:
        return self.regret / self.rounds if self.rounds else np.nan


class History:
    """What the moves at `num_envs` tables have cost."""

    def __init__(self, prices: Prices, num_envs: int) -> None:
        self.prices = prices
        self.log: LogWriter | None = None
        self.open_rounds: Any = [NO_ROUND] * num_envs
        """The number of the round that each table is playing. A watcher of many at once makes this an array."""
        self.begun = self.steps = 0
        self.due = FEWEST_STEPS_A_POINT
        """The number of steps at which to call `settle`."""
        self.cut_short = self.unplayed = self.chosen_until = 0
        """How many rounds were reset before their end or their first move, and the round after any chosen start."""
        self.loose: list[float] = []
        """New charges that come one by one: a round, a move and a cost, again and again."""
        self.buffer, self.size = Charges(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0)), 0
        """The other charges that are not yet settled are the first `size` of the buffer."""
        self._settled = self._at_the_last_point = self._at_the_one_before = Totals()
        self._counts = np.zeros(prices.costs.size + 1, np.int64)
        """How often each move is among the settled charges. The last entry is for NO_MOVE."""
        self._blocks: deque[tuple[int, int, Charges]] = deque()
        """The latest settled rounds in blocks: the first, the one after the last, and charges that include theirs."""
        self._points: list[dict[str, Any]] = []

    @property
    def complete(self) -> int:
        """The number of rounds before the oldest one that is still being played."""
        return min(int(np.min(self.open_rounds)), self.begun)

    def make_room(self, count: int) -> None:
        """Let `buffer` hold `count` more charges."""
        if self.size + count > len(self.buffer.rounds):
            self.buffer = Charges(*(np.resize(column, 2 * (self.size + count)) for column in self.buffer))

    def charge(self, charges: Charges) -> None:
        first, count = self.size, len(charges.rounds)
        self.make_room(count)
        for column, new in zip(self.buffer, charges, strict=True):
            column[first : first + count] = new
        self.size += count

    def _unsettled(self) -> Charges:
        if self.loose:
            self.charge(Charges(*np.reshape(self.loose, (-1, len(Charges._fields))).T))
            self.loose.clear()
        return self.buffer.where(slice(self.size))

    def settle(self) -> None:
        """Add the complete rounds to the totals, forget the oldest, and add a point to the curve if one is due."""
        charges, first, end = self._unsettled(), self._settled.rounds, self.complete
        self._settled += Totals.of(charges, first, end, self._counts)
        self._blocks.append((first, end, Charges(*map(np.copy, charges))))
        self.size = 0
        self.charge(charges.where(np.flatnonzero(charges.rounds >= end)))
        while self._blocks[0][1] <= end - ROUNDS_KEPT:
            self._blocks.popleft()
        if self.steps >= self._next_point():
            self._add_point(self._at_the_last_point)
        self.due = min(self.steps + _STEPS_A_BLOCK, max(self._next_point(), self.steps + 1))

    def _totals(self) -> Totals:
        return self._settled + Totals.of(self._unsettled(), self._settled.rounds, self.complete)

    def since(self, first: int) -> tuple[Totals, Array]:
        """Return the totals of the complete rounds from number `first` on, and how often each mistake was made in them.

        `first` is 0, or one of the last `ROUNDS_KEPT`. The counts are by move, with one more at the end for NO_MOVE.
        """
        blocks = [(self._settled.rounds, self.complete, self._unsettled())]
        if first:
            totals, counts, blocks = Totals(), np.zeros_like(self._counts), [*self._blocks, *blocks]
        else:
            totals, counts = self._settled, self._counts.copy()
        for start, end, charges in blocks:
            if end > first:
                totals += Totals.of(charges, max(start, first), end, counts)
        return totals, counts

    def interval(self, totals: Totals) -> Interval:
        """Return the 95% interval of the mean regret of some rounds."""
        if not totals.rounds:
            return np.nan, np.nan
        deviations = max(totals.squares - totals.rounds * totals.mean**2, 0.0)
        above = margin_with_rare_case(totals.rounds, deviations, self.prices.largest)
        if self.prices.values is None or self.cut_short:  # a round's regret may then be below 0 too
            return totals.mean - above, totals.mean + above
        below = student_t(totals.rounds) * deviations**0.5 / totals.rounds
        return max(totals.mean - below, 0.0), totals.mean + above

    def value(self, totals: Totals, first: int) -> float | None:
        """Return the value of the rounds from number `first` on, or None if they may not be ordinary deals."""
        idle = _IDLE_DEALS_A_TABLE * len(self.open_rounds) + _IDLE_SHARE * self.begun
        return None if first < self.chosen_until or self.unplayed > idle else self.prices.optimum - totals.mean

    # The curve

    def _next_point(self) -> int:
        last = self._points[-1]["steps"] if self._points else 0
        return max(last + FEWEST_STEPS_A_POINT, int(last * GROWTH))

    def _point(self, before: Totals) -> dict[str, Any] | None:
        """Return a point for the rounds after those in `before`, or None if there is no new round or step."""
        totals = self._totals() - before
        if not totals.rounds or (self._points and self._points[-1]["steps"] == self.steps):
            return None
        low, high = self.interval(totals)
        return {
            "steps": self.steps,
            "rounds": self.complete,
            "regret": totals.mean,
            "regret_low": low,
            "regret_high": high,
            "value": self.value(totals, before.rounds),
            "cumulative_regret": self._settled.regret + float(self._unsettled().costs.sum()),
        }

    def _add_point(self, before: Totals) -> None:
        if point := self._point(before):
            self._points.append(point)
            self._at_the_last_point, self._at_the_one_before = self._totals(), self._at_the_last_point
            if self.log:
                self.log.write(point)

    def finish_log(self) -> None:
        """Write the curve's last point to the log."""
        if self.log:
            self._add_point(self._at_the_one_before)

    @property
    def curve(self) -> list[dict[str, Any]]:
        """The points so far, and one for now. That reaches back two points, so as not to rest on a few rounds."""
        latest = self._point(self._at_the_one_before)
        return [dict(point) for point in self._points] + ([latest] if latest else [])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"log": None}  # a copy must not write to the same file
