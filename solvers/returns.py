"""The distribution of a round's return."""

import numpy as np

from ..core.compiled import Array
from ..core.errors import InputError, check_number
from .analysis import TIE
from .objective import rounded


class Returns(list[tuple[float, float]]):
    """(return, probability) pairs, from the worst return to the best.

    `method` is "exact", or else "simulated", and then the probabilities are shares of `rounds` rounds.
    """

    method = "exact"
    rounds: int | None = None

    @staticmethod
    def of(returns: Array, weights: Array, rounds: int | None = None) -> "Returns":
        """From returns that may repeat, each with its chance or its count."""
        distinct, which = np.unique(rounded(returns[weights > 0]), return_inverse=True)
        chances = np.bincount(which, weights[weights > 0]) / weights.sum()
        found = Returns(zip(distinct.tolist(), chances.tolist(), strict=True))
        if rounds is not None:
            found.method, found.rounds = "simulated", rounds
        return found

    @property
    def mean(self) -> float:
        return sum(amount * chance for amount, chance in self)

    @property
    def variance(self) -> float:
        mean = self.mean
        return sum((amount - mean) ** 2 * chance for amount, chance in self)

    def quantile(self, level: float) -> float:
        """The least return at or below which a share `level` of the rounds end."""
        check_number("the quantile's level", level, 0, 1)
        so_far = 0.0
        for amount, chance in self:
            so_far += chance
            if level < 1 and so_far >= level * (1 - TIE):
                return amount
        return self[-1][0]

    def cvar(self, level: float) -> float:
        """The conditional value at risk: the mean return over the worst share `level` of the rounds."""
        check_number("the CVaR's level", level, 0, 1)
        if level == 0:
            raise InputError("the CVaR's level must be above 0: for the worst return, ask for quantile(0)")
        left, total = level, 0.0
        for amount, chance in self:
            total += amount * min(chance, left)
            left -= min(chance, left)
        return total / level
