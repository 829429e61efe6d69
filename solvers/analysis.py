"""What every exact solver reports about a policy."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np

from ..core.compiled import Array

TIE = 1e-12
"""Values closer than this are equal."""


@dataclass(frozen=True)
class Decisions:
    """The points at which a policy chooses, one to a row.

    By the performance-difference identity (Kakade and Langford, 2002), the regret is the sum over rows
    and actions of `played * losses`.
    """

    observations: Array
    hands: Array
    """The cards held, counted by value, where the very cards matter. Otherwise zeros."""
    frequency: Array
    """How many times a round, on average, the policy comes to this point."""
    played: Array
    best: Array
    """The action of the policy from which regret is measured."""
    losses: Array
    """For each action, the frequency times what it loses against `best`, with the best play after it."""

    @staticmethod
    def joined(parts: Sequence["Decisions"]) -> "Decisions":
        return Decisions(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Decisions)))

    def scaled(self, share: float) -> "Decisions":
        return replace(self, frequency=share * self.frequency, losses=share * self.losses)

    def where(self, rows: Array) -> "Decisions":
        return Decisions(*(getattr(self, f.name)[rows] for f in fields(Decisions)))


@dataclass(frozen=True)
class Analysis:
    value: float
    optimum: float
    decisions: Decisions
    rates: dict[str, float] = field(default_factory=dict)
    std: float | None = None
