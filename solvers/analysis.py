"""The results of policy evaluation by a solver: values, per-decision losses and exploitability."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..core.compiled import Array
from ..core.intervals import Interval, margin_of

TIE = 1e-12
"""Values closer than this count as equal."""


@dataclass(frozen=True)
class Decisions:
    """A policy's decision points, one to a row, compared with a reference policy, which is usually the best play.

    By the performance-difference identity (Kakade and Langford, 2002), the reference's value minus the policy's is the
    sum over rows and actions of `(played - other) * losses`.
    """

    observations: Array
    hands: Array
    """The cards held, counted by value, where the exact cards matter. Otherwise zeros."""
    frequency: Array
    """The policy's expected number of visits to each decision point in a round."""
    played: Array
    """The policy's action probabilities."""
    other: Array
    """The reference policy's action probabilities."""
    losses: Array
    """For each action, the expected visits times the value that it loses, if the reference policy plays on after it."""
    unbiased_frequency: Array | None = None
    """For a sampled analysis, an unbiased estimate of the visits, since `frequency` is smoothed and so biased.

    It uses a control variate, so a single entry may be negative. Use it for sums over many decisions.
    """
    margins: Array | None = None
    """For sampled losses, the half-width of the 95% confidence interval for the gap between a row's two actions."""

    def _columns(self) -> list[Array]:
        return [column for column in vars(self).values() if column is not None]

    @staticmethod
    def joined(parts: Sequence["Decisions"]) -> "Decisions":
        """Concatenate the rows of several sets of decisions."""
        return Decisions(*map(np.concatenate, zip(*(part._columns() for part in parts), strict=True)))

    def scaled(self, share: float) -> "Decisions":
        """Return these decisions with their frequencies, losses and margins multiplied by `share`."""
        columns = {name: getattr(self, name) for name in ("frequency", "losses", "unbiased_frequency", "margins")}
        return replace(self, **{name: share * column for name, column in columns.items() if column is not None})

    def where(self, rows: Array) -> "Decisions":
        """Return only the rows that the mask or index array `rows` selects."""
        return Decisions(*(column[rows] for column in self._columns()))


@dataclass(frozen=True)
class Sample:
    """A sampling solver's estimates, with one entry for each of several independent batches of deals."""

    rounds: int
    values: Array
    """The policy's value in each batch."""
    optima: Array
    """The reference policy's value in each batch, on the same deals."""
    optimality_gap: float
    """An estimate of how much better the true best response may be than the best one found."""

    def regret_interval(self) -> Interval:
        """Return the 95% confidence interval for the regret, with its upper end raised by `optimality_gap`."""
        regrets = self.optima - self.values
        margin = float(margin_of(regrets))
        return float(regrets.mean()) - margin, float(regrets.mean()) + margin + self.optimality_gap


@dataclass(frozen=True)
class Split:
    """One way in which a policy comes to split: the pair's card, the dealer's upcard and the choice on insurance."""

    card: int
    upcard: int
    insuring: int | None
    """The action taken on insurance, or None if insurance is not offered."""
    chance: float
    """The probability of this deal and of choosing to split. A dealer who peeks may still end the round first."""
    by_chart: float
    """The value of the split if the best strategy chart plays the split hands."""


@dataclass(frozen=True)
class Analysis:
    """A solver's evaluation of one policy against a reference policy, which is usually the best play."""

    value: float
    optimum: float
    """The value of the reference policy."""
    decisions: Decisions
    rates: dict[str, float] = field(default_factory=dict)
    """The probability of each outcome of a round, such as "win" or "bust". Empty if the solver cannot give them."""
    std: float | None = None
    """The standard deviation of a round's return, if the solver can give it."""
    splits: list[Split] = field(default_factory=list)
    """The splits that the solver could not evaluate exactly, because the policy looks at its other split hands.

    `value` assumes that the optimal strategy chart plays those hands, and the caller corrects that by simulation.
    """
    sample: Sample | None = None
    """The estimates by batch, or None if the analysis is exact."""


@dataclass(frozen=True)
class Exploitability:
    """How much each seat could gain by switching to a best response, when every seat plays the same policy.

    An evaluation of Twenty-One has one as `Evaluation.exploitability`. Each list has an entry for each seat.

    Examples
    --------
    >>> found = twentyone.evaluate("stick-17", "twenty-one", decks=None).exploitability
    >>> [round(gain, 4) for gain in found.gains], round(found.nash_conv, 4)
    ([0.0047, 0.0071], 0.0119)
    """

    values: list[float]
    """The policy's value in each seat."""
    gains: list[float]
    """What each seat gains by a best response that sees only what the policy sees."""
    gains_knowing_cards: list[float]
    """What each seat gains by a best response that also sees its exact cards, which helps only with a finite pack."""
    sample: Sample | None = None
    """The estimates by batch, or None if the figures are exact."""

    @property
    def nash_conv(self) -> float:
        """NashConv: the sum of `gains`, which is 0 at a Nash equilibrium."""
        return sum(self.gains)

    @property
    def method(self) -> str:
        """How the figures were found: "exact" or "simulated"."""
        return "simulated" if self.sample else "exact"

    @property
    def interval(self) -> Interval | None:
        """The 95% confidence interval for `nash_conv`, or None if that is exact."""
        if self.sample is None:
            return None
        low, high = (len(self.gains) * end for end in self.sample.regret_interval())
        return max(low, 0.0), max(high, self.nash_conv)

    def to_dict(self) -> dict[str, Any]:
        """Return the figures in a form that can be written as JSON.

        Returns
        -------
        dict
            `values`, `gains`, `gains_knowing_cards`, `method`, `interval`, and the number of `rounds` sampled.
        """
        names = ("values", "gains", "gains_knowing_cards", "method", "interval")
        return {name: getattr(self, name) for name in names} | {"rounds": self.sample and self.sample.rounds}


ANY_HAND = (-1, 0)
"""In place of a strategy chart's row, marks a count-dependent play that applies to every hand: insurance."""
