"""What the solvers report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np

from ..core.compiled import Array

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

    @property
    def best(self) -> Array:
        return np.asarray(self.other.argmax(axis=1))

    @staticmethod
    def joined(parts: Sequence["Decisions"]) -> "Decisions":
        return Decisions(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Decisions)))

    def scaled(self, share: float) -> "Decisions":
        return replace(self, frequency=share * self.frequency, losses=share * self.losses)

    def where(self, rows: Array) -> "Decisions":
        return Decisions(*(getattr(self, f.name)[rows] for f in fields(Decisions)))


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


@dataclass(frozen=True)
class Exploitability:
    """By seat, the value of a policy that every seat plays, and what the seat gains by a best response.

    For `gains` the response sees what the policy sees. For `gains_knowing_cards` it also knows its own
    very cards, which helps only from a pack.
    """

    values: list[float]
    gains: list[float]
    gains_knowing_cards: list[float]
    note: str = ""

    @property
    def nash_conv(self) -> float:
        return sum(self.gains)

    def to_dict(self) -> dict[str, list[float]]:
        return {"values": self.values, "gains": self.gains, "gains_knowing_cards": self.gains_knowing_cards}


ANY_HAND = (-1, 0)


@dataclass(frozen=True)
class IndexPlay:
    """From `true_count` up, `above` is better than `below`. For insurance the hand is ANY_HAND."""

    hand: tuple[int, int]
    upcard: int
    below: int
    above: int
    true_count: float
