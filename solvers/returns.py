"""The distribution of a round's return."""

import numpy as np

from ..core.compiled import Array
from ..core.errors import InputError, check_number
from .analysis import TIE
from .objective import rounded


class Returns(list[tuple[float, float]]):
    """The distribution of a round's return, as a list of (return, probability) pairs from the worst to the best.

    Examples
    --------
    >>> returns = twentyone.solve("classic").returns
    >>> [(amount, round(probability, 3)) for amount, probability in returns]
    [(-1.0, 0.476), (0.0, 0.091), (1.0, 0.433)]
    >>> round(returns.mean, 4), returns.quantile(0.5), round(returns.cvar(0.5), 3)
    (-0.0431, 0.0, -0.952)
    """

    method = "exact"
    """How the distribution was found: "exact", or "simulated", when the probabilities are observed frequencies."""
    rounds: int | None = None
    """The number of rounds simulated, or None if the distribution is exact."""

    @staticmethod
    def of(returns: Array, weights: Array, rounds: int | None = None) -> "Returns":
        """Build the distribution from returns that may repeat, each weighted by its probability or its count."""
        distinct, which = np.unique(rounded(returns[weights > 0]), return_inverse=True)
        chances = np.bincount(which, weights[weights > 0]) / weights.sum()
        found = Returns(zip(distinct.tolist(), chances.tolist(), strict=True))
        if rounds is not None:
            found.method, found.rounds = "simulated", rounds
        return found

    @property
    def mean(self) -> float:
        """The expected return."""
        return sum(amount * chance for amount, chance in self)

    @property
    def variance(self) -> float:
        """The variance of the return."""
        mean = self.mean
        return sum((amount - mean) ** 2 * chance for amount, chance in self)

    def quantile(self, level: float) -> float:
        """Return a quantile of the return.

        Parameters
        ----------
        level
            A probability, from 0 to 1.

        Returns
        -------
        float
            The least return such that at least a fraction `level` of the rounds end at or below it.
        """
        check_number("the quantile's level", level, 0, 1)
        so_far = 0.0
        for amount, chance in self:
            so_far += chance
            if level < 1 and so_far >= level * (1 - TIE):
                return amount
        return self[-1][0]

    def cvar(self, level: float) -> float:
        """Return the conditional value at risk (CVaR).

        Parameters
        ----------
        level
            A probability, above 0 and at most 1.

        Returns
        -------
        float
            The mean return over the worst fraction `level` of the rounds.
        """
        check_number("the CVaR's level", level, 0, 1)
        if level == 0:
            raise InputError("the CVaR's level must be above 0: for the worst return, ask for quantile(0)")
        left, total = level, 0.0
        for amount, chance in self:
            total += amount * min(chance, left)
            left -= min(chance, left)
        return total / level
