"""Weighted least squares, with which an equation is fitted to a learner's values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import lsq_linear

from ...core.compiled import Array

FLOOR = 1e-5
"""The least residual that is reported, so that no ratio of two rests on rounding errors."""


@dataclass(frozen=True)
class Fit:
    """The coefficients of an equation's terms, and the root mean square of what they leave unexplained."""

    coefficients: Array
    residual: float

    @property
    def first(self) -> float:
        """The coefficient of the first term."""
        return float(self.coefficients[0])


def root_mean_square(numbers: Array, weights: Array) -> float:
    return max(float(np.average(numbers**2, weights=weights)) ** 0.5, FLOOR)


def spread(numbers: Array, weights: Array) -> float:
    """Return the weighted standard deviation."""
    return root_mean_square(numbers - np.average(numbers, weights=weights), weights)


def fit(values: Array, weights: Array, free: Sequence[Array] = (), shares: Sequence[Array] = ()) -> Fit:
    """Fit `values` with any amount of each of the terms `free`, and from none to all of each of the terms `shares`."""
    terms, root = np.column_stack([*free, *shares]), np.sqrt(weights)
    sizes = np.abs(terms).max(axis=0).clip(FLOOR)  # or the rewards would be lost beside values that have diverged
    bounds = [-np.inf] * len(free) + [0] * len(shares), [np.inf] * len(free) + list(sizes[len(free) :])
    coefficients = lsq_linear(terms / sizes * root[:, None], values * root, bounds, method="bvls").x / sizes
    return Fit(coefficients, root_mean_square(values - terms @ coefficients, weights))
