"""What the solvers report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..core.compiled import Array
from ..core.intervals import Interval, margin_of

TIE = 1e-12
"""Values closer than this are equal."""


@dataclass(frozen=True)
class Decisions:
    """The points at which a policy chooses, one to a row, set against another policy, which is usually the best.

    By the performance-difference identity (Kakade and Langford, 2002), the other's value less this one's is the
    sum over rows and actions of `(played - other) * losses`.
    """

    observations: Array
    hands: Array
    """The cards held, counted by value, where the very cards matter. Otherwise zeros."""
    frequency: Array
    """How many times a round, on average, the policy comes to this point."""
    played: Array
    other: Array
    """The other policy's probabilities."""
    losses: Array
    """For each action, the frequency times what it loses, if the other policy plays on after it."""
    unbiased_frequency: Array | None = None
    """Where `frequency` is smoothed, the sample's own. A row's may be below 0, but sums of many are right."""
    margins: Array | None = None
    """Where the losses are sampled, half the width of the 95% interval for the gap between a row's two."""

    def _columns(self) -> list[Array]:
        return [column for column in vars(self).values() if column is not None]

    @staticmethod
    def joined(parts: Sequence["Decisions"]) -> "Decisions":
        return Decisions(*map(np.concatenate, zip(*(part._columns() for part in parts), strict=True)))

    def scaled(self, share: float) -> "Decisions":
        columns = {name: getattr(self, name) for name in ("frequency", "losses", "unbiased_frequency", "margins")}
        return replace(self, **{name: share * column for name, column in columns.items() if column is not None})

    def where(self, rows: Array) -> "Decisions":
        return Decisions(*(column[rows] for column in self._columns()))


@dataclass(frozen=True)
class Sample:
    """Where a solver samples, its estimates from each of several independent batches of deals."""

    rounds: int
    values: Array
    optima: Array
    """On the same deals."""
    shortfall: float
    """How much better the true best play may be than the best that was found."""

    def regret_interval(self) -> Interval:
        regrets = self.optima - self.values
        margin = float(margin_of(regrets))
        return float(regrets.mean()) - margin, float(regrets.mean()) + margin + self.shortfall


@dataclass(frozen=True)
class Split:
    """One way into a split."""

    card: int
    upcard: int
    insuring: int | None
    """The action taken on insurance, if it is offered."""
    chance: float
    """Of the deal and of choosing to split. A dealer who peeks may still end the round first."""
    by_chart: float
    """What the chart would make of the split."""


@dataclass(frozen=True)
class Analysis:
    value: float
    optimum: float
    """The value of the policy that it is set against."""
    decisions: Decisions
    rates: dict[str, float] = field(default_factory=dict)
    std: float | None = None
    splits: list[Split] = field(default_factory=list)
    """Where the solver could not follow the policy into a split, and took it that the chart plays the hands."""
    sample: Sample | None = None
    """None if it is exact."""


@dataclass(frozen=True)
class Exploitability:
    """By seat, the value of a policy that every seat plays, and what the seat gains by a best response.

    For `gains` the response sees what the policy sees. For `gains_knowing_cards` it also knows its own
    very cards, which helps only from a pack.
    """

    values: list[float]
    gains: list[float]
    gains_knowing_cards: list[float]
    sample: Sample | None = None

    @property
    def nash_conv(self) -> float:
        return sum(self.gains)

    @property
    def method(self) -> str:
        return "simulated" if self.sample else "exact"

    @property
    def interval(self) -> Interval | None:
        """NashConv's, at 95%."""
        if self.sample is None:
            return None
        low, high = (len(self.gains) * end for end in self.sample.regret_interval())
        return max(low, 0.0), max(high, self.nash_conv)

    def to_dict(self) -> dict[str, Any]:
        figures = {
            name: getattr(self, name) for name in ("values", "gains", "gains_knowing_cards", "method", "interval")
        }
        return figures | {"rounds": self.sample and self.sample.rounds}


ANY_HAND = (-1, 0)
"""The hand of an index play that applies to every hand, which is insurance."""
